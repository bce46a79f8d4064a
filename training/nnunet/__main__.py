"""python -m training.nnunet: fine-tune an nnU-Net with a topology loss."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from CoronaryTopologyLib.errors import InputError, require_extra
from CoronaryTopologyLib.report.console import console, friendly_errors
from CoronaryTopologyLib.segmentation.models import describe_model
from training.losses.table import LOSSES
from training.nnunet.schedule import FineTuneSchedule

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
TRAINERS = {name: facts.nnunet_trainer for name, facts in LOSSES.items() if facts.nnunet_trainer}
if TYPE_CHECKING:
    TrainerLoss = str
else:
    TrainerLoss = Literal[tuple(TRAINERS)]


@app.command()
def nnunet(
    model: Annotated[Path, typer.Argument(help="A trained nnU-Net: its folder in nnUNet_results, or its zip.")],
    loss: Annotated[TrainerLoss, typer.Option(help="The term to add to nnU-Net's own loss.")],
    fold: Annotated[list[str] | None, typer.Option(help="Repeat for more. By default each in turn.")] = None,
    epochs: Annotated[int, typer.Option(min=1, help="For each fold.")] = FineTuneSchedule.epochs,
    steps: Annotated[int, typer.Option(min=1, help="In each epoch.")] = FineTuneSchedule.steps,
    learning_rate: Annotated[float, typer.Option(min=1e-12, help="At the start.")] = FineTuneSchedule.learning_rate,
    topology_weight: Annotated[float, typer.Option(min=0, help="Of that term.")] = FineTuneSchedule.topology_weight,
) -> None:
    """Fine-tune an nnU-Net v2 on the cases that it was trained on. Research software, not a medical device."""
    with friendly_errors():
        info = describe_model(model, fold or ())
        if info.kind != "nnunet":
            raise InputError(f"{model} is not an nnU-Net. Fine-tune our own checkpoints with training.fit --init.")
        if not math.isfinite(learning_rate + topology_weight):
            raise InputError("--learning-rate and --topology-weight must be finite.")
        require_extra(info.extra, *info.modules)
        from training.nnunet.fine_tuning import fine_tune

        for start in info.weights:
            out = fine_tune(start, TRAINERS[loss], FineTuneSchedule(epochs, steps, learning_rate, topology_weight))
            console.print(f"{out} is finished.", soft_wrap=True)
    console.print(f"Give {out.parent} to `coronary-topology segment` as --checkpoint.", soft_wrap=True)


if __name__ == "__main__":
    app()

"""python -m training.fit: train one network."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from CoronaryTopologyLib.errors import require_extra
from CoronaryTopologyLib.outputs import clear_abandoned
from CoronaryTopologyLib.progress import silent
from CoronaryTopologyLib.report.console import console, friendly_errors, progress_bar, warn
from CoronaryTopologyLib.segmentation.checkpoint import UNFIT_FOR_PATIENTS
from CoronaryTopologyLib.segmentation.table import Backbone
from CoronaryTopologyLib.settings import Alignment

from .loop.best_epoch import LEAST_LEARNT_DICE
from .loop.folder import RunFolder
from .losses.table import Loss
from .recipe import TRAINING_MODULES, BestBy, Precision, Recipe

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
START, DATA, LEARNING, MACHINE = "Where to start", "Data", "Learning", "This machine"


def _option(panel: str, meaning: str, default: object = None) -> Any:
    return typer.Option(help=meaning if default is None else f"{meaning} Default: {default}.", rich_help_panel=panel)


@app.command()
def fit(
    data: Annotated[
        str,
        typer.Option(
            help="A folder of ImageCAS, ImageCAS-X, ASOCA or nnU-Net raw data; a CSV with the columns image and "
            "label, and optionally case and split; or `phantom` (`phantom:COUNT` for more than 8)."
        ),
    ],
    backbone: Annotated[Backbone, typer.Option(help="The network. `small` is for CPUs and trials.")],
    loss: Annotated[
        Loss,
        typer.Option(
            help="Train `baseline` first, then fine-tune it with another and --init. `weakest-link` is ours; "
            "the rest are the paper's."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The run's folder. The same command again resumes the run.")],
    seed: Annotated[int, typer.Option(help="For the first weights and the patches, not the split.")] = Recipe.seed,
    init: Annotated[Path | None, _option(START, "A best.safetensors to fine-tune.")] = None,
    weights: Annotated[
        str | None, _option(START, "Published weights: a file, or hf:OWNER/REPOSITORY/FILE.", "downloaded")
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights.", rich_help_panel=START)
    ] = False,
    split: Annotated[
        Path | None, _option(DATA, "ImageCAS's .xlsx workbook, or ImageCAS-X's filelist folder.", "the published split")
    ] = None,
    fold: Annotated[int | None, _option(DATA, "Which of the workbook's four splits.", Recipe.fold)] = None,
    val_fraction: Annotated[
        float | None, _option(DATA, "Drawn for validation, if the data names none.", Recipe.val_fraction)
    ] = None,
    test_fraction: Annotated[
        float | None, _option(DATA, "Held out for testing, if the data names none.", Recipe.test_fraction)
    ] = None,
    align: Annotated[Alignment | None, _option(DATA, "`index` ignores the labels' headers.", Recipe.align)] = None,
    spacing_mm: Annotated[float | None, _option(DATA, "The network's voxel size.", Recipe.spacing_mm)] = None,
    epochs: Annotated[int | None, _option(LEARNING, "At most this many.", "by loss")] = None,
    patience: Annotated[
        int | None, _option(LEARNING, "Stop after this many epochs with no better one.", Recipe.patience)
    ] = None,
    best_by: Annotated[
        BestBy | None, _option(LEARNING, "The validation score that picks the best epoch.", Recipe.best_by)
    ] = None,
    learning_rate: Annotated[float | None, _option(LEARNING, "AdamW's, at the start.", "the paper's")] = None,
    weight_decay: Annotated[float | None, _option(LEARNING, "AdamW's.", Recipe.weight_decay)] = None,
    patch_size: Annotated[int | None, _option(LEARNING, "A patch's side in voxels.", "by backbone")] = None,
    batch_size: Annotated[int | None, _option(LEARNING, "Patches a step, on each device.", "by backbone")] = None,
    patches_per_case: Annotated[int | None, _option(LEARNING, "In each epoch.", "by backbone")] = None,
    overlap: Annotated[float | None, _option(LEARNING, "Of windows, when segmenting.", "by backbone")] = None,
    dice_weight: Annotated[float | None, _option(LEARNING, "Of the Dice term.", "the paper's")] = None,
    ce_weight: Annotated[float | None, _option(LEARNING, "Of cross-entropy.", "the paper's")] = None,
    vesselness_weight: Annotated[float | None, _option(LEARNING, "Of the Frangi term.", "the paper's")] = None,
    topology_weight: Annotated[float | None, _option(LEARNING, "Of the topology term.", "the paper's")] = None,
    precision: Annotated[Precision | None, _option(MACHINE, "`auto` is mixed on a GPU.", Recipe.precision)] = None,
    devices: Annotated[int | None, _option(MACHINE, "GPUs, or processes if there are none.", Recipe.devices)] = None,
    workers: Annotated[int | None, _option(MACHINE, "For preprocessing and loading.", "by cores")] = None,
    cache: Annotated[Path | None, _option(MACHINE, "For preprocessed cases.", "training-cache, beside --out")] = None,
) -> None:
    """Train a network to segment coronary arteries. Research software, not a medical device."""
    given = locals() | {"cache": cache or out.resolve().parent / "training-cache"}
    with friendly_errors():
        folder = RunFolder(given.pop("out").resolve())
        recipe = Recipe.of(**given)
        require_extra("train", *TRAINING_MODULES)
        _run(recipe, folder)


def _run(recipe: Recipe, folder: RunFolder) -> None:
    from .data.dataset import prepare, split_cases

    # With several devices Lightning runs this command again for each further rank, and only the first speaks.
    first_rank = os.environ.get("LOCAL_RANK", "0") == "0"
    console.quiet = not first_rank
    cases = split_cases(recipe).cases
    folder.check(recipe, cases)
    if folder.is_finished(recipe):
        clear_abandoned(folder.path)
        console.print(f"{folder.path} is finished. Raise --epochs or --patience to go on.", soft_wrap=True)
        return

    if first_rank:
        folder.check_files(recipe)

    from .loop.fitting import starting_network, train

    network, info = starting_network(recipe)
    with progress_bar() as bar:
        progress = bar if first_rank else silent
        dataset = prepare(recipe, progress)
        for note in dataset.notes:
            warn(note)
        if recipe.is_fine_tune and not recipe.init:
            warn(f"The paper uses {recipe.loss} to fine-tune a baseline, given with --init.")
        start = f"its last epoch, in {folder.last}" if folder.last.exists() else info.started_from
        console.print(f"Training {recipe.backbone} with {recipe.loss} on {dataset.description}.", soft_wrap=True)
        console.print(f"{len(dataset.cases['test'])} test cases are held out. Starting from {start}.", soft_wrap=True)
        if first_rank:
            folder.start(recipe, cases)
        best = train(network, info, recipe, dataset, folder, progress)
    console.print(
        f"Wrote {folder.best}: epoch {best['epoch']}, validation Dice {best['val_dice']:.3f}.", soft_wrap=True
    )
    if best["val_dice"] < LEAST_LEARNT_DICE:
        warn("It has learnt next to nothing. Check the labels, train for longer, or change --learning-rate.")
    if info.phantom_only:
        warn(f"It was {UNFIT_FOR_PATIENTS}.")


if __name__ == "__main__":
    app()

"""The demo command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..errors import require_extra
from ..report.console import console, friendly_errors, progress_bar
from ..settings import Settings

UNSEEN_SEED = 2026
"""The shipped checkpoint was neither trained nor validated on this phantom."""


def demo(out: Annotated[Path, typer.Option(help="The folder for the phantom and its results.")] = Path("demo")) -> None:
    """Segment a synthetic heart with the shipped checkpoint, evaluate the result and save a picture."""
    with friendly_errors(), progress_bar() as progress:
        require_extra("segment", "torch", "monai", "einops", "safetensors")
        from ..evaluation.case import evaluate
        from ..outputs import staged_file
        from ..phantom.heart import make_phantom
        from ..phantom.vessels import Stenosis
        from ..report.demo_figure import Stage, demo_figure
        from ..report.export import write_result
        from ..report.kinds import listed
        from ..report.terminal import print_summary
        from ..segmentation.checkpoint import PHANTOM_CHECKPOINT
        from ..segmentation.inference import segment
        from ..volumes.writing import write_image, write_mask

        progress(0, "Making a phantom")
        phantom = make_phantom(UNSEEN_SEED, stenoses=[Stenosis("LAD", 0.7, at=0.15)])
        prediction = replace(
            segment(phantom.cta, PHANTOM_CHECKPOINT, progress=progress), name="the phantom's segmentation"
        )
        settings = Settings(flow_model="physiological")  # the calibrated model barely notices a stenosis
        result = evaluate(
            prediction,
            phantom.mask,
            myocardium=phantom.myocardium,
            cta=phantom.cta,
            settings=settings,
            progress=progress,
        )
        truth = evaluate(phantom.mask, myocardium=phantom.myocardium, cta=phantom.cta)
        written = write_result(result, out)
        write_image(phantom.cta, out / "cta.nii.gz")
        for name, mask in (("prediction", prediction), ("reference", phantom.mask), ("myocardium", phantom.myocardium)):
            write_mask(mask, out / f"{name}.nii.gz")
        stages = [
            Stage("The network's segmentation", result, listed(result)[0].text),
            Stage("The truth", truth, listed(truth)[0].text),
        ]
        with staged_file(out / "demo.png") as picture:
            title = "On a synthetic phantom, not a patient"
            demo_figure(title, stages, phantom.stenoses_ras_mm[0]).savefig(picture, dpi=110)
    print_summary(result, written)
    console.print(
        f"This is a phantom, saved there too. Look at {out / 'demo.png'} and {out / 'report.html'}.", soft_wrap=True
    )

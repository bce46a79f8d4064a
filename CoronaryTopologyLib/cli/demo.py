"""The demo command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..errors import require_extra
from ..report.console import console, friendly_errors, progress_bar

UNSEEN_SEED = 2026
"""The shipped checkpoint was neither trained nor validated on this phantom."""
PREDICTION = "the phantom's segmentation"


def demo(out: Annotated[Path, typer.Option(help="The folder for the phantom and its results.")] = Path("demo")) -> None:
    """Segment a synthetic heart with the shipped checkpoint, evaluate and mend the result, and save a picture."""
    with friendly_errors(), progress_bar() as progress:
        require_extra("segment", "torch", "monai", "einops", "safetensors")
        from ..evaluation.case import evaluate
        from ..mending.case import repair
        from ..outputs import FileSet, Signature, writing
        from ..phantom.heart import make_phantom
        from ..phantom.vessels import Stenosis
        from ..report.demo_figure import demo_figure
        from ..report.export import result_files, write_result_into
        from ..report.terminal import print_summary
        from ..report.wording import headline
        from ..segmentation.checkpoint import PHANTOM_CHECKPOINT
        from ..segmentation.inference import segment
        from ..volumes.writing import write_image, write_mask

        progress(0, "Making a phantom")
        lesions = [Stenosis("LAD", 0.72, at=0.15), Stenosis("RCA", 0.75, at=0.15, calcified=True)]
        phantom = make_phantom(UNSEEN_SEED, stenoses=lesions)
        cta, myocardium = phantom.cta, phantom.myocardium
        prediction = replace(segment(cta, PHANTOM_CHECKPOINT, progress=progress), name=PREDICTION)
        result = evaluate(prediction, phantom.mask, myocardium=myocardium, cta=cta, progress=progress)
        mended = repair(prediction, cta, refine=True, progress=progress).mask  # with no sight of the true mask
        after, truth = (evaluate(each, myocardium=myocardium, cta=cta) for each in (mended, phantom.mask))

        masks = {"prediction": prediction, "mended": mended, "reference": phantom.mask, "myocardium": myocardium}
        figure = demo_figure(result, after, truth, phantom.stenoses_ras_mm)
        own = FileSet(out / "demo.png", signature=Signature(out / "result.json", PREDICTION.encode()))
        with writing(own, result_files(out)) as (scratch, result_scratch):
            written = [out / name for name in write_result_into(result, result_scratch)]
            write_image(cta, scratch / "cta.nii.gz")
            for name, mask in masks.items():
                write_mask(mask, scratch / f"{name}.nii.gz")
            figure.savefig(scratch / "demo.png", dpi=100)
    print_summary(result, written)
    console.print(f"\nMended along the CT: {headline(after)}", style="bold", soft_wrap=True)
    console.print(
        f"This is a phantom, saved there too. Look at {out / 'demo.png'} and {out / 'report.html'}.", soft_wrap=True
    )

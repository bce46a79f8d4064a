"""The evaluate command."""

from pathlib import Path
from typing import Annotated

import typer

from ..report.console import friendly_errors, progress_bar
from ..settings import Settings
from . import options
from .startup import load_evaluation


@options.with_settings()
def evaluate(
    mask: Annotated[Path, typer.Argument(metavar="MASK", help="The segmentation: NIfTI, NRRD or MetaImage.")],
    out: Annotated[Path, typer.Option(help="The folder for result.json and the report.")],
    reference: Annotated[Path | None, typer.Option(help="The mask to score it against.")] = None,
    myocardium: Annotated[Path | None, typer.Option(help="A mask of the left ventricle's wall.")] = None,
    cta: options.CtaOption = None,
    series: options.SeriesOption = None,
    report: Annotated[bool, typer.Option(help="Also write report.html and the files for Slicer.")] = True,
    label: options.LabelOption = None,
    segment: options.SegmentOption = None,
    reference_label: options.LabelOption = None,
    reference_segment: options.SegmentOption = None,
    myocardium_label: options.LabelOption = None,
    myocardium_segment: options.SegmentOption = None,
    *,
    settings: Settings,
) -> None:
    """Find a segmentation's breaks, lesions and FFR, and score it against a reference if there is one."""
    load_evaluation()
    from ..evaluation import case
    from ..report.export import write_result
    from ..report.terminal import print_summary
    from ..volumes.reading import read_cta, read_mask, read_myocardium

    with friendly_errors(), progress_bar() as progress:
        progress(0, "Reading")
        result = case.evaluate(
            read_mask(mask, labels=label or (), segment=segment),
            read_mask(reference, labels=reference_label or (), segment=reference_segment) if reference else None,
            myocardium=read_myocardium(myocardium, labels=myocardium_label or (), segment=myocardium_segment)
            if myocardium
            else None,
            cta=read_cta(cta, series=series) if cta else None,
            settings=settings,
            progress=progress,
        )
        progress(1, "Writing")
        written = write_result(result, out, report=report)
    print_summary(result, written)

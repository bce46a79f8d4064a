"""The evaluate command."""

from pathlib import Path
from typing import Annotated

import typer

from ..report.console import friendly_errors, progress_bar
from ..settings import Settings
from . import options
from .options import DEFAULTS

ANATOMY = "Correcting the anatomy"
OstiumOption = Annotated[
    str | None, typer.Option(metavar="R,A,S", help="Where this tree starts, in mm.", rich_help_panel=ANATOMY)
]
ArteryOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=R,A,S",
        help="Call the branch at this point, and all below it, LAD, LCx or RCA; repeat for more.",
        rich_help_panel=ANATOMY,
    ),
]


def evaluate(
    mask: Annotated[Path, typer.Argument(metavar="MASK", help="The segmentation: NIfTI, NRRD or MetaImage.")],
    out: Annotated[Path, typer.Option(help="The folder for result.json and the report.")],
    reference: Annotated[Path | None, typer.Option(help="The mask to score it against.")] = None,
    myocardium: Annotated[Path | None, typer.Option(help="A mask of the left ventricle's wall.")] = None,
    report: Annotated[bool, typer.Option(help="Also write report.html and the files for Slicer.")] = True,
    flow_model: options.FlowModelOption = DEFAULTS.flow_model,
    solver: options.SolverOption = DEFAULTS.solver,
    bridge_mm: options.BridgeOption = DEFAULTS.bridge_mm,
    demand_ml_s: options.DemandOption = DEFAULTS.demand_ml_s,
    murray_exponent: options.MurrayOption = DEFAULTS.murray_exponent,
    left_ostium: OstiumOption = None,
    right_ostium: OstiumOption = None,
    artery: ArteryOption = None,
    delta: options.DeltaOption = DEFAULTS.delta,
    stub_length: options.StubLengthOption = DEFAULTS.stub_length,
    min_stub_voxels: options.MinStubOption = DEFAULTS.min_stub_voxels,
    align: options.AlignOption = DEFAULTS.align,
    label: options.LabelOption = None,
    segment: options.SegmentOption = None,
    reference_label: options.LabelOption = None,
    reference_segment: options.SegmentOption = None,
    myocardium_label: options.LabelOption = None,
    myocardium_segment: options.SegmentOption = None,
) -> None:
    """Find a segmentation's breaks, lesions and FFR, and score it against a reference if there is one."""
    from ..evaluation import case
    from ..report.export import write_result
    from ..report.terminal import print_summary
    from ..volumes.reading import read_mask

    with friendly_errors(), progress_bar() as progress:
        settings = Settings(
            flow_model=flow_model,
            solver=solver,
            align=align,
            delta=delta,
            stub_length=stub_length,
            min_stub_voxels=min_stub_voxels,
            bridge_mm=bridge_mm,
            demand_ml_s=demand_ml_s,
            murray_exponent=murray_exponent,
            left_ostium_ras_mm=options.parse_position(left_ostium) if left_ostium else None,
            right_ostium_ras_mm=options.parse_position(right_ostium) if right_ostium else None,
            artery_names=tuple(map(options.parse_artery_name, artery or ())),
        )
        progress(0, "Reading")
        result = case.evaluate(
            read_mask(mask, labels=label or (), segment=segment),
            read_mask(reference, labels=reference_label or (), segment=reference_segment) if reference else None,
            myocardium=read_mask(myocardium, labels=myocardium_label or (), segment=myocardium_segment)
            if myocardium
            else None,
            settings=settings,
            progress=progress,
        )
        progress(1, "Writing")
        written = write_result(result, out, report=report)
    print_summary(result, written)

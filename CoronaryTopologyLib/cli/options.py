"""The options that several commands share. Their defaults are those of `Settings`."""

from typing import Annotated

import typer

from ..errors import InputError
from ..settings import ARTERIES, Alignment, Artery, FlowModel, Position, Settings, Solver

DEFAULTS = Settings()
FLOW, CONNECTEDNESS, INPUTS = "Flow", "BCS", "Reading the masks"

FlowModelOption = Annotated[
    FlowModel | None,
    typer.Option(help="By default calibrated with a reference, and physiological without.", rich_help_panel=FLOW),
]
SolverOption = Annotated[
    Solver, typer.Option(help="svzerod is SimVascular's solver; its model is saved too.", rich_help_panel=FLOW)
]
BridgeOption = Annotated[
    float, typer.Option(help="Gaps under this width are closed before flow is computed.", rich_help_panel=FLOW)
]
DemandOption = Annotated[
    float | None,
    typer.Option(help="Hyperaemic flow. By default from the myocardium's mass, or else 12.", rich_help_panel=FLOW),
]
MurrayOption = Annotated[float, typer.Option(help="Flow splits by calibre to this power.", rich_help_panel=FLOW)]
DeltaOption = Annotated[
    int, typer.Option(help="δ: how many times the predicted skeleton is dilated.", rich_help_panel=CONNECTEDNESS)
]
StubLengthOption = Annotated[
    int, typer.Option(help="l: how far a stub reaches from its junction, in voxels.", rich_help_panel=CONNECTEDNESS)
]
MinStubOption = Annotated[
    int, typer.Option(help="A junction counts if two stubs have this many voxels.", rich_help_panel=CONNECTEDNESS)
]
AlignOption = Annotated[
    Alignment,
    typer.Option(help="index matches voxel to voxel and ignores the prediction's header.", rich_help_panel=INPUTS),
]
LabelOption = Annotated[
    list[int] | None,
    typer.Option(help="A label to read; repeat for more. By default all but 0.", rich_help_panel=INPUTS),
]
SegmentOption = Annotated[
    str | None, typer.Option(help="The name of the segment to read from a .seg.nrrd.", rich_help_panel=INPUTS)
]


def parse_position(text: str) -> Position:
    try:
        right, anterior, superior = map(float, text.split(","))
    except ValueError:
        raise InputError(f"{text!r} is not a position. Write R,A,S in mm, as in -26.1,174.8,124.5.") from None
    return right, anterior, superior


def parse_artery_name(text: str) -> tuple[Artery, Position]:
    name, _, position = text.partition("=")
    artery = next((each for each in ARTERIES if each.lower() == name.strip().lower()), None)
    if artery is None:
        raise InputError(f"{text!r} names no artery. Write NAME=R,A,S, where NAME is one of {', '.join(ARTERIES)}.")
    return artery, parse_position(position)

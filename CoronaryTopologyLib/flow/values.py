"""What the flow through a tree shows, as plain values. Positions are RAS mm."""

from dataclasses import dataclass
from typing import Literal

from ..findings.values import Bridge, Fusion, Loop, Ostia
from ..names import Branch, Dominance
from ..naming.place import Place
from ..settings import Artery, FlowModel, Position, Solver

Perfusion = Literal["perfused", "partly unperfused", "unperfused", "absent"]
Decision = Literal["positive", "negative", "indeterminate"]


@dataclass(frozen=True, kw_only=True)
class Lesion:
    """A narrowing against the vessel's healthy taper, placed at its tightest point."""

    position_ras_mm: Position
    territory: Artery
    diameter_stenosis: float
    """From 0 to 1."""
    length_mm: float
    ffr: float
    """20 mm downstream."""
    ffr_drop: float
    """From the lesion's start to its end."""
    place: Place | None = None
    grade: Literal["mild", "moderate", "severe"] | None = None
    """SCCT's: 25 to 49%, 50 to 69%, and 70% or more."""
    min_diameter_mm: float | None = None
    min_area_mm2: float | None = None
    ends_ras_mm: tuple[Position, Position] | None = None
    """On the centreline: where it starts, and where it ends."""
    by_reader: bool = False
    """Its limits and its least diameter are the reader's, from `Settings.lesions`."""


@dataclass(frozen=True, kw_only=True)
class Stent:
    """A virtual stent, as it was placed."""

    position_ras_mm: Position
    territory: Artery
    place: Place | None
    ends_ras_mm: tuple[Position, Position]
    length_mm: float
    diameter_mm: float
    """Of one that was given no size, the healthy vessel's mean."""


@dataclass(frozen=True, kw_only=True)
class Territory:
    """An artery with its side branches."""

    status: Perfusion
    min_ffr: float | None
    """Of the part that is connected. An unperfused territory has none, unless its stump is already positive."""
    unperfused_mm: float
    decision: Decision | None = None
    """None under `calibrated`, and for an artery that is absent or too thin to read."""
    decision_reason: str | None = None
    min_ffr_range: tuple[float, float] | None = None
    probability_positive: float | None = None
    """Both as in `TreeFlow`."""
    doubt_codes: tuple[str, ...] = ()
    """Of the doubts that bear on it, the gravest first."""


@dataclass(frozen=True, kw_only=True)
class TreeFlow:
    """The flow through one mask's trees. With nothing perfused there is no FFR and no decision."""

    min_ffr: float | None
    positive: bool | None
    min_ffr_range: tuple[float, float] | None
    """The 90% interval, from samples of all that is unsure; `physiological` only.

    With no `probability_positive` beside it, it is an earlier release's range, which is no such interval.
    """
    range_crosses_threshold: bool | None
    total_flow_ml_s: float
    ostia_ras_mm: Ostia
    territories: dict[Artery, Territory]
    """LAD, LCx and RCA always; LM where there is one."""
    lesions: tuple[Lesion, ...]
    """Tightest first."""
    bridges: tuple[Bridge, ...]
    loops: tuple[Loop, ...]
    doubts: tuple[str, ...]
    """Reasons not to trust this FFR, each a clause; the gravest first."""
    decision: Decision | None = None
    """None under `calibrated`, which says nothing about the patient."""
    decision_reason: str | None = None
    """A clause that can follow "because"."""
    mild_lesions: tuple[Lesion, ...] = ()
    """From 25% up to the threshold of `lesions`, where the voxels are fine enough to show them."""
    fusions: tuple[Fusion, ...] = ()
    dominance: Dominance | None = None
    """None where the mask does not show it."""
    dominance_unsure: bool = False
    unsure_names: tuple[Branch, ...] = ()
    doubt_codes: tuple[str, ...] = ()
    """One for each of `doubts`."""
    probability_positive: float | None = None
    """The share of those samples whose minimum is 0.80 or less."""


@dataclass(frozen=True, kw_only=True)
class Region:
    """The myocardium nearest to one artery (of the reference, if there is one), and the FFR that reaches it."""

    mass_g: float
    share: float
    ffr_prediction: float | None
    """The mean over the region's perfused voxels."""
    ffr_reference: float | None
    unperfused_share: float
    """The share of the region whose vessel is cut off in the prediction."""


@dataclass(frozen=True, kw_only=True)
class Paper:
    """The paper's comparison: each mask's minimum under the calibrated model, which says nothing about the patient."""

    prediction: float | None
    reference: float | None
    agreement: bool | None


@dataclass(frozen=True, kw_only=True)
class Flow:
    model: FlowModel
    solver: Solver
    agreement: bool | None
    """Whether both minima lie on one side of 0.80 under `model`."""
    prediction: TreeFlow
    reference: TreeFlow | None
    regions: dict[Artery, Region]
    """Empty without a myocardium mask."""
    stented: TreeFlow | None = None
    """The prediction's, with the lesions at `Settings.stents_ras_mm` and `sized_stents` opened."""
    stents: tuple[Stent, ...] = ()
    paper: Paper | None = None
    """With a reference, under either `model`."""
    ct: TreeFlow | None = None
    """With a CTA: along the prediction's course, through the lumen that the CT shows. Always `physiological`."""

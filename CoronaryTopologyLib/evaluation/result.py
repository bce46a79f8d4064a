"""The result of one case. Its fields are the keys of result.json."""

from dataclasses import dataclass, field
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..findings.dismissed import Dismissed
from ..findings.values import Break, FalseJoin, Mismatch, Unseen
from ..flow.values import Flow
from ..metrics.table import Metrics
from ..settings import Artery, Position, Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

NOT_STORED = {"stored": False}


@dataclass(frozen=True, kw_only=True)
class Junction:
    """A junction of the reference; with no reference, one of the prediction, whose `preserved` is None."""

    position_ras_mm: Position
    preserved: bool | None
    territory: Artery | None


@dataclass(frozen=True, kw_only=True)
class CtProfile:
    """The lumen that the CT shows, at each point of a `Centreline`."""

    points_ras_mm: list[Position | None]
    """The lumen's middle. None, as are the radius and its error, where the CT was not read or cannot show it."""
    radius_mm: list[float | None]
    """Of a disc with the lumen's area; 0 in an occlusion."""
    error_mm: list[float | None]
    """The mean error to expect of that radius."""
    ffr: list[float | None]
    """None where unperfused."""


@dataclass(frozen=True, kw_only=True)
class Centreline:
    """The N points of a mask's centreline. Every list has N entries, and a parent comes before its children."""

    points_ras_mm: list[Position]
    parent: list[int]
    """-1 at an ostium, and at the first point of a loose piece."""
    radius_mm: list[float]
    flow_ml_s: list[float | None]
    """None where unperfused, as is `ffr`."""
    ffr: list[float | None]
    artery: list[Artery | None]
    main_paths: dict[Artery, list[int]]
    """For LAD, LCx and RCA, the points from the ostium along the main vessel, as far as flow reaches."""
    main_vessels: dict[Artery, list[int]] = field(default_factory=dict)
    """The same to the vessel's end, across any gap."""
    links: list[tuple[int, int]] = field(default_factory=list)
    """For each gap that flow does not cross, the point before it and the first point beyond it."""
    read: list[bool] = field(default_factory=list)
    """Whether the point's FFR counts towards a minimum."""
    drained_ml_s: list[float | None] | None = None
    """The part of `flow_ml_s` that leaves the mask at the point: at an outlet, or by unsegmented branches."""
    branch: list[str | None] | None = None
    """ImageCAS-X's class."""
    segment: list[int | None] | None = None
    """The SCCT segment's number; None in a branch that has none."""
    ct: CtProfile | None = None
    """For a prediction that was checked against a CTA."""
    settled_radius_mm: list[float | None] | None = None
    """Where the reader has measured or dismissed a lesion: the radius that `ffr` is computed with."""
    stented_ffr: list[float | None] | None = None


@dataclass(frozen=True, kw_only=True)
class Centrelines:
    prediction: Centreline
    reference: Centreline | None


@dataclass(frozen=True, kw_only=True)
class Result:
    """Everything that `evaluate` found. Positions are RAS mm, and an undefined value is None."""

    inputs: dict[str, str | None]
    """The names of the `prediction`, the `reference` and the `myocardium`."""
    settings: Settings
    versions: dict[str, str]
    metrics: Metrics
    junctions: tuple[Junction, ...]
    breaks: tuple[Break, ...]
    """Worst first."""
    false_joins: tuple[FalseJoin, ...]
    mismatches: tuple[Mismatch, ...] = ()
    """With a CTA; the gravest first."""
    unseen: tuple[Unseen, ...] = ()
    dismissed: tuple[Dismissed, ...] = ()
    """By the reader. They are left out of the other lists, but not out of `metrics`."""
    flow: Flow
    warnings: tuple[str, ...]
    centrelines: Centrelines | None = field(repr=False)
    """What figures and overlays draw. A cohort leaves it out to save space."""
    solver_models: dict[str, Any] = field(default_factory=dict, repr=False)
    """With the svzerod solver, its input for the `prediction` and the `reference`."""
    territory_map: Any = field(default=None, repr=False, compare=False, metadata=NOT_STORED)
    """With a myocardium mask, a `LabelMap`. It is saved as territories.nii.gz, not in result.json."""
    branch_map: Any = field(default=None, repr=False, compare=False, metadata=NOT_STORED)
    """The prediction's `LabelMap` of ImageCAS-X's classes, saved as branches.nii.gz."""
    mask: Any = field(default=None, repr=False, compare=False, metadata=NOT_STORED)
    """The prediction as it was evaluated. With `cta`, it is kept for the report's pictures."""
    cta: Any = field(default=None, repr=False, compare=False, metadata=NOT_STORED)

    def findings_frame(self) -> "DataFrame":
        """A row for each finding, worst first, numbered as in the figures."""
        return _notebook().findings_frame(self)

    def centreline_frame(self, side: str = "prediction") -> "DataFrame":
        """A row for each point of the `prediction`'s or the `reference`'s centreline."""
        return _notebook().centreline_frame(self, side)

    def figures(self) -> dict[str, "Figure"]:
        """The report's pictures as matplotlib's figures, by name."""
        return _notebook().figures(self)

    def _repr_html_(self) -> str:
        return _notebook().result_html(self)


def _notebook() -> ModuleType:
    """Loaded on first use, since Slicer shows a stored result with no package installed."""
    from ..report import notebook

    return notebook

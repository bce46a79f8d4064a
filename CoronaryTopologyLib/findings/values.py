"""What the anatomy of a case shows, as plain values. Positions are RAS mm."""

from dataclasses import dataclass
from typing import Literal

from ..lumen.findings import Reading, Verdict
from ..naming.place import Place
from ..settings import Artery, Position


@dataclass(frozen=True, kw_only=True)
class Ostia:
    """Where each tree starts; None for a tree that is missing."""

    left: Position | None = None
    right: Position | None = None


@dataclass(frozen=True, kw_only=True)
class Break:
    """A place where the prediction stops following the vessel."""

    position_ras_mm: Position
    kind: Literal["gap", "truncated", "suspected"]
    """`gap`: it resumes further down. `truncated`: it never does. `suspected`: a gap, judged with no reference."""
    territory: Artery
    cut_off_mm: float
    """The length of centreline that has lost its ostium."""
    ends_ras_mm: tuple[Position, Position] | None = None
    """On the centreline: where the vessel stops, and where it resumes. None if it never does."""
    beyond_another: bool = False
    """It lies beyond another break, whose `cut_off_mm` includes its own."""
    place: Place | None = None
    ct: Verdict | None = None
    """With a CTA, what the image suggests is in the gap."""
    ct_reading: Reading | None = None


@dataclass(frozen=True, kw_only=True)
class FalseJoin:
    """A place where the prediction joins vessels that the reference keeps apart."""

    position_ras_mm: Position
    territories: tuple[Artery, Artery]


@dataclass(frozen=True, kw_only=True)
class Fusion:
    """A stretch where the mask holds two vessels as one, such as an artery and the vein beside it."""

    position_ras_mm: Position
    territory: Artery
    length_mm: float
    place: Place | None = None


@dataclass(frozen=True, kw_only=True)
class Bridge:
    """A small gap that was closed before flow was computed."""

    position_ras_mm: Position
    territory: Artery
    width_mm: float


@dataclass(frozen=True, kw_only=True)
class Loop:
    """Where a large loop of the centreline was cut to make it a tree."""

    position_ras_mm: Position
    length_mm: float

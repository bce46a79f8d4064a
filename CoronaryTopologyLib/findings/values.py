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


MismatchKind = Literal["hidden stenosis", "false stenosis", "calcium", "runs on", "no vessel"]


@dataclass(frozen=True, kw_only=True)
class Mismatch:
    """A place where the mask and the CT differ."""

    kind: MismatchKind
    """`hidden stenosis`: the CT shows a narrowing or an occlusion that the mask lacks. `false stenosis`: the other way
    round. `calcium`: the mask takes some in. `runs on`: the artery does, beyond the mask's end. `no vessel`: the CT
    shows none in the mask."""
    position_ras_mm: Position
    territory: Artery
    place: Place | None = None
    mask_diameter_mm: float
    """0 for a lesion that lies between the aorta and the mask's start."""
    ct_diameter_mm: float
    """0 where the CT shows no lumen."""
    mask_stenosis: float = 0.0
    ct_stenosis: float = 0.0
    """Both by diameter, from 0 to 1. For an artery that runs on, the CT's is 1 if an occlusion lies on the way."""
    length_mm: float
    ends_ras_mm: tuple[Position, Position]
    """On the centreline: where it starts, and where it ends."""

    @property
    def is_of_width(self) -> bool:
        """Whether it sets the two FFRs apart."""
        is_inside = self.kind not in ("runs on", "no vessel") and self.mask_diameter_mm > 0
        return is_inside and self.mask_stenosis != self.ct_stenosis


@dataclass(frozen=True, kw_only=True)
class Unseen:
    """A stretch of the mask, 1.5 mm wide or more, whose lumen the CT cannot show."""

    position_ras_mm: Position
    territory: Artery
    place: Place | None = None
    length_mm: float
    ends_ras_mm: tuple[Position, Position]
    reason: str
    """A clause that can follow "because"."""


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

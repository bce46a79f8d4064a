"""What a repair did, as plain values. Positions are RAS mm."""

from dataclasses import dataclass
from typing import Literal

from ..lumen.findings import Reading, Verdict
from ..settings import Artery, Position

GuideName = Literal["cta", "probability", "shape"]


@dataclass(frozen=True, kw_only=True)
class Join:
    """A join that was made, or refused."""

    status: Literal["joined", "refused"]
    reason: str
    """A clause that can follow "because"."""
    position_ras_mm: Position
    ends_ras_mm: tuple[Position, Position] | None = None
    """On the tree, and on the loose piece. None for a piece that no vessel leads to."""
    territory: Artery | None = None
    piece_mm: float = 0.0
    """The length of the loose piece's centreline."""
    added_voxels: int = 0
    guessed_ras_mm: Position | None = None
    """Where the width is a guess, if it is. In `Settings.guessed_ras_mm` it keeps that artery from being negative."""
    ct: Verdict | None = None
    ct_reading: Reading | None = None


@dataclass(frozen=True, kw_only=True)
class Guess:
    """A stretch that was drawn although the CT does not give its width."""

    position_ras_mm: Position
    length_mm: float
    reason: str
    """A clause that can follow "because"."""

    @property
    def sentence(self) -> str:
        place = ", ".join(f"{each:.0f}" for each in self.position_ras_mm)
        return (
            f"The width is a guess over {self.length_mm:.0f} mm at ({place}), because {self.reason}. "
            "Look at the CT there; that artery is not called negative."
        )


@dataclass(frozen=True, kw_only=True)
class Change:
    """A stretch that refining changed, or could not."""

    kind: Literal["widened", "narrowed", "extended", "removed", "left alone"]
    position_ras_mm: Position
    """Where the width changed most; or where the stretch starts."""
    territory: Artery | None
    length_mm: float
    before_diameter_mm: float
    after_diameter_mm: float


@dataclass(frozen=True)
class Refinement:
    changes: tuple[Change, ...]
    added_voxels: int
    removed_voxels: int

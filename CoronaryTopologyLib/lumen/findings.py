"""What the CT shows in a gap, as plain values. Positions are RAS mm."""

from dataclasses import dataclass
from typing import Literal

from ..settings import Position

Verdict = Literal["open", "narrowed", "no lumen", "unclear"]


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The figures behind a gap's verdict. One that could not be measured is None."""

    reason: str
    """What the image suggests, as a clause."""
    path_ras_mm: tuple[Position, ...] = ()
    """The likeliest lumen, from where the vessel stops to where it resumes."""
    radii_mm: tuple[float, ...] = ()
    """The lumen's radius at each point of the path; 0 where none is seen."""
    narrowest_ras_mm: Position | None = None
    min_diameter_mm: float | None = None
    healthy_diameter_mm: float | None = None
    """At the narrowest place, from the vessel on either side."""
    diameter_stenosis: float | None = None
    """The share of the healthy diameter that is lost: 0.7 for 70%."""
    no_lumen_mm: float | None = None
    """The length over which no lumen is seen."""
    before_hu: float | None = None
    """The attenuation in the middle of the vessel, before the gap."""
    lowest_hu: float | None = None
    """The lowest along the path."""
    after_hu: float | None = None
    background_hu: float | None = None
    noise_hu: float | None = None
    blur_mm: float | None = None
    """The standard deviation of the image's blur, as the vessel's edge shows it."""
    calcium: bool = False
    """Whether something brighter than blood, calcium or a stent, lies in or at the vessel there."""

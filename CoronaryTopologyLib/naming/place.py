"""Where a finding lies, as a cardiologist would say it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Place:
    branch: str
    """One of ImageCAS-X's classes."""
    segment: str
    """The SCCT segment, such as "mid RCA"; for a branch that has none, the branch in words."""
    segment_number: int | None
    from_ostium_mm: float
    unsure: bool

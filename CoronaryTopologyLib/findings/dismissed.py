"""A finding that the reader has dismissed, as a result keeps it."""

from dataclasses import dataclass

from ..naming.place import Place
from ..settings import Artery, Dismissible, Position

KIND_OF: dict[str, Dismissible] = {
    "Break": "break",
    "Lesion": "lesion",
    "Mismatch": "mismatch",
    "Unseen": "unseen",
    "Fusion": "fusion",
    "FalseJoin": "false-join",
    "Junction": "junction",
}
"""By the name of a finding's class."""


@dataclass(frozen=True, kw_only=True)
class Dismissed:
    kind: Dismissible
    position_ras_mm: Position
    territory: Artery | None
    place: Place | None
    reason: str
    """In the reader's own words."""

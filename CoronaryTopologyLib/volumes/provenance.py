"""What a mask's voxels cannot show of how it was made, and its form in a file's header."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import dist, isfinite
from typing import TYPE_CHECKING

from ..errors import InputError, refuse_newer_format
from ..settings import Position

if TYPE_CHECKING:  # `--help` and the Slicer module start without numpy
    import numpy as np

FORMAT = 1
KEY = "CoronaryTopology_provenance"
UNFIT_FOR_PATIENTS = "trained on synthetic phantoms alone, so it is unfit for patients"
SAME_PLACE_MM = 0.1  # positions are rounded each time that they are moved
PLACES_PER_FIELD = 12  # MetaImage's reader has a fixed buffer for a line


@dataclass(frozen=True)
class Provenance:
    """False if there is nothing to say. `|` gives all that either says."""

    guessed_ras_mm: tuple[Position, ...] = ()
    """A place on each join whose width is a guess."""
    by_phantom_model: bool = False

    def __bool__(self) -> bool:
        return bool(self.guessed_ras_mm) or self.by_phantom_model

    def __or__(self, other: "Provenance") -> "Provenance":
        return Provenance(
            self.guessed_ras_mm + other.without(self.guessed_ras_mm).guessed_ras_mm,
            self.by_phantom_model or other.by_phantom_model,
        )

    def without(self, places: tuple[Position, ...]) -> "Provenance":
        kept = (each for each in self.guessed_ras_mm if all(dist(each, place) > SAME_PLACE_MM for place in places))
        return replace(self, guessed_ras_mm=tuple(kept))

    def moved(self, matrix: "np.ndarray") -> "Provenance":
        from .grid import as_position

        places = (as_position((matrix @ [*each, 1])[:3]) for each in self.guessed_ras_mm)
        return replace(self, guessed_ras_mm=tuple(places))

    def to_text(self) -> str:
        """One line of JSON."""
        values = {"format": FORMAT, "guessed_ras_mm": self.guessed_ras_mm, "by_phantom_model": self.by_phantom_model}
        return json.dumps(values, separators=(",", ":"))

    def to_fields(self) -> dict[str, str]:
        """For a header: short texts by key, each of which stands alone."""
        starts = range(0, len(self.guessed_ras_mm) or self.by_phantom_model, PLACES_PER_FIELD)
        parts = (replace(self, guessed_ras_mm=self.guessed_ras_mm[at : at + PLACES_PER_FIELD]) for at in starts)
        return {f"{KEY}_{number:03}": part.to_text() for number, part in enumerate(parts)}

    @classmethod
    def from_texts(cls, texts: Iterable[str | bytes], name: str) -> "Provenance":
        """A repair's record is such a text too. One that cannot be read is refused, or a guess would be lost."""
        found = cls()
        for text in texts:
            try:
                values = json.loads(text)
                refuse_newer_format(name, values["format"], FORMAT)
                places = tuple((float(right), float(front), float(up)) for right, front, up in values["guessed_ras_mm"])
                if not all(isfinite(number) for place in places for number in place):
                    raise ValueError("a position is not finite")
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"{name} has a damaged record of where its mask was mended ({error!r}). Restore it, or mend again."
                ) from error
            found |= cls(places, bool(values.get("by_phantom_model")))
        return found

"""Finding an input again without keeping its path, since folders are often named after patients."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .files import composed
from .store import short_digest

UP = ".."
TAG_DIGITS = 4  # enough to tell a folder's entries apart, and too few to tell a name from a list of names


@dataclass(frozen=True)
class Whereabouts:
    route: str
    """From the cohort's folder, with a tag in the place of each name."""
    digest: str

    @classmethod
    def of(cls, path: Path, out: Path, digest: str) -> "Whereabouts":
        path = path.parent.resolve() / path.name
        same_drive = path.anchor == out.resolve().anchor
        parts = Path(os.path.relpath(path, out.resolve())).parts if same_drive else path.parts[1:]
        return cls("/".join(part if part == UP else _tag(part) for part in parts), digest)

    def find(self, out: Path, hints: Sequence[Path] = ()) -> Path | None:
        """The file with the same bytes, where it was, or below one of the `hints`: folders that have moved."""
        steps = self.route.split("/")
        routes = [(out.resolve(), steps)]
        routes += [(hint, steps[start:]) for hint in hints for start in range(steps.count(UP), len(steps))]
        found = (path for start, route in routes for path in _follow(start, route))
        return next((path for path in found if short_digest(path) == self.digest), None)


def _tag(name: str) -> str:
    return hashlib.sha256(composed(name).encode(errors="replace")).hexdigest()[:TAG_DIGITS]


def _follow(start: Path, steps: Sequence[str]) -> Iterator[Path]:
    if not steps:
        yield start
    elif steps[0] == UP:
        yield from _follow(start.parent, steps[1:])
    else:
        with suppress(OSError):
            for entry in [each for each in start.iterdir() if _tag(each.name) == steps[0]]:
                yield from _follow(entry, steps[1:])

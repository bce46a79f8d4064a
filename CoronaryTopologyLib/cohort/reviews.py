"""What readers made of a case, format 1.

Each review is a file of its own, which nothing rewrites. So readers need no lock, and cannot undo each other's work.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args
from uuid import uuid4

from ..errors import InputError, refuse_newer_format
from ..outputs import FileSet, writing
from ..settings import SETTINGS, Settings

FORMAT = 1
Verdict = Literal["accepted", "corrected", "rejected"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
TEXTS = ("id", "verdict", "note", "reader", "time", "mask_digest")


@dataclass(frozen=True, kw_only=True)
class Review:
    id: str
    verdict: Verdict
    note: str
    reader: str
    time: str
    """ISO 8601, in UTC."""
    mask_digest: str
    """Of the cohort's own mask, before any correction."""
    follows: tuple[str, ...] = ()
    """The reviews that its reader had before them, and that it replaces."""
    corrected_mask: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict, hash=False)
    """What the reader set for this case alone, such as an ostium, as JSON values."""


@dataclass(frozen=True)
class Standing:
    """All of a case's reviews, oldest first, and what they come to."""

    reviews: tuple[Review, ...] = ()
    mask_digest: str = ""

    @cached_property
    def current(self) -> list[Review]:
        """Those of the mask as it is now that no other has replaced."""
        own = [each for each in self.reviews if each.mask_digest == self.mask_digest]
        replaced = {name for each in own for name in each.follows}
        return [each for each in own if each.id not in replaced]

    @property
    def verdict(self) -> str:
        """A `Verdict`; `disputed`, by readers who did not see each other's; `outdated`, by a new mask; or empty."""
        if not self.current:
            return "outdated" if self.reviews else ""
        first, *others = ((each.verdict, each.corrected_mask, each.settings) for each in self.current)
        return first[0] if all(each == first for each in others) else "disputed"

    @property
    def is_settled(self) -> bool:
        return self.verdict in VERDICTS

    @property
    def correction(self) -> Review | None:
        """The latest that stands, even if it is disputed."""
        return next((each for each in reversed(self.current) if each.verdict == "corrected"), None)


def read_reviews(folder: Path) -> tuple[Review, ...]:
    """Oldest first. A copy, as a syncing service makes, counts once."""
    found = {review.id: review for review in map(_read, sorted(folder.glob("[!.]*.json")))}
    return tuple(sorted(found.values(), key=lambda review: (review.time, review.id)))


def save_review(
    folder: Path,
    verdict: Verdict,
    *,
    mask_digest: str,
    reader: str,
    note: str = "",
    follows: Iterable[Review] = (),
    mask: bytes | Path | None = None,
    settings: dict[str, Any] | None = None,
) -> Review:
    """For a correction, `mask` is the content of a .nii.gz, or an earlier review's mask."""
    assert (verdict == "corrected") == (mask is not None)
    now = datetime.now(UTC)
    name = f"{now:%Y%m%dT%H%M%SZ}-{uuid4().hex[:8]}"
    mask_name = None if mask is None else mask.name if isinstance(mask, Path) else f"{name}.nii.gz"
    stored = {
        **{"format": FORMAT, "id": name, "verdict": verdict, "note": note, "reader": reader},
        **{"time": now.isoformat(timespec="milliseconds"), "mask_digest": mask_digest},
        **{"follows": [each.id for each in follows], "corrected_mask": mask_name, "settings": settings or {}},
    }
    files = FileSet(folder / f"{name}.json")
    with writing(files) as (scratch,):
        if isinstance(mask, bytes):
            (scratch / str(mask_name)).write_bytes(mask)
        (scratch / files.main.name).write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")
    return _read(files.main)


def _read(path: Path) -> Review:
    try:
        stored = json.loads(path.read_bytes())
        refuse_newer_format(path, stored["format"], FORMAT)
        return _checked(stored, path.parent)
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged or is not a review ({error!r}). Restore it, or move it out and review the case again."
        ) from error


def stored_settings(values: dict[str, Any]) -> Settings:
    """A bad one is a ValueError, so that the reader of its file names that file."""
    try:
        return Settings(**values)
    except InputError as error:
        raise ValueError(str(error)) from error


def _checked(stored: dict[str, Any], folder: Path) -> Review:
    texts, mask, settings = {key: stored[key] for key in TEXTS}, stored["corrected_mask"], dict(stored["settings"])
    if not all(isinstance(each, str) for each in (*texts.values(), *stored["follows"])):
        raise TypeError("a text is expected")
    if texts["verdict"] not in VERDICTS or (texts["verdict"] == "corrected") != bool(mask):
        raise ValueError(f"the verdict is {texts['verdict']}, and the corrected mask {mask}")
    if not all(SETTINGS[name].of_one_case for name in settings):
        raise ValueError("a setting is the whole cohort's")
    stored_settings(settings)
    corrected = folder / Path(mask).name if mask else None
    return Review(**texts, follows=tuple(stored["follows"]), corrected_mask=corrected, settings=settings)

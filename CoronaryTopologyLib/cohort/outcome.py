"""What became of one pair."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from ..input_names import in_role, without_folders
from ..tables import Cell
from .pairing import Pair

Status = Literal["ok", "error", "missing"]


class BreakSite(NamedTuple):
    kind: str
    artery: str
    from_ostium_mm: float
    cut_off_mm: float
    branch: str = ""
    """Where it is not the artery's main vessel."""

    @property
    def label(self) -> str:
        vessel = f"{self.artery} branch" if self.branch == "other" else self.branch or self.artery
        return f"{vessel} {self.kind.replace('suspected', 'suspected gap')}"


@dataclass(frozen=True)
class Outcome:
    """Small enough to hold for every row of a cohort; the whole result is on disk."""

    pair: Pair
    status: Status
    message: str = ""
    """The cause of an error, or the result's warnings."""
    values: dict[str, Cell] = field(default_factory=dict)
    """The row's other cells in cases.csv."""
    breaks: tuple[BreakSite, ...] = ()
    """Worst first."""
    reused: bool = False
    detail: Any = None
    """What a task other than scoring hands back."""

    def for_files(self, *paths: Path | None) -> "Outcome":
        """With no folder in its message. `paths` are those that it may name besides the pair's."""
        if not (message := self.message):
            return self
        own = {role.replace("cta", "CTA"): path for role, path in self.pair.inputs.items()}
        for role, path in own.items():
            if path.is_dir():
                message = message.replace(f"{path} ", f"The {role} ")
            elif role != "prediction":
                message = message.replace(f"{path} ", f"{in_role(path.name, role)} ")
        return replace(self, message=without_folders(message, (*own.values(), *paths)))

    def number(self, column: str) -> float | None:
        value = self.values.get(column)
        return None if value is None or isinstance(value, str) else float(value)


def defined(outcomes: Sequence[Outcome], column: str) -> list[float]:
    return [value for outcome in outcomes if (value := outcome.number(column)) is not None]


def is_registry(outcomes: Sequence[Outcome]) -> bool:
    """It has no references."""
    return not any(each.pair.reference for each in outcomes)


def count_empty(outcomes: Sequence[Outcome]) -> int:
    return defined(outcomes, "betti0").count(0)


def count_line(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    return ", ".join(f"{counts[status]:,} {status}" for status in get_args(Status))


def exit_code(outcomes: Sequence[Outcome]) -> int:
    return 0 if all(outcome.status == "ok" for outcome in outcomes) else 1

"""What a comparison is asked, and what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...frames import data_frame
from ..groups import Groups
from ..outcome import Outcome
from ..scoreboard import Scoreboard
from .latex import latex
from .plain import markdown
from .records import pair_records, score_records
from .tables import FOR_A_COLUMN, FOR_A_SCREEN, PaperTable, paper_tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True, kw_only=True)
class Question:
    """The options of `compare`."""

    methods: Sequence[tuple[str, Path]]
    """Each name with a folder. A study's name may be empty."""
    references: Path | None
    myocardium: Path | None = None
    metrics: Sequence[str]
    baseline: str | None
    intervals: bool
    groups: Path | None
    group_by: Sequence[str]
    common_cases: bool


@dataclass(frozen=True, eq=False, repr=False)
class MethodComparison:
    """Methods side by side. A notebook shows it as its table."""

    outcomes: Sequence[Outcome]
    notes: Sequence[str]
    """The warnings."""
    keys: Sequence[str]
    """The measures that were asked for, if any."""
    baselines: Mapping[str, str]
    intervals: bool
    groups: Groups | None
    left_out: int
    """Cases with no outcome, because only some methods predicted them."""

    @cached_property
    def board(self) -> Scoreboard:
        return Scoreboard.of(self.outcomes, self.baselines)

    @cached_property
    def tables(self) -> list[PaperTable]:
        """For the paper: that of all cases, then those by subgroup."""
        return self._tables(FOR_A_COLUMN)

    @cached_property
    def full_tables(self) -> list[PaperTable]:
        """For a page or a spreadsheet, which have room for more measures."""
        return self._tables(FOR_A_SCREEN)

    def latex(self) -> str:
        """The text of table.tex."""
        return latex(self.tables)

    def scores_frame(self) -> "DataFrame":
        """A row for each metric and method, as `scores` in comparison.json."""
        return data_frame(score_records(self.board, self.board.values))

    def pairs_frame(self) -> "DataFrame":
        """A row for each paired test, as `pairs` in comparison.json."""
        return data_frame(pair_records(self.board, self.board.values))

    def cases_frame(self) -> "DataFrame":
        """A row for each prediction, with what was measured."""
        return data_frame(
            [
                {"case": each.pair.case, **asdict(each.pair.producer), "status": each.status, **each.values}
                for each in self.outcomes
            ]
        )

    def figures(self) -> dict[str, "Figure"]:
        """Matplotlib's figures, by the names of their PDFs."""
        from .figures import comparison_figures

        return comparison_figures(self.board, self.tables[0].keys, self.outcomes)

    def __repr__(self) -> str:
        return markdown(self.tables)

    def _repr_markdown_(self) -> str:
        return markdown(self.tables, self.notes)

    def _tables(self, usual: Sequence[str]) -> list[PaperTable]:
        lost = len({each.pair.case for each in self.outcomes}) - len(self.board.cases)
        causes = {"that only some methods predicted": self.left_out, "on which no method could be scored": lost}
        remarks = [f"Cases {cause} are left out ({count:,})." for cause, count in causes.items() if count]
        return paper_tables(self.board, self.outcomes, self.keys, self.groups, remarks, usual, self.intervals)

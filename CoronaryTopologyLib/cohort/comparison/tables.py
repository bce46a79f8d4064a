"""The tables of a comparison, before they are set in LaTeX, Markdown, CSV or HTML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..agreement import References
from ..groups import Groups
from ..measures import FFR_ERRORS, MEASURES, YES_OR_NO
from ..outcome import Outcome
from ..pages.scores import Score, format_measure
from ..paired_tests import ALPHA, DECIMALS, Interval
from ..scoreboard import Scoreboard
from .captions import caption_of

FOR_A_COLUMN = ("dice", "hd95_mm", "bcs", "breaks")
FOR_A_SCREEN = (
    *("dice", "surface_dice", "hd95_mm", "cldice"),
    *("betti0_error", "betti1_error", "bcs", "perfused_fraction"),
    *("centreline_overlap", "breaks", *YES_OR_NO),
    *FFR_ERRORS,
)
FOR_SUBGROUPS = (*FOR_A_COLUMN, "betti0_error", "perfused_fraction")


@dataclass(frozen=True)
class Entry:
    score: Score
    interval: Interval | None
    """The mean's, at 95%."""
    best: bool = False
    differs: bool = False
    """From its baseline, or else from the best, after Holm's correction."""


@dataclass(frozen=True)
class Section:
    board: Scoreboard
    entries: dict[str, list[Entry]]
    """By measure, with one for each method."""
    subgroup: str = ""

    @property
    def title(self) -> str:
        return f"{self.subgroup} (n = {len(self.board.cases):,})" if self.subgroup else ""


@dataclass(frozen=True)
class PaperTable:
    caption: str
    keys: Sequence[str]
    sections: list[Section]
    group: str = ""
    """The column whose subgroups the sections are."""
    intervals: bool = False
    """Its cells give these in place of SDs."""


def paper_tables(
    board: Scoreboard,
    outcomes: Sequence[Outcome],
    keys: Sequence[str],
    groups: Groups | None,
    notes: Sequence[str],
    usual: Sequence[str] = FOR_A_COLUMN,
    intervals: bool = False,
) -> list[PaperTable]:
    """The whole cohort's, whose caption also says `notes`; then one for each column of `groups`."""

    def section(own: Scoreboard, subgroup: str = "") -> Section:
        return Section(own, {key: _entries(own, key, intervals) for key in shown}, subgroup)

    shown = keys or [key for key in usual if key in board.values]
    whole = section(board)
    is_bold = any(entry.best for entries in whole.entries.values() for entry in entries)
    caption = caption_of(board, shown, References.of(outcomes), notes, is_bold=is_bold, intervals=intervals)
    tables = [PaperTable(caption, shown, [whole], "", intervals)]
    shown = keys or [key for key in shown if key in FOR_SUBGROUPS]
    for column in groups.labels if groups else ():
        assert groups is not None
        subgroups = groups.subgroups(column)
        sections = [section(own, label) for label, cases in subgroups.items() if (own := board.only(cases)).cases]
        said = [f"By {column.replace('_', ' ')}; as the table of all cases, with the tests within each subgroup."]
        for label, cases in subgroups.items():
            references = References.of([each for each in outcomes if each.pair.case in cases])
            if "agreement" in shown and references.agreement_tells_nothing:
                said.append(f"{MEASURES['agreement'].label} can tell nothing for {label}: its references read alike.")
        tables.append(PaperTable(" ".join(said), shown, sections, column, intervals))
    return tables


def _entries(board: Scoreboard, key: str, intervals: bool) -> list[Entry]:
    samples = board.samples(key)
    entries = [Entry(Score.of(key, sample), each) for sample, each in zip(samples, board.intervals(key), strict=True)]
    if samples.size and len(entries) > 1:
        means = samples.mean(axis=1).round(DECIMALS)
        leaders = np.flatnonzero(means == (means.max() if MEASURES[key].better == "higher" else means.min()))
        apart = [{test.method, test.against} for test in board.tests(key) if test.p_holm <= ALPHA]
        behind = [all({method, board.methods[at]} in apart for at in leaders) for method in board.methods]
        differs = [{each, board.baselines.get(each)} in apart for each in board.methods] if board.baselines else behind
        printed = [each.score.text.partition(" ± ")[0] for each in entries]
        best = [mean == printed[leaders[0]] and not worse for mean, worse in zip(printed, behind, strict=True)]
        entries = [
            replace(each, best=best[at] and not all(best), differs=differs[at]) for at, each in enumerate(entries)
        ]
    return [_with_interval(key, each) for each in entries] if intervals else entries


def _with_interval(key: str, entry: Entry) -> Entry:
    ends = " to ".join(format_measure(key, each) for each in entry.interval or ())
    return replace(
        entry, score=replace(entry.score, text=format_measure(key, entry.score.mean) + f" ({ends})" * bool(ends))
    )

"""The tables of a comparison, before they are set in LaTeX, Markdown, CSV or HTML."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..agreement import References
from ..groups import Groups
from ..measures import FFR_ERRORS, MEASURES, YES_OR_NO
from ..outcome import Outcome
from ..pages.scores import Score
from ..paired_tests import ALPHA, DECIMALS
from ..scoreboard import LEAST_WORST_FFR_ERROR, Scoreboard

USUAL = (
    *("dice", "surface_dice", "hd95_mm", "cldice"),
    *("betti0_error", "betti1_error", "bcs", "perfused_fraction"),
    *("breaks", "centreline_overlap", *YES_OR_NO),
    *FFR_ERRORS,
)
USUAL_FOR_SUBGROUPS = ("dice", "hd95_mm", "betti0_error", "perfused_fraction")
FEWEST_FOR_A_MARK = 6  # 2 / 2**5 is over ALPHA


@dataclass(frozen=True)
class Entry:
    score: Score
    best: bool = False
    differs: bool = False
    """From the best, after Holm's correction."""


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


def paper_tables(
    board: Scoreboard, outcomes: Sequence[Outcome], keys: Sequence[str], groups: Groups | None, notes: Sequence[str]
) -> list[PaperTable]:
    """The whole cohort's, whose caption also says `notes`; then one for each column of `groups`."""
    shown = keys or [key for key in USUAL if key in board.values]
    caption = [f"Mean ± SD over {len(board.cases):,} case{'s' * (len(board.cases) != 1)}.", *_tests(board, shown)]
    caption += [*notes, *_gaps(board, shown)]
    if {*shown} & {*YES_OR_NO, *FFR_ERRORS}:
        caption += References.of(outcomes).sentences()
    if {*shown} & {*YES_OR_NO[1:], *FFR_ERRORS}:
        caption.append(
            "Same decision, Indeterminate and FFR error use the physiological model, with indeterminate as a class of "
            "its own. No FFR here is validated against invasive FFR."
        )
    tables = [PaperTable(" ".join(caption), shown, [_section(board, shown)])]
    shown = keys or USUAL_FOR_SUBGROUPS
    for column in groups.labels if groups else ():
        assert groups is not None
        subgroups = groups.subgroups(column)
        sections = [_section(board.only(cases), shown, label) for label, cases in subgroups.items()]
        caption = [f"By {column.replace('_', ' ')}: mean ± SD over each subgroup's cases."]
        caption += ["Marks and worst scores are as in the table of all cases, with the tests within each subgroup."]
        for label, cases in subgroups.items():
            references = References.of([each for each in outcomes if each.pair.case in cases])
            if "agreement" in shown and references.agreement_tells_nothing:
                caption.append(f"FFR agreement can tell nothing for {label}: (nearly) all its references read alike.")
        tables.append(PaperTable(" ".join(caption), shown, [each for each in sections if each.board.cases], column))
    return tables


def _section(board: Scoreboard, keys: Sequence[str], subgroup: str = "") -> Section:
    return Section(board, {key: _entries(board, key) for key in keys}, subgroup)


def _entries(board: Scoreboard, key: str) -> list[Entry]:
    samples = board.samples(key)
    scores = [Score.of(key, sample) for sample in samples]
    if not samples.size or len(scores) == 1:
        return list(map(Entry, scores))
    means = samples.mean(axis=1).round(DECIMALS)
    leaders = np.flatnonzero(means == (means.max() if MEASURES[key].better == "higher" else means.min()))
    apart = [{test.method, test.against} for test in board.tests(key) if test.p_holm <= ALPHA]
    differs = [all({method, board.methods[at]} in apart for at in leaders) for method in board.methods]
    printed = [score.text.partition(" ± ")[0] for score in scores]
    best = [mean == printed[leaders[0]] and not worse for mean, worse in zip(printed, differs, strict=True)]
    return [Entry(score, best[at] and not all(best), differs[at]) for at, score in enumerate(scores)]


def _tests(board: Scoreboard, keys: Sequence[str]) -> list[str]:
    if len(board.methods) == 1:
        return []
    tests = ["two-sided Wilcoxon signed-rank test"] * any(key not in YES_OR_NO for key in keys)
    tests += ["exact McNemar test for counts of cases"] * any(key in YES_OR_NO for key in keys)
    said = [
        "The best is in bold, unless all tie.",
        f"* differs from the best at p ≤ {ALPHA} (paired by case; {'; '.join(tests)}; Holm's correction over each "
        "metric's pairs of methods).",
    ]
    return said + ["With so few cases no test can reach that."] * (len(board.cases) < FEWEST_FOR_A_MARK)


def _gaps(board: Scoreboard, keys: Sequence[str]) -> list[str]:
    """What the means hold beside measured values, and what they lack."""
    said = []
    void = board.given_worst["dice"]
    if void.any():
        said.append(
            f"A missing, failed or empty prediction ({_by_method(board, void)}) gets the worst score: 0 for a share, "
            "the diagonal of the reference's box for a distance, and otherwise the worst seen."
        )
    lacking = {MEASURES[key].label: board.given_worst[key] & ~void for key in keys if key in board.values}
    if some := [f"{label} ({_by_method(board, marks)})" for label, marks in lacking.items() if marks.any()]:
        said.append(f"The worst score stands in where a prediction has none: {'; '.join(some)}.")
    if any(lacking[MEASURES[key].label].any() for key in FFR_ERRORS if MEASURES[key].label in lacking):
        said.append(
            f"An artery that is cut to a stump has no FFR error, and counts as at least {LEAST_WORST_FFR_ERROR}."
        )
    counts = {MEASURES[key].label: board.samples(key).shape[1] for key in keys}
    if fewer := [f"{label} ({count:,})" for label, count in counts.items() if count < len(board.cases)]:
        said.append(f"Defined on fewer cases: {'; '.join(fewer)}.")
    return said


def _by_method(board: Scoreboard, marks: np.ndarray) -> str:
    return ", ".join(f"{method}: {n:,}" for method, n in zip(board.methods, marks.sum(axis=1), strict=True) if n)

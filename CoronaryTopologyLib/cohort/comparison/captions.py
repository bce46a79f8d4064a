"""A table's caption. It is short, and explains only what the table holds."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..agreement import References
from ..measures import FFR_ERRORS, MEASURES, YES_OR_NO
from ..paired_tests import ALPHA
from ..scoreboard import LEAST_WORST_FFR_ERROR, Scoreboard

FEWEST_FOR_A_MARK = 6  # 2 / 2**5 is over ALPHA
GLOSSES = {
    "bcs": "junctions that stay connected",
    "breaks": "gaps and early ends per case",
    "perfused_fraction": "centreline still connected to its ostium",
    "decision_agreement": "positive, negative or indeterminate as the reference is",
}
"""Of the measures that a reader may not know."""


def caption_of(
    board: Scoreboard,
    keys: Sequence[str],
    references: References,
    notes: Sequence[str],
    *,
    is_bold: bool,
    intervals: bool,
) -> str:
    seeds = sorted({board.seeds(method) for method in board.methods})
    over = f"{len(board.cases):,} case{'s' * (len(board.cases) != 1)}"
    if seeds != [1]:
        over += f", each averaged over {' or '.join(map(str, seeds))} seeds"
    said = [f"Mean {'and 95% confidence interval' if intervals else '± SD'} over {over}.", *["Best in bold."] * is_bold]
    said += _marks(board, keys)
    said += [f"{MEASURES[key].label}: {GLOSSES[key]}." for key in keys if key in GLOSSES]
    return " ".join([*said, *_flow(keys, references), *notes, *_gaps(board, keys)])


def _marks(board: Scoreboard, keys: Sequence[str]) -> Iterator[str]:
    names = dict.fromkeys(test.test for key in keys for test in board.tests(key))
    if names and len(board.cases) < FEWEST_FOR_A_MARK:
        yield "Too few cases for a test."
    elif names:
        first, *more = dict.fromkeys(board.baselines.values()) or ["the best"]
        rival = f"its backbone's {board.producers[board.methods.index(first)].loss}" if more else first
        yield f"Stars mark a difference from {rival} (paired {' or '.join(names)} test, Holm-corrected p ≤ {ALPHA})."


def _flow(keys: Sequence[str], references: References) -> Iterator[str]:
    if "agreement" in keys and references.with_ffr:
        model = "Owusu-Ansah et al.'s calibrated" if references.flow_model == "calibrated" else "the physiological"
        futile = ", so it can tell nothing here" * references.agreement_tells_nothing
        yield (
            f"{MEASURES['agreement'].label}: both masks' lowest FFR in {model} model, which puts "
            f"{references.positive:,} of {references.with_ffr:,} references at or under it{futile}."
        )
    if physiological := [key for key in keys if key in (*YES_OR_NO, *FFR_ERRORS) and key != "agreement"]:
        what = dict.fromkeys("FFR errors" if key in FFR_ERRORS else "decisions" for key in physiological)
        none = "" if references.decisions["positive"] else ", which calls no reference positive"
        yield f"The {' and '.join(what)} are the physiological model's{none}; it is not validated against invasive FFR."


def _gaps(board: Scoreboard, keys: Sequence[str]) -> Iterator[str]:
    """What the means hold beside measured values, and what they lack."""
    void = board.given_worst["dice"]
    if void.any():
        yield f"Missing, failed or empty predictions ({_by_method(board, void)}) get the worst score."
    lacking = {key: marks for key in keys if key in board.values and (marks := board.given_worst[key] & ~void).any()}
    if lacking:
        some = "; ".join(f"{MEASURES[key].label} ({_by_method(board, marks)})" for key, marks in lacking.items())
        yield f"The worst score stands in where a prediction has none: {some}."
    if lacking.keys() & FFR_ERRORS:
        yield f"An artery that is cut off has no FFR error; its stand-in is at least {LEAST_WORST_FFR_ERROR:.2f}."
    counts = {MEASURES[key].label: board.samples(key).shape[1] for key in keys}
    if fewer := [f"{label} ({count:,})" for label, count in counts.items() if count < len(board.cases)]:
        yield f"Defined on fewer cases: {'; '.join(fewer)}."


def _by_method(board: Scoreboard, marks: np.ndarray) -> str:
    return "; ".join(f"{method}: {n:,}" for method, n in zip(board.methods, marks.sum(axis=1), strict=True) if n)

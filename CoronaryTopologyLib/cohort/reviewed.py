"""Taking the readers' reviews into a cohort's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..tables import Cell
from .outcome import Outcome
from .pairing import Pair
from .reviews import Standing, read_reviews
from .store import review_folder, short_digest

COLUMNS = ("review", "review_note", "reviewer", "decision_before_review", "decision_after_review")
AFTER_REVIEW = {"min_ffr_after_review": "min_ffr", "dice_after_review": "dice"}
HISTORY_COLUMNS = ("verdict", "note", "reviewer", "time", "stands", "corrected_mask")
OVERRULED = {"rejected": "a reader rejected the mask", "disputed": "its readers disagree"}


def with_standing(pair: Pair, out: Path) -> Pair:
    """A review that cannot be read fails its case, or a rejected mask would count again."""
    try:
        reviews = read_reviews(review_folder(out, pair))
    except InputError as error:
        return replace(pair, problem=str(error))
    return replace(pair, standing=Standing(reviews, short_digest(pair.prediction))) if reviews else pair


def corrected(pair: Pair) -> Pair | None:
    """The pair that stands for a reader's correction of this one."""
    correction = pair.standing.correction
    if correction is None or pair.standing.verdict != "corrected" or pair.problem:
        return None
    return replace(pair, prediction=correction.corrected_mask, is_correction=True)


def after_review(given: Outcome, correction: Outcome | None) -> Outcome:
    """With a reference the row scores a method, and stays its mask's. With none it is the reader's."""
    pair, standing = given.pair, given.pair.standing
    if given.status != "ok" or not standing.reviews:
        return given
    if correction and correction.status != "ok":
        return Outcome(pair, "error", f"Its corrected mask failed. {correction.message}")
    after = overruled((correction or given).values, standing)
    values: dict[str, Cell] = {
        "review": standing.verdict,
        "review_note": "; ".join(each.note for each in standing.current if each.note),
        "reviewer": "; ".join(dict.fromkeys(each.reader for each in standing.current)),
        "decision_before_review": given.values["decision"],
        "decision_after_review": after["decision"],
    }
    if standing.verdict == "disputed":
        values |= {"review_priority": 1.0, "review_reason": OVERRULED["disputed"]}
    if correction:
        values |= {column: after[key] for column, key in AFTER_REVIEW.items() if after[key] is not None}
    if pair.reference:
        return replace(given, values=given.values | values)
    return replace(correction or given, pair=pair, values=after | values)


def shown(pair: Pair) -> Pair:
    """The pair whose result the row describes."""
    return pair if pair.reference else corrected(pair) or pair


def overruled(values: dict[str, Cell], standing: Standing) -> dict[str, Cell]:
    """A case's or a vessel's cells. Nothing is decided from a mask that a reader would not have."""
    if (verdict := standing.verdict) not in OVERRULED:
        return values
    doubt_codes = f"{verdict} {values['doubt_codes']}".strip()
    decision = {"decision": "indeterminate", "decision_reason": OVERRULED[verdict], "cause": verdict}
    return values | decision | {"doubt_codes": doubt_codes}


def history(outcomes: Sequence[Outcome], out: Path) -> Iterator[dict[str, Cell]]:
    """The rows of reviews.csv: every review, whether it stands or not."""
    for pair in (each.pair for each in outcomes):
        for review in pair.standing.reviews:
            mask = review.corrected_mask
            yield pair.names | {
                **{"verdict": review.verdict, "note": review.note, "reviewer": review.reader, "time": review.time},
                "stands": review in pair.standing.current,
                "corrected_mask": mask.relative_to(out.absolute()).as_posix() if mask else None,
            }

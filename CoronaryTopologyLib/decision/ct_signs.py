"""The doubts that a check against the CT raises. An artery is decided only if the mask and the CT agree on it."""

from collections.abc import Iterator, Sequence

from ..findings.values import Mismatch, Unseen
from ..flow.values import Territory, TreeFlow
from ..settings import POSITIVE_FFR, Artery
from .doubts import Doubt, feeds, ffr_text
from .rule import LEAST_CUT_OFF_MM, MOST_CHANCE


def doubts_of_ct(
    drawn: TreeFlow, shown: TreeFlow, mismatches: Sequence[Mismatch], unseen: Sequence[Unseen]
) -> Iterator[Doubt]:
    """`drawn` is the flow through the mask, and `shown` that through the CT's lumen. Mismatches come gravest first."""
    for artery, by_mask in drawn.territories.items():
        by_ct = shown.territories[artery]
        worst = next((each for each in mismatches if each.is_of_width and feeds(each.territory, artery)), None)
        chance, (low, high) = by_ct.probability_positive or 0, by_ct.min_ffr_range or (1, 1)
        if _is_positive(by_mask) != _is_positive(by_ct) or (worst and low <= POSITIVE_FFR < high):
            words = {"where": _where(worst, artery), "mask": _ffr(by_mask), "ct": _ffr(by_ct, with_range=True)}
            yield Doubt("ct_differs", artery, words, worst.position_ras_mm if worst else None)
        elif not _is_positive(by_ct) and chance > max(MOST_CHANCE, by_mask.probability_positive or 0):
            yield Doubt("may_be_positive", artery, {"chance": chance})
    for each in mismatches:
        details = {"site": _site(each), "length_mm": each.length_mm}
        if each.kind == "no vessel":
            yield Doubt("no_vessel", each.territory, details, each.position_ras_mm)
        elif not each.mask_diameter_mm:
            lesion = f"a narrowing of {each.ct_stenosis:.0%}" if each.ct_diameter_mm else "no lumen"
            yield Doubt("late_start", each.territory, {"lesion": lesion}, each.position_ras_mm)
        elif each.kind == "runs on" and each.length_mm >= LEAST_CUT_OFF_MM:
            yield Doubt("runs_on", each.territory, details, each.position_ras_mm)
    for stretch in unseen:
        details = {"site": _site(stretch), "length_mm": stretch.length_mm}
        yield Doubt("unseen", stretch.territory, details, stretch.position_ras_mm)


def _is_positive(territory: Territory) -> bool:
    return territory.min_ffr is not None and territory.min_ffr <= POSITIVE_FFR


def _ffr(territory: Territory, with_range: bool = False) -> str:
    if territory.min_ffr is None:
        return "unread"
    ends = territory.min_ffr_range if with_range and territory.min_ffr >= 0.01 else None
    return ffr_text(territory.min_ffr) + (f" ({ffr_text(ends[0])} to {ffr_text(ends[1])})" if ends else "")


def _site(found: Mismatch | Unseen) -> str:
    return found.place.segment if found.place else found.territory


def _where(worst: Mismatch | None, artery: Artery) -> str:
    if worst is None:
        return f"in the width of the {artery}"
    lumen = f"{worst.ct_diameter_mm:.1f} mm" if worst.ct_diameter_mm else "closed"
    return f"in the {_site(worst)}, which is {worst.mask_diameter_mm:.1f} mm wide in the mask and {lumen} on the CT"

"""Every column of a cohort on which methods can be compared."""

from collections.abc import Iterable

from ..errors import InputError
from ..metrics.parts import PART_METRICS
from ..metrics.table import AMOUNT, METRICS, MetricInfo
from ..settings import Artery

MAIN_ARTERIES: tuple[Artery, ...] = ("LAD", "LCx", "RCA")
FFR_ERRORS = {f"ffr_error_{artery.lower()}": artery for artery in MAIN_ARTERIES}
YES_OR_NO = ("agreement", "decision_agreement", "indeterminate")

MEASURES = {
    **{key: info for key, info in METRICS.items() if info.better},
    "breaks": MetricInfo("Breaks", "", "lower", "Gaps, and vessels that end early.", AMOUNT),
    "agreement": MetricInfo(
        "Same side of 0.80",
        "",
        "higher",
        "The paper's FFR agreement, of both masks' lowest FFR in its calibrated model.",
    ),
    "decision_agreement": MetricInfo(
        "Same physiological decision", "", "higher", "Both masks are positive, both negative or both indeterminate."
    ),
    "indeterminate": MetricInfo("Indeterminate", "", "lower", "The physiological model cannot decide the prediction."),
    **{
        key: MetricInfo(f"FFR error, {artery}", "", "lower", f"Absolute error of the {artery}'s physiological FFR.")
        for key, artery in FFR_ERRORS.items()
    },
    **PART_METRICS,
}


def chosen_measures(typed: Iterable[str]) -> list[str]:
    """Keys as a user typed them, with commas between. A unit may be left off."""
    keys = []
    for name in filter(None, (each.strip().lower() for text in typed for each in text.split(","))):
        key = next((each for each in (name, f"{name}_mm") if each in MEASURES), None)
        if key is None:
            raise InputError(f"There is no metric {name!r} to compare. Choose from: {', '.join(MEASURES)}.")
        keys.append(key)
    return list(dict.fromkeys(keys))

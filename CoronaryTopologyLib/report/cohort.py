"""A cohort's summary.html."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from ..evaluation.cohort.outcome import Outcome, count_empty, count_line, defined
from ..evaluation.cohort.pairing import Producer
from ..metrics.table import METRICS
from ..outputs import staged_file
from ..settings import ARTERIES, DEFAULT_DEMAND_ML_S, Artery
from . import wording
from .cohort_figures import distributions_figure, ffr_figure
from .html import figure_uri, render

WORST_CASES = 15


@dataclass(frozen=True)
class RegionComparison:
    """Means over the rows in which both masks perfuse the region, but for the unperfused share, which is over all."""

    artery: Artery
    rows: int
    ffr_reference: float
    ffr_prediction: float
    absolute_difference: float
    unperfused_share: float


def write_summary(outcomes: Sequence[Outcome], out: Path, notes: Sequence[str] = ()) -> None:
    scored = [each for each in outcomes if each.status == "ok"]
    by_run: dict[Producer, list[Outcome]] = defaultdict(list)
    for each in outcomes:
        by_run[each.pair.producer].append(each)
    figures = {"distributions": distributions_figure(scored), "ffr": ffr_figure(scored)}
    page = render(
        "cohort.html",
        headline=_headline(scored),
        counts=count_line(outcomes),
        patients=len({each.pair.case for each in outcomes}),
        notes=[*notes, *_caveats(outcomes, scored)],
        figures={name: figure_uri(figure) for name, figure in figures.items() if figure},
        flow_note=_flow_note(scored),
        worst=sorted(filter(_has_finding, scored), key=_badness)[:WORST_CASES],
        problems=sorted((each for each in outcomes if each.status != "ok"), key=lambda each: each.status),
        warned=[each for each in scored if each.message],
        by_run=by_run,
        regions=[region for artery in ARTERIES if (region := _region(scored, artery))],
        scored=scored,
        metrics=METRICS,
        defined=defined,
        mean=lambda values: fmean(values) if values else None,
        median=median,
        wording=wording,
    )
    with staged_file(out / "summary.html") as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _headline(scored: Sequence[Outcome]) -> str:
    if not scored:
        return "No prediction could be scored."
    broken = sum(map(bool, defined(scored, "breaks")))
    headline = f"{broken:,} of {len(scored):,} scored predictions {'has' if broken == 1 else 'have'} a break"
    if agreed := defined(scored, "agreement"):
        headline += f"; the FFR decision agrees with the reference's in {sum(agreed):,.0f} of {len(agreed):,}"
    return headline + "."


def _caveats(outcomes: Sequence[Outcome], scored: Sequence[Outcome]) -> list[str]:
    caveats = []
    if lost := len(outcomes) - len(scored):
        caveats.append(
            f"Rows that failed or are missing: {lost:,}. They are listed below, and are in no mean or figure."
        )
    if empty := count_empty(scored):
        caveats.append(
            f"Empty predictions: {empty:,}. They count as Dice 0, BCS 0 and a wrong decision, and have no distances."
        )
    return caveats


def _flow_note(scored: Sequence[Outcome]) -> str:
    flows = defined(scored, "flow_reference_ml_s")
    if not flows or scored[0].values["flow_model"] != "calibrated":
        return "FFR comes from the physiological model."
    return (
        "The calibrated model compares two segmentations and says nothing about the patient: it implies a median of "
        f"{median(flows):.0f} mL/s in the references, where a heart draws about {DEFAULT_DEMAND_ML_S:.0f}."
    )


def _has_finding(outcome: Outcome) -> bool:
    return bool(outcome.worst_breaks) or outcome.number("agreement") == 0 or outcome.number("bcs") not in (None, 1)


def _badness(outcome: Outcome) -> tuple[float, ...]:
    values = (outcome.number(key) for key in ("agreement", "perfused_fraction", "bcs"))
    return (*(1 if value is None else value for value in values), -sum(at.cut_off_mm for at in outcome.worst_breaks))


def _region(scored: Sequence[Outcome], artery: Artery) -> RegionComparison | None:
    prefix = f"region_{artery.lower()}"
    both = [
        (reference, prediction)
        for each in scored
        if (reference := each.number(f"{prefix}_ffr_reference")) is not None
        and (prediction := each.number(f"{prefix}_ffr_prediction")) is not None
    ]
    if not both:
        return None
    references, predictions = zip(*both, strict=True)
    difference = fmean(abs(reference - prediction) for reference, prediction in both)
    unperfused = fmean(defined(scored, f"{prefix}_unperfused_share"))
    return RegionComparison(artery, len(both), fmean(references), fmean(predictions), difference, unperfused)

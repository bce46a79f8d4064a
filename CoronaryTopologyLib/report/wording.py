"""The words for a result, the same in the terminal, the report and Slicer."""

import math
from dataclasses import dataclass
from typing import Literal

from ..anatomy.findings import Break
from ..evaluation.result import Result
from ..flow.findings import Lesion, Territory, TreeFlow
from ..metrics.table import METRICS
from ..settings import ARTERIES, DEFAULT_DEMAND_ML_S, GREY_ZONE_FFR, POSITIVE_FFR, Artery, Position

DISCLAIMER = "Research software, not a medical device. Its FFR is not validated against invasive FFR."
UNDEFINED = "–"
SAME_GAP_MM = 6.0


@dataclass(frozen=True)
class Finding:
    kind: Literal["gap", "truncated", "suspected", "broken junction", "lesion", "false join"]
    position_ras_mm: Position
    territory: Artery | None
    text: str


def headline(result: Result) -> str:
    """The finding in a sentence."""
    flow = result.flow
    doubts = list(flow.prediction.doubts)
    doubts += [f"in the reference {each}" for each in flow.reference.doubts] if flow.reference else []
    caveat = f"; check it, because {doubts[0]}" if doubts else ""
    return f"{_structure_clause(result)}; {_flow_clause(result)}{caveat}."


def findings(result: Result) -> list[Finding]:
    """Worst first: long breaks, lesions that make the case positive, then the lesser ones of each kind."""
    breaks = [Finding(each.kind, each.position_ras_mm, each.territory, _break_text(each)) for each in result.breaks]
    lesions = result.flow.prediction.lesions
    narrowed = [Finding("lesion", each.position_ras_mm, each.territory, _lesion_text(each)) for each in lesions]
    junctions = [
        Finding("broken junction", each.position_ras_mm, each.territory, "Its branches are no longer connected")
        for each in result.junctions
        if each.preserved is False
    ]
    joins = [
        Finding("false join", each.position_ras_mm, each.territories[0], _join_text(*each.territories))
        for each in result.false_joins
    ]
    ranked = [
        *((0 if each.cut_off_mm >= 20 else 2, finding) for each, finding in zip(result.breaks, breaks, strict=True)),
        *((1 if each.ffr <= POSITIVE_FFR else 4, finding) for each, finding in zip(lesions, narrowed, strict=True)),
        *((3, finding) for finding in junctions + joins),
    ]
    return [finding for _, finding in sorted(ranked, key=lambda pair: pair[0])]


def ffr_table(result: Result) -> list[list[str]]:
    """Rows of text, the headings first: the prediction beside its reference."""
    trees = {"Prediction": result.flow.prediction, "Reference": result.flow.reference}
    flows = {heading: flow for heading, flow in trees.items() if flow}
    arteries = [artery for artery in ARTERIES if any(artery in flow.territories for flow in flows.values())]
    return [
        ["Minimum FFR", *flows],
        *(
            [artery, *(format_territory(flow.territories.get(artery)) for flow in flows.values())]
            for artery in arteries
        ),
        ["Whole case", *(f"{format_ffr(flow.min_ffr)} ({case_decision(flow)})" for flow in flows.values())],
        ["Total flow", *(f"{flow.total_flow_ml_s:.1f} mL/s" for flow in flows.values())],
    ]


def flow_note(result: Result) -> str:
    """What the flow model is, what it implies, and how far to trust it."""
    flow = result.flow
    if flow.model == "calibrated":
        implied = flow.reference.total_flow_ml_s if flow.reference else 0
        return (
            "The calibrated model compares two segmentations and says nothing about the patient: it implies "
            f"{implied:.0f} mL/s in the reference, where a heart draws about {DEFAULT_DEMAND_ML_S:.0f}."
        )
    note = f"The physiological model assumes a hyperaemic demand of {result.settings.demand_ml_s:g} mL/s."
    if spread := flow.prediction.min_ffr_range:
        crossing = f", which crosses {POSITIVE_FFR:.2f}" if flow.prediction.range_crosses_threshold else ""
        note += (
            " With demand ±25% and radius ± a quarter voxel, the minimum FFR runs from "
            f"{format_ffr(spread[0])} to {format_ffr(spread[1])}{crossing}."
        )
    return note


def format_ffr(ffr: float | None) -> str:
    """Two decimals, or more where two would hide which side of the threshold it is on."""
    if ffr is None:
        return UNDEFINED
    return f"{math.ceil(ffr * 1000) / 1000:.3f}" if POSITIVE_FFR < ffr < POSITIVE_FFR + 0.005 else f"{ffr:.2f}"


def decision(ffr: float | None) -> str:
    if ffr is None:
        return "no decision"
    if ffr > POSITIVE_FFR:
        return "negative"
    return "positive, grey zone" if ffr >= GREY_ZONE_FFR else "positive"


def case_decision(flow: TreeFlow) -> str:
    partial = flow.positive is False and any(each.status != "perfused" for each in flow.territories.values())
    return decision(flow.min_ffr) + (" where perfused" if partial else "")


def format_territory(territory: Territory | None) -> str:
    """Its FFR and what that means. One that is cut off never reads as plain negative."""
    if territory is None or territory.status == "absent":
        return "absent"
    ffr = format_ffr(territory.min_ffr)
    if territory.status == "perfused":
        return "too thin to read" if territory.min_ffr is None else f"{ffr} ({decision(territory.min_ffr)})"
    upstream = "" if territory.min_ffr is None else f"; {ffr} where connected"
    return f"{territory.status} ({territory.unperfused_mm:.0f} mm cut off{upstream})"


def format_metric(key: str, value: float | None) -> str:
    if value is None:
        return UNDEFINED
    if isinstance(value, int):
        return str(value)
    if METRICS[key].unit == "mm":
        return f"{value:.2f} mm"
    digits = 5 if key in ("specificity", "mi") else 3
    # Nearly perfect must not read as perfect.
    shown = min(value, 1 - 10**-digits) if value < 1 else value
    return f"{shown:.{digits}f} {METRICS[key].unit}".strip()


def _break_text(each: Break) -> str:
    what = {"gap": "A gap cuts off", "suspected": "A suspected gap cuts off", "truncated": "It ends early and lacks"}
    return f"{what[each.kind]} {each.cut_off_mm:.0f} mm of vessel"


def _lesion_text(lesion: Lesion) -> str:
    return (
        f"{lesion.diameter_stenosis:.0%} stenosis over {lesion.length_mm:.0f} mm; "
        f"FFR drops by {lesion.ffr_drop:.2f}, and is {format_ffr(lesion.ffr)} downstream"
    )


def _join_text(first: Artery, second: Artery) -> str:
    joined = f"two branches of the {first}" if first == second else f"the {first} to the {second}"
    return f"Joins {joined}, which the reference keeps apart"


def _cut_territories(flow: TreeFlow) -> list[Artery]:
    return [artery for artery, territory in flow.territories.items() if "unperfused" in territory.status]


def _structure_clause(result: Result) -> str:
    metrics, has_reference = result.metrics, result.flow.reference is not None
    if not metrics.betti0:
        return "The segmentation is empty"
    if result.breaks:
        worst, others = result.breaks[0], len(result.breaks) - 1
        verb = {"gap": "has a gap that cuts off", "suspected": "has a suspected gap that cuts off"}
        clause = f"The {worst.territory} {verb.get(worst.kind, 'ends early and lacks')} {worst.cut_off_mm:.0f} mm"
        bridges = result.flow.prediction.bridges
        if any(math.dist(each.position_ras_mm, worst.position_ras_mm) <= SAME_GAP_MM for each in bridges):
            clause += " but is bridged for flow"
        clause += f", the worst of {others + 1} breaks" if others else ""
    else:
        clause = "No break was found" if has_reference else "No gap is suspected"
    more = []
    broken = (metrics.junctions or 0) - (metrics.junctions_preserved or 0)
    if broken and not result.breaks:
        more.append(f"{broken} of {metrics.junctions} junctions {'is' if broken == 1 else 'are'} broken")
    if lesions := result.flow.prediction.lesions:
        more.append(f"the {lesions[0].territory} is narrowed by {lesions[0].diameter_stenosis:.0%}")
    if more:
        clause += f", {'and' if result.breaks else 'but'} {' and '.join(more)}"
    return clause + (f" (Dice {format_metric('dice', metrics.dice)})" if has_reference else "")


def _flow_clause(result: Result) -> str:
    flow, predicted = result.flow, result.flow.prediction
    if predicted.min_ffr is None:
        return "there is no FFR and no decision" + (", which counts as disagreement" if flow.agreement is False else "")
    cut = " and ".join(", ".join(_cut_territories(predicted)).rsplit(", ", 1))
    unread = f", but no flow reaches the cut-off part of the {cut}" if cut else ""
    ffr = format_ffr(predicted.min_ffr)
    if flow.reference is None or flow.agreement is None:
        return f"the minimum FFR is {ffr} ({case_decision(predicted)}){unread}"
    minima = f"(minimum {ffr} against {format_ffr(flow.reference.min_ffr)})"
    if flow.agreement:
        return f"the FFR decision agrees with the reference's {minima}{unread}"
    return f"the FFR decision disagrees with the reference's {minima}"

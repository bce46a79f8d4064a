"""FFR and its decisions in words. The calibrated model gets none, since it says nothing about the patient."""

from ..decision.rule import decide, doubts_of_breaks
from ..evaluation.result import Result
from ..flow.values import Decision, Territory, TreeFlow
from ..settings import ARTERIES, GREY_ZONE_FFR, POSITIVE_FFR, Artery
from .numbers import UNDEFINED, format_ffr

THRESHOLD = f"{POSITIVE_FFR:.2f}"


def tree_flows(result: Result) -> dict[str, TreeFlow]:
    """By heading. A result stored before there were decisions gets them here, from its breaks."""
    flow = result.flow
    given = {"Prediction": flow.prediction, "With stent": flow.stented, "Reference": flow.reference}
    flows = {heading: each for heading, each in given.items() if each}
    for heading, each in flows.items():
        if flow.model == "physiological" and each.decision is None:
            flows[heading] = decide(each, [] if each is flow.reference else doubts_of_breaks(result.breaks))
    return flows


def cut_arteries(flow: TreeFlow) -> list[Artery]:
    return [artery for artery, territory in flow.territories.items() if "unperfused" in territory.status]


def ffr_table(result: Result) -> list[list[str]]:
    """Rows of text, the headings first: the prediction beside its reference."""
    flows = tree_flows(result)
    arteries = [artery for artery in ARTERIES if any(artery in flow.territories for flow in flows.values())]
    return [
        ["Calibrated FFR" if result.flow.model == "calibrated" else "Minimum FFR", *flows],
        *(
            [artery, *(format_territory(flow.territories.get(artery)) for flow in flows.values())]
            for artery in arteries
        ),
        ["Whole case", *(verdict(flow.min_ffr, flow.decision) for flow in flows.values())],
        ["Total flow", *(f"{flow.total_flow_ml_s:.1f} mL/s" for flow in flows.values())],
    ]


def verdict(ffr: float | None, decision: Decision | None) -> str:
    """The doubt comes before the number."""
    if decision == "indeterminate":
        return decision if ffr is None else f"indeterminate ({format_ffr(ffr)} as segmented)"
    if ffr is None:
        return UNDEFINED
    grey = ", grey zone" if GREY_ZONE_FFR <= ffr <= POSITIVE_FFR else ""
    return f"{format_ffr(ffr)} ({decision}{grey})" if decision else format_ffr(ffr)


def format_territory(territory: Territory | None) -> str:
    """Its FFR and what that means. One that is cut off never reads as a plain number."""
    if territory is None or territory.status == "absent":
        return "absent"
    ffr, decision = territory.min_ffr, territory.decision
    if territory.status == "perfused":
        return "too thin to read" if ffr is None and decision is None else verdict(ffr, decision)
    lost = f"{territory.status}, {territory.unperfused_mm:.0f} mm without flow"
    if decision:
        return f"{verdict(ffr, decision)}; {lost}"
    return lost if ffr is None else f"{lost}; {format_ffr(ffr)} where connected"


def flow_note(result: Result) -> str:
    """What the flow model is, what it implies, and how far to trust it."""
    flow = result.flow
    if flow.model == "calibrated":
        note = (
            "The calibrated model compares two segmentations and says nothing about the patient: it sets the outlets "
            "so that the reference's FFR lies near the threshold, however much flow that takes."
        )
    else:
        note = (
            f"An FFR of {THRESHOLD} or less is positive, and {GREY_ZONE_FFR:.2f} to {THRESHOLD} is the grey zone. "
            f"The physiological model assumes a hyperaemic demand of {result.settings.demand_ml_s:g} mL/s."
        )
    if spread := flow.prediction.min_ffr_range:
        crossing = f", which crosses {THRESHOLD}" if flow.prediction.range_crosses_threshold else ""
        note += (
            " With demand ±25% and radius ± a quarter voxel, the minimum FFR runs from "
            f"{format_ffr(spread[0])} to {format_ffr(spread[1])}{crossing}."
        )
    if cut_arteries(flow.prediction):
        note += " An artery's length without flow counts its gaps themselves, as well as all that they cut off."
    predicted = tree_flows(result)["Prediction"]
    for artery, each in predicted.territories.items():
        if each.decision == "indeterminate" and each.decision_reason != predicted.decision_reason:
            note += f" The {artery} is indeterminate because {each.decision_reason}."
    return note

"""FFR and its decisions in words. The calibrated model gets none, since it says nothing about the patient."""

from ..evaluation.result import Result
from ..flow.values import Paper, Region, Territory, TreeFlow
from ..settings import ARTERIES, GREY_ZONE_FFR, POSITIVE_FFR, Artery
from .numbers import UNDEFINED, format_ffr

THRESHOLD = f"{POSITIVE_FFR:.2f}"


def cut_arteries(flow: TreeFlow) -> list[Artery]:
    return [artery for artery, territory in flow.territories.items() if "unperfused" in territory.status]


def is_noise(result: Result) -> bool:
    return "noise" in result.flow.prediction.doubt_codes


def interval(flow: TreeFlow | Territory) -> tuple[float, float] | None:
    """The 90% interval. A range with no probability beside it is something else."""
    return None if flow.probability_positive is None else flow.min_ffr_range


def reading(flow: TreeFlow | Territory) -> str:
    """Such as "0.72 (0.64 to 0.81)"."""
    ends = interval(flow)
    return format_ffr(flow.min_ffr) + (f" ({format_ffr(ends[0])} to {format_ffr(ends[1])})" if ends else "")


def ffr_table(result: Result) -> list[list[str]]:
    """Rows of text, the headings first: the prediction beside its reference."""
    given = {
        "Prediction": result.flow.prediction,
        "CT's lumen": result.flow.ct if result.flow.model != "calibrated" else None,
        "With stent": result.flow.stented,
        "Reference": result.flow.reference,
    }
    flows = {heading: each for heading, each in given.items() if each}
    arteries = [artery for artery in ARTERIES if any(artery in flow.territories for flow in flows.values())]

    def cell(text: str, flow: TreeFlow) -> str:
        return text.replace(" as segmented", "") if flow is result.flow.ct else text

    return [
        ["Calibrated FFR" if result.flow.model == "calibrated" else "Minimum FFR", *flows],
        *(
            [artery, *(cell(format_territory(flow.territories.get(artery)), flow) for flow in flows.values())]
            for artery in arteries
        ),
        ["Whole case", *(cell(verdict(flow), flow) for flow in flows.values())],
        ["Total flow", *(f"{flow.total_flow_ml_s:.1f} mL/s" for flow in flows.values())],
    ]


def verdict(flow: TreeFlow | Territory) -> str:
    """The doubt comes before the number."""
    ffr, decision = flow.min_ffr, flow.decision
    if decision == "indeterminate":
        return decision if ffr is None else f"indeterminate, {reading(flow)} as segmented"
    if ffr is None:
        return UNDEFINED
    grey = ", grey zone" if GREY_ZONE_FFR <= ffr <= POSITIVE_FFR else ""
    return f"{reading(flow)}, {decision}{grey}" if decision else reading(flow)


def format_territory(territory: Territory | None) -> str:
    """Its FFR and what that means. One that is cut off never reads as a plain number."""
    if territory is None or territory.status == "absent":
        return "absent"
    ffr, decision = territory.min_ffr, territory.decision
    if territory.status == "perfused":
        return "too thin to read" if ffr is None and decision is None else verdict(territory)
    lost = f"{territory.status}, {territory.unperfused_mm:.0f} mm without flow"
    if decision:
        return f"{verdict(territory)}; {lost}"
    return lost if ffr is None else f"{lost}; {format_ffr(ffr)} where connected"


def format_region_ffr(region: Region) -> str:
    """The mean over a stump's muscle would read as a healthy territory."""
    if region.unperfused_share > 0.5:
        return "mostly no flow"
    return format_ffr(region.ffr_prediction) + " where perfused" * (region.unperfused_share >= 0.005)


def flow_note(result: Result) -> str:
    """What the flow model is, and what it implies."""
    flow = result.flow
    if flow.model == "calibrated":
        note = [
            "The calibrated model compares two segmentations and says nothing about the patient: it sets the outlets "
            "so that the reference's FFR lies near the threshold, however much flow that takes."
        ]
    else:
        note = [
            f"An FFR of {THRESHOLD} or less is positive, and {GREY_ZONE_FFR:.2f} to {THRESHOLD} is the grey zone.",
            *["Brackets hold the 90% interval."] * bool(interval(flow.prediction)),
            f"The physiological model assumes a hyperaemic demand of {result.settings.demand_ml_s:g} mL/s.",
        ]
        if flow.paper and flow.paper.agreement is not None:
            note.append(f"{comparison(flow.paper)}. That, the paper's comparison, says nothing about the patient.")
    if cut_arteries(flow.prediction):
        note.append("An artery's length without flow counts its gaps themselves, as well as all that they cut off.")
    return " ".join(note)


def comparison(paper: Paper) -> str:
    if paper.prediction is None:
        return "There is no calibrated FFR" + (", which counts as disagreement" if paper.agreement is False else "")
    if paper.agreement is None:
        return "The reference has no calibrated FFR to compare with"
    stance, side = ("agrees", "the same side") if paper.agreement else ("disagrees", "opposite sides")
    minima = f"{format_ffr(paper.prediction)} against {format_ffr(paper.reference)}"
    return f"The calibrated FFR {stance} with the reference's ({minima}, on {side} of {THRESHOLD})"

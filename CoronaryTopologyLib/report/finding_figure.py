"""One finding close up: two cuts along the vessel, and the cross-sections before, at and after it."""

import numpy as np
from matplotlib.figure import Figure

from ..lumen.straightening import Frames
from .findings import Finding
from .scan_views import Scan

HALF_WIDTH_MM = 5.0
CLEAR_MM = 3.0
"""How far outside a finding's ends the cross-sections before and after it are taken."""
LEAST_SPAN_MM = 44.0


def stations_mm(finding: Finding, frames: Frames) -> dict[str, float]:
    """Where its cross-sections lie. One that would fall off the vessel's end is left out."""
    at_mm = frames.distance_of(finding.focus_ras_mm)
    ends_mm = [at_mm, *(frames.distance_of(end) for end in finding.ends_ras_mm or ())]
    clear_mm = CLEAR_MM if finding.ends_ras_mm else 2 * CLEAR_MM
    last_mm = float(frames.distance_mm[-1])
    stations = {"Before": max(min(ends_mm) - clear_mm, 0), "At": at_mm, "After": min(max(ends_mm) + clear_mm, last_mm)}
    return {name: mm for name, mm in stations.items() if name == "At" or abs(mm - at_mm) >= 1}


def close_up_span_mm(stations: dict[str, float]) -> tuple[float, float]:
    first_mm, last_mm = min(stations.values()), max(stations.values())
    half_mm = max(LEAST_SPAN_MM, last_mm - first_mm + 2 * CLEAR_MM) / 2
    start_mm = max((first_mm + last_mm) / 2 - half_mm, -1.0)
    return start_mm, start_mm + 2 * half_mm


def finding_figure(finding: Finding, frames: Frames, scan: Scan) -> Figure:
    figure = Figure(figsize=(10, 2.15))
    stations = stations_mm(finding, frames)
    span_mm = close_up_span_mm(stations)
    for degrees, bottom in ((90, 0.02), (0, 0.44)):
        pane = scan.draw_lengthwise(figure, (0, bottom, 0.41, 0.41), frames.spun(degrees), span_mm, HALF_WIDTH_MM)
        ticks = HALF_WIDTH_MM * np.array([-1, -0.76, np.nan, 0.76, 1])
        for distance_mm in stations.values():
            pane.line(np.full(len(ticks), distance_mm), ticks, color="white", linewidth=1)
    figure.text(0.205, 0.876, "Along the vessel, in two planes; flow runs to the right", ha="center", color="0.25")
    for column, name in enumerate(("Before", "At", "After")):
        if name in stations:
            box = (0.43 + 0.192 * column, 0.02, 0.185, 0.83)
            pane = scan.draw_across(figure, box, frames, stations[name], HALF_WIDTH_MM)
            pane.text(0.5, 1.03, name, ha="center", color="0.25")
            if name == "At":
                corner_mm = 0.5 - HALF_WIDTH_MM
                pane.line([corner_mm, corner_mm + 2], [corner_mm] * 2, color="white")
                pane.text(0.05, 0.075, "2 mm", color="white", fontsize=8)
    return figure

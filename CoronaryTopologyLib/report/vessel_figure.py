"""One vessel from its ostium to its tip: straightened, with its diameter and FFR on the same axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, BboxTransform

from ..findings.breaks import TIP_EROSION_MM
from ..lumen.straightening import Frames
from ..settings import GREY_ZONE_FFR, POSITIVE_FFR, FlowModel
from . import palette
from .courses import Course, Profile
from .findings import Finding
from .kinds import KINDS
from .numbers import ffr_name
from .pane import Box
from .scan_views import Scan

WIDTH_IN, LEFT_IN, RIGHT_IN = 10.0, 0.75, 0.15
PLOT_IN, GAP_IN, FOOT_IN, MARKS_IN = 0.85, 0.12, 0.75, 0.32
HALF_WIDTH_MM = 7.0
LEAST_AXIS_MM = 100.0
ON_COURSE_MM = 2.0
LABEL_SHARE = 0.035
"""Of the axis, the room that a marker and its number take."""


def vessel_figure(
    course: Course, frames: Frames, scan: Scan | None, numbered: Sequence[Finding], model: FlowModel
) -> Figure:
    span_mm = (0.0, max(float(frames.distance_mm[-1]), LEAST_AXIS_MM))
    inner_in = WIDTH_IN - LEFT_IN - RIGHT_IN
    strip_in = inner_in * 2 * HALF_WIDTH_MM / span_mm[1] if scan else 0.0
    marks = sorted(
        (frames.distance_of(each.focus_ras_mm), number, each)
        for number, each in enumerate(numbered, start=1)
        if np.linalg.norm(frames.centres_ras_mm - each.focus_ras_mm, axis=1).min() <= ON_COURSE_MM
    )
    heights_in = [each for each in (PLOT_IN, PLOT_IN, strip_in, MARKS_IN * bool(marks)) if each]
    total_in = FOOT_IN + sum(heights_in) + GAP_IN * len(heights_in)
    figure = Figure(figsize=(WIDTH_IN, total_in))
    bottoms_in = FOOT_IN + np.cumsum([0, *heights_in[:-1]]) + GAP_IN * np.arange(len(heights_in))
    boxes = [
        (LEFT_IN / WIDTH_IN, bottom_in / total_in, inner_in / WIDTH_IN, height_in / total_in)
        for bottom_in, height_in in zip(bottoms_in, heights_in, strict=True)
    ]
    pressure, width = (figure.add_axes(box, xlim=span_mm) for box in boxes[:2])
    if scan:
        scan.along(course).draw_lengthwise(figure, boxes[2], frames, span_mm, HALF_WIDTH_MM)
    along_mm = frames.distances_of(course.points_ras_mm)
    _draw_profiles(pressure, width, along_mm, course, model)
    if model == "physiological":
        zone = f"Grey zone, {GREY_ZONE_FFR:.2f} to {POSITIVE_FFR:.2f}"
        pressure.axhspan(GREY_ZONE_FFR, POSITIVE_FFR, color=palette.ZONE_COLOUR, lw=0, zorder=0, label=zone)
    pressure.set(ylim=(min(pressure.get_ylim()[0], 0.7), 1.02))
    pressure.set_xlabel("From the ostium (mm)", fontsize=9, labelpad=2)
    pressure.set_ylabel(ffr_name(model).replace(" ", "\n"), fontsize=9)
    width.set(ylim=(0, 1.1 * width.get_ylim()[1]), xticklabels=[])
    width.set_ylabel("Diameter\n(mm)", fontsize=9)
    for axes in (pressure, width):
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    if marks:
        _draw_marks(figure, boxes[-1], (pressure, width), marks)
    figure.legend(loc="lower center", ncols=8, frameon=False, fontsize=9, columnspacing=1.2, borderaxespad=0)
    return figure


def _draw_profiles(pressure: Axes, width: Axes, along_mm: np.ndarray, course: Course, model: FlowModel) -> None:
    own = course.prediction
    for label, profile, colour, thickness in (
        ("Mask" if course.ct else "Prediction", own, palette.PREDICTION_COLOUR, 1.3),
        ("CT's lumen", course.ct, palette.CT_COLOUR, 1.6),
        ("Reference", course.reference, palette.REFERENCE_COLOUR, 4),
    ):
        if profile:
            style: dict[str, Any] = {"color": colour, "linewidth": thickness, "zorder": 3 if profile is own else 2}
            is_ct = profile is course.ct
            width.plot(along_mm, profile.diameter_mm, label=label if is_ct else None, **style)
            if not is_ct:
                pressure.plot(along_mm, profile.read_ffr, label=label, **style)
            elif model == "physiological":  # the CT's always is, and shares no axis with a calibrated one
                pressure.plot(along_mm, profile.read_ffr, **style)
    if ct := course.ct:
        low, high = ct.diameter_mm - ct.error_mm, ct.diameter_mm + ct.error_mm
        width.fill_between(along_mm, low, high, color=palette.CT_COLOUR, alpha=0.2, lw=0)
    _draw_unread(pressure, along_mm, own)
    for axes, missing, colour, label in (
        (pressure, np.isnan(own.ffr), palette.UNPERFUSED_COLOUR, "No flow"),
        (width, np.isnan(own.diameter_mm), KINDS["breaks"].colour, "No centreline"),
    ):
        tip = along_mm > along_mm[-1] - TIP_EROSION_MM
        if not missing[~tip][-1:].any():  # a tip that is only a little short is no finding
            missing[tip] = False
        if missing.any():
            widened = np.convolve(missing, [1, 1, 1])[1:-1] > 0  # up to the points on either side
            height = axes.get_xaxis_transform()
            axes.fill_between(along_mm, 0, 1, widened, color=colour, alpha=0.2, lw=0, label=label, transform=height)


def _draw_unread(axes: Axes, along_mm: np.ndarray, profile: Profile) -> None:
    """Else the curve would fall below the stated minimum with no sign of why."""
    unread = ~profile.read & ~np.isnan(profile.ffr)
    if unread.any():
        last = np.flatnonzero(profile.read)[-1:]
        shown = np.where(unread | np.roll(unread, -1), profile.ffr, np.nan)
        axes.plot(along_mm, shown, ":", color="0.45", linewidth=1.1, label="Too small to read")
        axes.plot(along_mm[last], profile.ffr[last], "o", color=palette.PREDICTION_COLOUR, ms=4, label="Last reading")


def _draw_marks(figure: Figure, lane: Box, plots: Sequence[Axes], marks: Sequence[tuple[float, int, Finding]]) -> None:
    """In a lane of their own, so that they hide none of the CT, and moved apart where they would touch."""
    end_mm = plots[0].get_xlim()[1]
    in_lane = BboxTransform(Bbox.from_bounds(0, 0, end_mm, 1), Bbox.from_bounds(*lane)) + figure.transFigure
    room_mm, x_mm = LABEL_SHARE * end_mm, -np.inf
    for done, (distance_mm, number, finding) in enumerate(marks):
        kind = KINDS[finding.kind]
        x_mm = min(max(distance_mm, x_mm + room_mm), end_mm - room_mm * (len(marks) - done - 0.7))
        style: dict[str, Any] = {"color": kind.colour, "linewidth": 1, "marker": kind.symbol, "markersize": 8}
        figure.add_artist(Line2D([x_mm, distance_mm], [0.55, -0.35], markevery=[0], transform=in_lane, **style))
        figure.text(x_mm + room_mm / 4, 0.55, str(number), va="center", weight="bold", transform=in_lane)
        for axes in plots:
            axes.axvline(distance_mm, color=kind.colour, linewidth=0.7, zorder=1)

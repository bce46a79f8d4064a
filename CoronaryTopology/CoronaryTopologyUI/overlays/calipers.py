"""The handles of the chosen lesion or stent: its two limits along the vessel, and its diameter across it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import qt
import slicer

from CoronaryTopologyLib.report.palette import rgb

from ..scene import nodes
from ..scene.straight_views import ACROSS, LENGTHWISE, to_ras
from . import straightened

LIMITS, BARS, DIAMETER = "limits", "limit bars", "diameter caliper"
COLOUR = straightened.WHOSE["reader"]
HANDLE_UP_MM = 5.5


class Span(NamedTuple):
    """Along the open vessel."""

    start_mm: float
    end_mm: float
    diameter_mm: float


class Calipers:
    def __init__(self) -> None:
        self.on_dragged: Callable[[Span], None] = lambda span: None
        self._span: Span | None = None

    def show(self, span: Span | None, cursor_mm: float, *, locked: bool) -> None:
        """While `locked`, they stay where they were dragged to."""
        for node in nodes.find_all(LIMITS, DIAMETER):
            node.SetLocked(locked)
        if span and locked and self._span:
            return
        self._span = span
        if span is None:
            for key in (LIMITS, BARS, DIAMETER):
                nodes.remove(key)
            return
        ends_mm = span.start_mm, span.end_mm
        self._place(LIMITS, "vtkMRMLMarkupsFiducialNode", LENGTHWISE, [to_ras(each, HANDLE_UP_MM) for each in ends_mm])
        straightened.line(BARS, COLOUR, np.repeat(ends_mm, 3), [-3, HANDLE_UP_MM, np.nan] * 2, 1)
        self.follow_cursor(cursor_mm)

    def follow_cursor(self, cursor_mm: float) -> None:
        """Beyond the limits, the diameter's caliper is out of the cross-section."""
        if span := self._span:
            centre = np.array(to_ras(np.clip(cursor_mm, span.start_mm, span.end_mm), 0))
            across = np.array([0, span.diameter_mm / 2, 0])
            self._place(DIAMETER, "vtkMRMLMarkupsLineNode", ACROSS, [centre - across, centre + across])

    def _place(self, key: str, node_class: str, view: str, points: list) -> None:
        node = nodes.obtain(key, node_class, key.split()[0].capitalize(), partial(self._style, view))
        now = slicer.util.arrayFromMarkupsControlPoints(node)
        if now.shape != (2, 3) or not np.allclose(now, points):
            slicer.util.updateMarkupsControlPointsFromArray(node, np.array(points))

    def _style(self, view: str, node: Any) -> None:
        display = straightened.only_in(node, view)
        for each in (node, display):
            each.SetSaveWithScene(False)  # no finding is chosen in a scene that has just opened
        display.SetSelectedColor(rgb(COLOUR))
        display.SetPointLabelsVisibility(False)
        display.SetPropertiesLabelVisibility(False)
        display.SetUseGlyphScale(False)
        display.SetGlyphSize(2.0 if view == LENGTHWISE else 0.45)
        # The view is still handling the mouse.
        node.AddObserver(node.PointEndInteractionEvent, lambda *_: qt.QTimer.singleShot(0, partial(self._drop, view)))

    def _drop(self, view: str) -> None:
        if not (self._span and (node := nodes.find(LIMITS if view == LENGTHWISE else DIAMETER))):
            return
        first, second = slicer.util.arrayFromMarkupsControlPoints(node)
        if view == LENGTHWISE:
            dragged = self._span._replace(start_mm=-max(first[0], second[0]), end_mm=-min(first[0], second[0]))
        else:
            dragged = self._span._replace(diameter_mm=float(np.linalg.norm(first - second)))
        if not np.allclose(dragged, self._span, atol=0.02):
            self.on_dragged(dragged)

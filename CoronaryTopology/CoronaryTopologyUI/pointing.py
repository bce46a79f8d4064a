"""Clicks on the tree in a 3D view, and on the straightened vessel. A drag still turns or pans the view."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import slicer

from CoronaryTopologyLib.settings import Position

from .overlays import names, pins
from .scene import nodes, straight_views, views
from .scene.case import SceneCase

CLICK_PIXELS, NEAR_PIXELS = 3, 7
LETTER_PIXELS = 9
FIRST = 10.0  # before Slicer's own observers, which may keep an event to themselves


class Pointing:
    def __init__(self) -> None:
        self.on_tree: Callable[[Position, str | None], None] = lambda position, name: None
        self.on_name: Callable[[Position, str], None] = lambda position, name: None
        self.on_pin: Callable[[Position], None] = lambda position: None
        self.on_along: Callable[[float], None] = lambda along_mm: None
        self._observed: dict[Any, list[int]] = {}
        self._pressed_at: tuple[int, int] | None = None

    def listen(self) -> None:
        """To the views that there are by now."""
        if not (layouts := slicer.app.layoutManager()):
            return
        for view in (layouts.threeDWidget(n).threeDView() for n in range(layouts.threeDViewCount)):
            self.listen_to(view.interactor(), self.click_in_3d)
        if lengthwise := layouts.sliceWidget(straight_views.LENGTHWISE):
            self.listen_to(lengthwise.sliceView().interactor(), self.click_along)

    def listen_to(self, interactor: Any, on_click: Callable[[Any], None]) -> None:
        if interactor not in self._observed:
            self._observed[interactor] = [
                interactor.AddObserver("LeftButtonPressEvent", self._press, FIRST),
                interactor.AddObserver("LeftButtonReleaseEvent", partial(self._release, on_click), FIRST),
            ]

    def close(self) -> None:
        for interactor, tags in self._observed.items():
            for tag in tags:
                interactor.RemoveObserver(tag)
        self._observed = {}

    def click_along(self, interactor: Any) -> None:
        to_ras = straight_views.view(straight_views.LENGTHWISE).GetXYToRAS()
        self.on_along(-to_ras.MultiplyPoint([*interactor.GetEventPosition(), 0, 1])[0])

    def click_in_3d(self, interactor: Any) -> None:
        """By where things are drawn, so that no surface in front of them takes the click."""
        case = SceneCase.now()
        if not (case.result and case.result.centrelines and case.frame):
            return
        frame, line = case.frame, case.result.centrelines.prediction

        def offsets(points_mm: Any) -> np.ndarray:
            """From the click, in pixels; and the depth."""
            renderer = interactor.GetRenderWindow().GetRenderers().GetFirstRenderer()
            return _on_screen(views.to_world(points_mm, frame), renderer) - (*interactor.GetEventPosition(), 0)

        if pinned := _label_under(nodes.find(pins.KEY), offsets):
            self.on_pin(pinned[0])
            return
        away = offsets(line.points_ras_mm) if line.points_ras_mm else np.full((1, 3), np.inf)
        pixels = np.linalg.norm(away[:, :2], axis=1)
        if pixels.min() > NEAR_PIXELS / 2 and (named := _label_under(nodes.find(names.KEY), offsets)):
            self.on_name(*named)
        elif (near := np.flatnonzero(pixels <= NEAR_PIXELS + _radii_in_pixels(line, offsets))).size:
            node = int(near[pixels[near].argmin()])
            name = line.branch[node] if line.branch else None
            self.on_tree(line.points_ras_mm[node], None if name == "other" else name)

    def _press(self, interactor: Any, event: str) -> None:
        self._pressed_at = None if nodes.is_placing() else interactor.GetEventPosition()

    def _release(self, on_click: Callable[[Any], None], interactor: Any, event: str) -> None:
        pressed_at, self._pressed_at = self._pressed_at, None
        if pressed_at and np.abs(np.subtract(pressed_at, interactor.GetEventPosition())).max() <= CLICK_PIXELS:
            on_click(interactor)


def _on_screen(world_mm: np.ndarray, renderer: Any) -> np.ndarray:
    matrix = renderer.GetActiveCamera().GetCompositeProjectionTransformMatrix(renderer.GetTiledAspectRatio(), -1, 1)
    seen = np.column_stack([world_mm, np.ones(len(world_mm))]) @ slicer.util.arrayFromVTKMatrix(matrix).T
    seen = np.where(seen[:, 3:] > 0, seen[:, :3] / seen[:, 3:], np.inf)  # not what lies behind the camera
    return (seen + 1) / 2 * (*renderer.GetSize(), 1)


def _radii_in_pixels(line: Any, offsets: Callable[[Any], np.ndarray]) -> np.ndarray:
    points, radii_mm = np.reshape(line.points_ras_mm, (-1, 3)), np.array(line.radius_mm)[:, None]
    moved = [offsets(points + radii_mm * axis)[:, :2] - offsets(points)[:, :2] for axis in np.eye(3)]
    return np.nan_to_num(np.linalg.norm(moved, axis=2).max(axis=0))


def _label_under(node: Any, offsets: Callable[[Any], np.ndarray]) -> tuple[Position, str] | None:
    """A label starts at its point, and runs to the right."""
    if not (node and node.GetDisplayVisibility()):
        return None
    points = slicer.util.arrayFromMarkupsControlPoints(node)
    for number, (left, up, _) in sorted(enumerate(offsets(points)), key=lambda each: abs(each[1][1] + LETTER_PIXELS)):
        label = node.GetNthControlPointLabel(number)
        if -NEAR_PIXELS <= -left <= LETTER_PIXELS * len(label) and -NEAR_PIXELS <= -up <= 2 * LETTER_PIXELS:
            return tuple(points[number].tolist()), label.strip()
    return None

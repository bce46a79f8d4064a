"""Keeps the straightened view in step with the result, and the ordinary slices with its cross-section."""

from collections.abc import Callable
from typing import Any

import numpy as np
import vtk

from CoronaryTopologyLib.report.findings import Finding
from CoronaryTopologyLib.settings import Artery, Position

from .overlays import preview, straightened
from .scene import nodes, straight_views, views
from .scene.case import SceneCase
from .scene.straight_vessel import StraightVessel

CHOICE, SPIN = "straightened", "spin"
FIRST_LOOK_MM = 5.0


class Straightening:
    """The scene holds which vessel is wanted, and its picture follows."""

    def __init__(self) -> None:
        self.vessel: StraightVessel | None = None
        self.on_moved: Callable[[float], None] = lambda along_mm: None
        self._drawn: tuple[object, list] | None = None
        self._opening = False
        self._cursor_mm: float | None = None
        self._observed: tuple[Any, int] | None = None

    @property
    def cursor_mm(self) -> float:
        return self._cursor_mm or 0.0

    def open_finding(self, finding: Finding) -> None:
        """A gap at a fork belongs to the branch that it cuts off."""
        onward = finding.ends_ras_mm[1] if finding.kind == "breaks" and finding.ends_ras_mm else None
        name = finding.place.segment if finding.place else None
        self._open(onward or finding.position_ras_mm, name, finding.focus_ras_mm)

    def open_artery(self, artery: Artery) -> None:
        self._open(None, "LAD" if artery == "LM" else artery, None)
        self.move_to(FIRST_LOOK_MM, close_up=True)

    def open_at(self, position: Position, name: str | None) -> None:
        self._open(position, name, position)
        self.move_to(self.cursor_mm, close_up=True)

    def move_to(self, along_mm: float, *, close_up: bool = False) -> None:
        """The cursor, the cross-section and the ordinary slices."""
        if not (self.vessel and (frame := SceneCase.now().frame)):
            return
        with views.drawing_once():
            self._cursor_mm = along_mm = float(np.clip(along_mm, 0, self.vessel.length_mm))
            straight_views.cut_at(along_mm)
            if close_up:
                views.zoom_slices(views.SLICE_CLOSE_UP_MM)
            views.jump_slices(views.to_world([self.vessel.position(along_mm)], frame)[0])
            self._mark()

    def in_patient(self, world_mm: np.ndarray) -> Position | None:
        """The vessel's centre at a point that was clicked in its own two views; None for any other point."""
        return self.vessel.position(-world_mm[0]) if self.vessel and straight_views.holds(world_mm) else None

    def spin(self, degrees: float) -> None:
        SceneCase.now().choices.set_value(SPIN, degrees)
        if self.vessel:
            with views.drawing_once():
                straightened.spin(self.vessel, degrees)

    def follow(self, case: SceneCase) -> None:
        if self._opening:
            return
        choice = case.choices.value(CHOICE)
        if choice and case.stored and case.stored.result.centrelines:
            cta = case.cta and case.cta.node.GetID()
            basis = hash(case.stored.json), cta, preview.version()
            is_whole = len(nodes.find_all(straightened.CT, straightened.MASK)) == 2
            # Inputs that cannot be evaluated cannot be drawn either.
            if ((basis, choice) != self._drawn or not is_whole) and "inputs" not in case.changes:
                same_basis = is_whole and self._drawn is not None and self._drawn[0] == basis
                self._drawn = basis, choice
                self._draw(case, choice, self.vessel if same_basis else None)
        else:
            self.close()
        if self.vessel and nodes.find(straightened.MASK):
            # Segment Editor puts its own volume in every view.
            straight_views.show(nodes.find(straightened.CT), nodes.find(straightened.MASK))
        elif not self.vessel and "inputs" not in case.changes:
            if choice:
                case.choices.set_value(CHOICE, None)
            straightened.remove()
            straight_views.close_layout()

    def close(self) -> None:
        self.vessel = self._drawn = self._cursor_mm = None
        if self._observed:
            self._observed[0].RemoveObserver(self._observed[1])
            self._observed = None

    def _open(self, through: Position | None, name: str | None, look_at: Position | None) -> None:
        self._opening = True
        try:
            straight_views.open_layout()  # first, as Slicer's own observers stumble over views that are in no layout
        finally:
            self._opening = False
        case = SceneCase.now()
        case.choices.set_value(CHOICE, [through, name])
        self.follow(case)
        if self.vessel:
            self._cursor_mm = self.vessel.frames.distance_of(look_at) if look_at else 0.0
            straight_views.look_at(self._cursor_mm, self.vessel.length_mm)
            self._mark()

    @views.drawing_once()
    def _draw(self, case: SceneCase, choice: list, shown: StraightVessel | None) -> None:
        """If the choice leads to the vessel that is `shown` already, nothing changes."""
        assert case.result is not None
        assert case.frame is not None
        self.vessel = StraightVessel.through(case.result, *choice)
        if not self.vessel or (shown and np.array_equal(shown.course.points_ras_mm, self.vessel.course.points_ras_mm)):
            return
        straightened.draw(self.vessel, case.cta, case.inputs["prediction"], case.frame)
        straightened.spin(self.vessel, case.choices.value(SPIN, 0))
        if not self._observed:
            across, self._cursor_mm = straight_views.view(straight_views.ACROSS), straight_views.distance_mm()
            self._observed = across, across.AddObserver(vtk.vtkCommand.ModifiedEvent, self._on_scroll)
        self._mark()

    def _on_scroll(self, *_: object) -> None:
        if self.vessel and not np.isclose(self.cursor_mm, straight_views.distance_mm()):
            self.move_to(straight_views.distance_mm())

    def _mark(self) -> None:
        assert self.vessel is not None
        straightened.mark(self.vessel, self.cursor_mm)
        self.on_moved(self.cursor_mm)

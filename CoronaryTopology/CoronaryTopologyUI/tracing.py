"""Tracing arteries on the CTA by clicks: an ostium and a tip, and then the tip of each further branch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import qt

from CoronaryTopologyLib.settings import Position
from CoronaryTopologyLib.volumes.provenance import Provenance

from . import history, install, mending
from .child import mending as tasks
from .logic import Logic, check_still_there
from .overlays import preview, two_points
from .overlays.markers import style_points
from .scene import nodes, provenance, volumes
from .scene.case import SceneCase
from .scene.sources import Source

KEY = "tracing"
NEXT_CLICK = (
    "Click an ostium, where the artery leaves the aorta.",
    "Click the artery's tip.",
    "Click the tip of a branch, or press Trace for the next ostium.",
)


class Tracing:
    """Clicks wait their turn, so the user need not wait for the worker."""

    def __init__(self, logic: Logic, in_patient: Callable[[np.ndarray], Position | None]) -> None:
        self._logic, self._in_patient = logic, in_patient
        self.on_click: Callable[[], None] = lambda: None
        self._waiting: list[tasks.Ends] = []
        self._taken = 0
        self._traced_from: Position | None = None

    @property
    def prompt(self) -> str:
        return NEXT_CLICK[min(self._taken, 2)] if nodes.find(KEY) else ""

    def start(self) -> None:
        self._logic.require(install.SCORING)
        self._take_clicks()
        case = SceneCase.now()
        frame = case.frame or case.cta
        assert frame is not None
        node, self._taken = nodes.obtain(KEY, "vtkMRMLMarkupsFiducialNode", "Points to trace", self._style), 0
        node.RemoveAllControlPoints()
        node.SetAndObserveTransformNodeID(frame.node.GetTransformNodeID())
        nodes.place_in(node, many=True)

    def stop(self) -> None:
        if nodes.find(KEY):
            self._take_clicks()
            nodes.stop_placing()
            nodes.remove(KEY)

    def forget(self) -> None:
        self.stop()
        self._waiting = []

    def follow(self, case: SceneCase) -> None:
        if not case.cta:
            self.forget()
        self._take_clicks()
        if nodes.find(KEY) and not nodes.is_placing(nodes.find(KEY)):  # a right click ends it
            nodes.remove(KEY)
        if not self._waiting or self._logic.work.busy:
            return
        with self._logic.work.reporting_errors():
            if "prediction" not in case.inputs:
                self._trace(self._waiting.pop(0), self._begin_a_mask)
            elif case.stored:
                self._trace(self._waiting.pop(0), self._add)
            else:  # its result holds the steps of Undo
                waiting, self._waiting = self._waiting, []
                self._logic.evaluate(partial(self._put_back, waiting))

    def _put_back(self, waiting: list[tasks.Ends]) -> None:
        self._waiting[:0] = waiting

    def _take_clicks(self) -> None:
        clicks = two_points.placed(node, self._in_patient) if (node := nodes.find(KEY)) else []
        self._waiting += [(clicks[0], tip) for tip in clicks[max(self._taken, 1) :]]
        self._taken = len(clicks)

    def _trace(self, ends: tasks.Ends, then: Callable[[Source, tasks.Proposed], None]) -> None:
        case = SceneCase.now()
        cta, frame, prediction = case.cta, case.frame or case.cta, case.inputs.get("prediction")
        assert cta is not None
        assert frame is not None

        # Once its artery is there, a branch runs from its tip to wherever it meets the mask.
        points = list(ends[1:] if prediction and ends[0] == self._traced_from else ends)

        def apply(proposed: tasks.Proposed) -> None:
            check_still_there([cta, frame, *filter(None, [prediction])])
            self._traced_from = ends[0]
            then(frame, proposed)

        self._logic.send_cta(cta, frame)
        self._logic.work.start(
            "Tracing", partial(tasks.trace, points, prediction.packed(frame) if prediction else None), apply
        )

    def _add(self, frame: Source, proposed: tasks.Proposed) -> None:
        def show() -> str:
            if stored := SceneCase.now().stored:
                self._logic.display.show_whole_tree(stored, in_slices=False)
            return " ".join(proposed.sentences)

        self._logic.with_editable_prediction(partial(mending.carry_out, proposed, self._logic, show))

    def _begin_a_mask(self, frame: Source, proposed: tasks.Proposed) -> None:
        mask = volumes.add_mask(proposed.added.shown, "prediction")
        mask.node.SetAndObserveTransformNodeID(frame.node.GetTransformNodeID())
        provenance.add(mask.node, [mask.part], Provenance(tuple(proposed.guessed_ras_mm)))
        self._logic.choose("prediction", mask)

        def record() -> str:
            added = mending.by_segment(proposed.added, mask, frame)
            history.record_edit(SceneCase.now(), proposed.title, added, {}, proposed.guessed_ras_mm)
            return " ".join(proposed.sentences)

        self._logic.evaluate(record)

    def _style(self, node: Any) -> None:
        style_points(node, preview.COLOUR, 1.2, labelled=False)
        for each in (node, node.GetDisplayNode()):
            each.SetSaveWithScene(False)
        # The view is still handling the click.
        node.AddObserver(node.PointPositionDefinedEvent, lambda *_: qt.QTimer.singleShot(0, self.on_click))

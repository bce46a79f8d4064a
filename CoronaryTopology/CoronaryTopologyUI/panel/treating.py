"""Answering the chosen finding: mend, fit, stent, resize or dismiss it. Each control has one place."""

from functools import partial
from typing import Any

import qt

from CoronaryTopologyLib.report.findings import Finding
from CoronaryTopologyLib.settings import STRETCH_DIAMETER_MM, STRETCH_LENGTH_MM

from .. import settling
from ..child import mending as tasks
from ..logic import Logic
from ..mending import Mending
from ..overlays import two_points
from ..overlays.calipers import Calipers, Span
from ..scene.case import SceneCase
from ..straightening import Straightening
from . import controls
from .controls import Act, Action
from .findings import FindingsList

REASONS = ("Motion artefact", "Blooming of calcium", "Noise or streak", "A vein", "The mask is right")
HOW_TO_PLACE = "Click the vessel where the mask ends, and then where the path should lead, in any view."
TYPING_MS = 500


class TreatingRows:
    def __init__(self, logic: Logic, act: Act, findings: FindingsList, straightening: Straightening) -> None:
        self._logic, self._findings, self._straightening = logic, findings, straightening
        self.mending, self.calipers = Mending(logic), Calipers()
        self.calipers.on_dragged = act(self._resize)
        straightening.on_moved = self.calipers.follow_cursor
        self.mend = Action("Mend", act(self._mend), "Previews a join across this gap.")
        self.fit = Action("Fit to the CT", act(self._fit), "Previews the mask redrawn at the CT's lumen here.")
        self.stent = Action("Stent", act(self._stent), "Opens this lesion, for FFR only: no voxel changes.")
        self.apply = Action("Apply", act(self.mending.apply), "Changes these voxels of the prediction.")
        self.dismiss = Action("Dismiss", act(self._dismiss), "It is not real. The decision and every export say so.")
        self.take_back = Action("Remove", act(self._take_back), "Takes back what you settled here.")
        self.discard = Action("Discard", act(self._discard))
        self.reason = qt.QComboBox()
        self.reason.editable = True
        self.reason.addItems(list(REASONS))
        self.reason.lineEdit().placeholderText = "Reason to dismiss"
        self.reason.currentIndex = -1
        self._typed = qt.QTimer()
        self._typed.setSingleShot(True)
        self._typed.connect("timeout()", act(self._resize_as_typed))
        self.length = self._size_box("Length ", STRETCH_LENGTH_MM, 1, 1)
        self.diameter = self._size_box("Diameter ", STRETCH_DIAMETER_MM, 2, 0.25)
        self._first, self._last = (
            (self.mend, self.fit, self.stent, self.apply),
            (self.dismiss, self.take_back, self.discard),
        )
        first, last = (controls.row(*(each.button for each in slot)) for slot in (self._first, self._last))
        self.widget = controls.stack(
            controls.row(first, self.reason, last, shares=(3, 4, 3)),
            controls.row(self.length, self.diameter, shares=(1, 1)),
        )

    @property
    def proposal(self) -> str:
        if two_points.is_placing():
            return HOW_TO_PLACE
        return " ".join(self.mending.proposed.sentences) if self.mending.proposed else ""

    def refresh(self, case: SceneCase) -> None:
        chosen, vessel = self._findings.chosen, self._straightening.vessel
        is_free = not (self._logic.work.busy or case.changes)
        (first, can_first), (last, can_last) = self._offered(case, chosen)
        for slot, shown, enabled in ((self._first, first, can_first), (self._last, last, can_last)):
            for action in sorted(slot, key=lambda each: each is shown):  # two at once would widen the row
                action.button.visible = action is shown
            shown.button.enabled = enabled and (is_free or shown is self.discard)
        self.take_back.button.text = "Restore" if chosen and chosen.kind == "dismissed" else "Remove"
        self.reason.enabled = last is self.dismiss and can_last
        span = settling.span_of(chosen, vessel) if chosen and vessel and not self.proposal else None
        self.calipers.show(span, self._straightening.cursor_mm, locked=not is_free)
        self._show_sizes(chosen if span else None, is_free)

    def close(self) -> None:
        self._typed.stop()

    def _offered(self, case: SceneCase, chosen: Finding | None) -> tuple[tuple[Action, bool], tuple[Action, bool]]:
        """For each of the two places, its button and whether that applies."""
        if self.proposal:
            proposed = self.mending.proposed
            return (self.apply, bool(proposed and proposed.changes_voxels)), (self.discard, True)
        if chosen is None:
            return (self.mend, False), (self.dismiss, False)
        if chosen.kind in settling.OWN_LESIONS:
            assert case.result is not None
            first = (
                self.stent,
                case.result.flow.model == "physiological" and not settling.is_stented(chosen, case.result),
            )
        elif chosen.kind == "stents":
            first = self.stent, False
        elif chosen.kind in ("mismatches", "fusions"):
            first = self.fit, case.cta is not None
        else:
            first = self.mend, chosen.kind == "breaks" and chosen.ends_ras_mm is not None
        return first, (self.take_back, True) if settling.is_the_readers(chosen) else (
            self.dismiss,
            settling.can_dismiss(chosen),
        )

    def _size_box(self, title: str, limits_mm: tuple[float, float], decimals: int, step_mm: float) -> Any:
        """Its lowest value stands for none."""
        box = qt.QDoubleSpinBox()
        box.prefix, box.suffix, box.specialValueText, box.keyboardTracking = title, " mm", title, False
        box.decimals, box.singleStep, box.maximum = decimals, step_mm, limits_mm[1]
        box.toolTip = "Of this lesion or stent. You can also drag its pink handles in the Along and Across views."
        box.connect("valueChanged(double)", lambda: self._typed.start(TYPING_MS))
        return box

    def _show_sizes(self, chosen: Finding | None, is_free: bool) -> None:
        sizes = chosen and settling.sizes_mm(chosen)
        self.diameter.singleStep = 0.25 if chosen and chosen.kind == "stents" else 0.1
        for box, value in zip((self.length, self.diameter), sizes or (0, 0), strict=True):
            box.enabled, box.readOnly = bool(sizes), not is_free
            if is_free and not (sizes and self._typed.active) and box.value != value:
                box.blockSignals(True)
                box.value = value
                box.blockSignals(False)
        if not sizes:
            self._typed.stop()

    def _chosen(self) -> Finding:
        assert self._findings.chosen is not None
        return self._findings.chosen

    def _mend(self) -> None:
        ends = self._chosen().ends_ras_mm
        assert ends is not None
        self.mending.propose("Mending", partial(tasks.mend_gap, ends))

    def _fit(self) -> None:
        self.mending.propose("Fitting to the CT", partial(tasks.fit, self._chosen().position_ras_mm))

    def _discard(self) -> None:
        two_points.stop_placing()
        self.mending.discard()

    def _stent(self) -> None:
        settling.stent(lesion := self._chosen())
        self._findings.expect(("stents",), lesion.position_ras_mm)
        self._logic.evaluate()

    def _dismiss(self) -> None:
        settling.dismiss(finding := self._chosen(), self.reason.currentText)
        self.reason.setEditText("")
        self._findings.expect(("dismissed",), finding.position_ras_mm)
        self._logic.evaluate()

    def _take_back(self) -> None:
        settling.take_back(self._chosen())
        self._logic.evaluate()

    def _resize_as_typed(self) -> None:
        """It grows or shrinks about its middle."""
        chosen, vessel = self._findings.chosen, self._straightening.vessel
        if chosen and vessel and (span := settling.span_of(chosen, vessel)):
            end_mm = (span.start_mm + span.end_mm + self.length.value) / 2
            self._resize(Span(end_mm - self.length.value, end_mm, self.diameter.value))

    def _resize(self, span: Span) -> None:
        chosen, vessel = self._chosen(), self._straightening.vessel
        assert vessel is not None
        settling.resize(chosen, vessel, span)
        alike = ("stents",) if chosen.kind == "stents" else settling.OWN_LESIONS
        middle = vessel.position((span.start_mm + span.end_mm) / 2)
        self._findings.expect(alike, middle, (span.end_mm - span.start_mm) / 2 + 1)
        self._logic.evaluate()

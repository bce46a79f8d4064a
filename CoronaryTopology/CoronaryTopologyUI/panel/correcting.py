"""Correcting the whole mask, the ostia and the names."""

from collections.abc import Callable
from functools import partial

from .. import settling
from ..child import mending as tasks
from ..logic import Logic
from ..mending import Mending
from ..overlays import handles, two_points
from ..scene import corrections, editor, nodes
from ..scene.case import SceneCase
from ..straightening import Straightening
from . import controls
from .controls import Act, Action, Choice
from .findings import FindingsList

HOW = "Drag an ostium to move it. Or choose a name, press Place, and click the vessel."
NAMES_TIP = "An artery's name holds for all that lies beyond the click; a branch's, for that branch."


class CorrectingPage:
    def __init__(
        self, logic: Logic, act: Act, mending: Mending, findings: FindingsList, straightening: Straightening
    ) -> None:
        self._logic, self._act, self._mending = logic, act, mending
        self._findings, self._straightening = findings, straightening
        self.show_findings: Callable[[], None] = lambda: None
        """What is proposed or marked here is answered there."""
        self.mend_all = Action("Mend every gap", act(self._mend_all), "Previews every join that can be made.")
        self.fit_all = Action("Fit the tree to the CT", act(self._fit_all), "Previews the mask at the CT's lumen.")
        self.join = Action("Join two points", act(self._place_two), "Previews the vessel between two clicks.")
        self.edit = Action(
            "Paint in Segment Editor",
            act(lambda: logic.with_editable_prediction(_open_editor)),
            "With Live on, the results follow each stroke.",
        )
        self.mark = Action("Mark a lesion at the cursor", act(self._mark), "One that was not found. Then size it.")
        self.unsettle = Action("Clear all", act(self._unsettle), "Takes back every stent, measurement and dismissal.")
        self.name = Choice(lambda label: None, NAMES_TIP)
        self.name.show({label: label for label in corrections.LABELS}, "LAD")
        self.place = Action("Place", act(self._place), NAMES_TIP)
        self.reset = Action("Clear all", act(self._reset), "Leaves every ostium and name to be found again.")
        self.widget = controls.column(
            controls.heading("The mask"),
            controls.row(self.mend_all.button, self.fit_all.button, shares=(1, 1)),
            controls.row(self.join.button, self.edit.button, shares=(1, 1)),
            controls.heading("Lesions, stents and dismissals"),
            controls.row(self.mark.button, self.unsettle.button, shares=(3, 1)),
            controls.heading("Ostia and names"),
            controls.label(HOW, controls.QUIET),
            controls.row(self.name.box, self.place.button, self.reset.button, shares=(2, 1, 1)),
            margin=0,
        )

    def refresh(self, case: SceneCase, running: str | None) -> None:
        assert case.result is not None
        waiting = running or ("up-to-date results" if case.changes else None)
        has_gaps = any(each.kind != "truncated" for each in case.result.breaks)
        self.mend_all.needs(waiting or (None if has_gaps else "a gap"))
        self.fit_all.needs(waiting or (None if case.cta else "a CTA"))
        self.join.needs(waiting)
        self.edit.needs(running)
        self.mark.needs(waiting or (None if self._straightening.vessel else "an open vessel"))
        self.unsettle.needs(running or (None if any(map(case.own, settling.SETTINGS)) else "one of them"))
        self.reset.needs(None if corrections.as_settings(case.frame) else "a correction")

    def _mend_all(self) -> None:
        self._mending.propose("Mending", tasks.mend_all)
        self.show_findings()

    def _fit_all(self) -> None:
        self._mending.propose("Fitting to the CT", partial(tasks.fit, None))
        self.show_findings()

    def _place_two(self) -> None:
        frame = SceneCase.now().frame
        assert frame is not None
        two_points.start_placing(frame, self._act(self._join))
        self.show_findings()

    def _join(self) -> None:
        if two_points.is_placing():
            first, second = two_points.placed(nodes.find(two_points.KEY), self._straightening.in_patient)
            two_points.stop_placing()
            self._mending.propose("Mending", partial(tasks.join_points, (first, second)))

    def _mark(self) -> None:
        vessel = self._straightening.vessel
        assert vessel is not None
        self._findings.expect(settling.OWN_LESIONS, settling.mark_lesion(vessel, self._straightening.cursor_mm))
        self._logic.evaluate()
        self.show_findings()

    def _unsettle(self) -> None:
        for name in settling.SETTINGS:
            SceneCase.now().set_own(name, [])
        self._logic.evaluate()

    def _place(self) -> None:
        self._logic.display.switch(corrections.KEY, True)
        self._logic.display.redraw(SceneCase.now())  # the user may have deleted the node
        handles.start_placing(self.name.value)

    def _reset(self) -> None:
        handles.clear()
        self._logic.display.redraw(SceneCase.now())


def _open_editor() -> None:
    case = SceneCase.now()
    editor.open_on(case.inputs["prediction"], case.choices.source("cta"))

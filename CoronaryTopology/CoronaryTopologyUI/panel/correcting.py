"""Correcting the ostia, the names and the mask."""

import qt

from ..logic import Logic
from ..overlays import handles
from ..scene import corrections, editor
from ..scene.case import SceneCase
from . import controls
from .controls import Act, Action, Choice

HOW = (
    "Drag an ostium in any view to move it. To set an ostium or a name, choose it here, press Place, and click the "
    "vessel. An artery's name holds for all that lies beyond the click; a branch's, for that branch."
)


class CorrectingTab:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self.name = Choice(lambda label: None)
        self.name.show({label: label for label in corrections.LABELS}, "LAD")
        self.place = Action("Place", act(self._place))
        self.reset = Action("Undo all corrections", act(self._reset))
        self.edit = Action(
            "Edit the prediction",
            act(lambda: logic.with_editable_prediction(_open_editor)),
            "Opens it in Segment Editor.",
        )
        self.widget = controls.column(
            controls.label(HOW),
            controls.row(self.name.box, self.place.button, stretch=(1, 1)),
            self.reset.button,
            qt.QLabel(),
            controls.label("Fill a gap or trim a false join by hand. With Live on, the results follow each stroke."),
            self.edit.button,
        )

    def refresh(self, case: SceneCase, running: str | None) -> None:
        self.reset.wait_for(None if corrections.as_settings(case.frame) else "a correction")
        self.edit.wait_for(running)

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

"""Correcting the ostia, the artery names and the mask."""

import qt
import slicer

from ..case import Case
from ..logic import Logic
from ..overlays import corrections
from . import controls
from .controls import Act, Action, Choice

HOW = (
    "Drag an ostium in any view to move it. To rename a branch and all that lies beyond it, or to set an ostium, "
    "choose it here, press Place, and click the vessel."
)


class CorrectingTab:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self.name = Choice(lambda label: None)
        self.name.show({label: label for label in corrections.LABELS}, "LAD")
        self.place = Action("Place", act(self._place))
        self.reset = Action("Undo all corrections", act(self._reset))
        self.edit = Action("Edit the prediction", act(_open_editor), "Opens it in Segment Editor.")
        self.widget = controls.column(
            controls.label(HOW),
            controls.row(self.name.box, self.place.button, stretch=(1, 1)),
            self.reset.button,
            qt.QLabel(),
            controls.label("Fill a gap or trim a false join by hand, then come back and update the results."),
            self.edit.button,
        )

    def refresh(self, case: Case) -> None:
        self.reset.wait_for(None if corrections.as_settings(case.choices.frame) else "a correction")
        self.edit.wait_for(None if case.masks["prediction"].is_segmentation else "a segment, not a volume")

    def _place(self) -> None:
        self._logic.display.switch(corrections.KEY, True)
        self._logic.display.redraw(Case.now())  # the user may have deleted the node
        corrections.start_placing(self.name.value)

    def _reset(self) -> None:
        corrections.clear()
        self._logic.display.redraw(Case.now())


def _open_editor() -> None:
    case = Case.now()
    prediction, cta = case.masks["prediction"], case.choices.source("cta")
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.mrmlScene.GetSingletonNode("SegmentEditor", "vtkMRMLSegmentEditorNode")
    editor.SetAndObserveSegmentationNode(prediction.node)
    if cta:
        editor.SetAndObserveSourceVolumeNode(cta.node)
    if prediction.part:
        editor.SetSelectedSegmentID(prediction.part)
    # By default, paint erases the other segments of the node, which are other models' runs or the reference.
    editor.SetOverwriteMode(editor.OverwriteNone)

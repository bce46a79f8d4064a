"""Choosing the masks, and evaluating."""

from functools import partial
from typing import Any

import qt

from CoronaryTopologyLib.volumes.formats import FORMATS
from CoronaryTopologyLib.volumes.reading import read_mask

from ..case import Case
from ..logic import Logic
from ..scene.sources import Source
from . import controls
from .controls import Act, Action, Choice

MASK_TYPES = ["vtkMRMLSegmentationNode", "vtkMRMLLabelMapVolumeNode", "vtkMRMLScalarVolumeNode"]
ROLES = {
    "prediction": ("Choose a segmentation", "The tree to check: a segmentation, a label map or a probability map."),
    "reference": ("None: find gaps and FFR only", "The true tree. With it, junctions are judged and scores given."),
    "myocardium": ("None", "The left ventricle's wall. With it, each artery gets its territory and its mass."),
}


class MaskRow:
    def __init__(self, role: str, logic: Logic, act: Act) -> None:
        self._role, self._logic = role, logic
        self.node = controls.node_selector(MASK_TYPES, *ROLES[role], act(self._choose_node))
        self.part = Choice(act(self._choose_part), "The segment or label to use.")
        self.open = Action("Open…", act(self._open), "Read a mask from a file, with the command line's checks.")
        self.widget = controls.row(self.node, self.part.box, self.open.button, stretch=(1, 1, 0))

    def refresh(self, source: Source | None) -> None:
        controls.select(self.node, source and source.node)
        parts = source.parts() if source else {}
        self.part.show({"": "All, merged", **parts}, source and source.part)
        self.part.box.visible = len(parts) > 1

    def _choose_node(self, node: Any) -> None:
        before = Case.now().masks.get(self._role)
        if not (before and before.node is node):
            source = node and Source(node)
            segments = list(source.parts()) if source and source.is_segmentation else []
            self._logic.choose(self._role, Source(node, segments[0]) if len(segments) == 1 else source)

    def _choose_part(self, part: str) -> None:
        self._logic.choose(self._role, Source(self.node.currentNode(), part))

    def _open(self) -> None:
        kinds = f"Masks ({' '.join(f'*{ending}' for ending in FORMATS)});;All files (*)"
        if path := qt.QFileDialog.getOpenFileName(self.widget, f"Open the {self._role}", "", kinds):
            self._logic.open_files({self._role: partial(read_mask, path)})


class InputSection:
    def __init__(self, logic: Logic, act: Act) -> None:
        self.rows = {role: MaskRow(role, logic, act) for role in ROLES}
        self.evaluate = Action("Evaluate", act(logic.evaluate), "Finds breaks and lesions, computes FFR, and scores.")
        self.evaluate.button.styleSheet = "font-weight: bold;"
        self.evaluate.button.minimumHeight = 32
        self.widget, form = controls.section("Evaluate a segmentation")
        for role, row in self.rows.items():
            form.addRow(f"{role.capitalize()}:", row.widget)
        form.addRow(self.evaluate.button)

    def refresh(self, case: Case, running: str | None) -> None:
        for role, row in self.rows.items():
            row.refresh(case.masks.get(role))
        missing = None
        if "prediction" not in case.masks:
            missing = "a prediction"
        elif "reference" not in case.masks and case.changed_settings.get("flow_model") == "calibrated":
            missing = "a reference to calibrate on"
        self.evaluate.wait_for(running or missing, "Update the results" if case.changes else None)

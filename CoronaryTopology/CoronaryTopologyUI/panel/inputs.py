"""Choosing the CTA and the masks."""

from functools import partial
from typing import Any

import qt

from CoronaryTopologyLib.volumes.formats import FORMATS, MASKS_ONLY
from CoronaryTopologyLib.volumes.reading import read_mask, read_myocardium

from ..logic import Logic
from ..scene.case import SceneCase
from ..scene.sources import Source
from . import controls
from .controls import Act, Action, Choice

MASK_TYPES = ["vtkMRMLSegmentationNode", "vtkMRMLLabelMapVolumeNode", "vtkMRMLScalarVolumeNode"]
ROLES = {
    "prediction": (
        "None: Trace or Segment the CTA",
        "The tree to check: a segmentation, a label map or a probability map.",
    ),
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
        before = SceneCase.now().inputs.get(self._role)
        self._logic.choose(self._role, before if before and before.node is node else node and Source.whole(node))

    def _choose_part(self, part: str) -> None:
        self._logic.choose(self._role, Source(self.node.currentNode(), part))

    def _open(self) -> None:
        kinds = f"Masks ({' '.join(f'*{ending}' for ending in (*FORMATS, *MASKS_ONLY, '.npz'))});;All files (*)"
        if path := qt.QFileDialog.getOpenFileName(self.widget, f"Open the {self._role}", "", kinds):
            read = read_myocardium if self._role == "myocardium" else read_mask
            self._logic.open_files({self._role: partial(read, path)})


class InputSection:
    def __init__(self, logic: Logic, act: Act) -> None:
        self.phantom = Action("Load the phantom example", act(logic.load_phantom), "A synthetic CTA with its masks.")
        self.cta = controls.node_selector(
            ["vtkMRMLScalarVolumeNode"],
            "None",
            "A CT angiogram in Hounsfield units. The mask is checked against it, and arteries can be traced on it.",
            act(lambda node: logic.choose("cta", node and Source(node))),
        )
        self.rows = {role: MaskRow(role, logic, act) for role in ROLES}
        self.widget, form = controls.section("Inputs")
        form.addRow(self.phantom.button)
        form.addRow("CTA:", self.cta)
        for role, row in self.rows.items():
            form.addRow(f"{role.capitalize()}:", row.widget)

    def refresh(self, case: SceneCase, running: str | None) -> None:
        self.phantom.wait_for(running)
        cta = case.choices.source("cta")
        controls.select(self.cta, cta and cta.node)
        for role, row in self.rows.items():
            row.refresh(case.inputs.get(role))

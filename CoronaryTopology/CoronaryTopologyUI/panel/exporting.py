"""The buttons that export."""

from functools import partial
from pathlib import Path

import qt

from CoronaryTopologyLib.export.mesh_files import surface_files
from CoronaryTopologyLib.report.export import result_files
from CoronaryTopologyLib.volumes.formats import SURFACES

from .. import install
from ..child import export_tasks
from ..logic import Logic
from ..scene.case import SceneCase
from . import controls
from .controls import Act, Action


class ExportRow:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self.report = Action("Export…", act(self._report), "Writes result.json, report.html and the overlays.")
        self.dicom = Action("As DICOM…", act(self._dicom), "The prediction as a SEG, and the findings as a report.")
        self.surface = Action("Surface…", act(self._surface), "The lumen for CFD, with its outlets' conditions.")
        self.widget = controls.row(self.report.button, self.dicom.button, self.surface.button, stretch=(1, 1, 1))

    def refresh(self, missing: str | None) -> None:
        self.report.wait_for(missing)
        self.dicom.button.visible = self.surface.button.visible = not missing  # which leaves room for the reason

    def _report(self) -> None:
        if folder := self._ask_for_folder("Export to this folder"):
            self._logic.export(export_tasks.report, result_files(folder))

    def _dicom(self) -> None:
        cta = SceneCase.now().cta
        series = cta.dicom_paths if cta else []
        if not series and (chosen := self._ask_for_folder("The folder of the CTA's DICOM series")):
            series = [chosen]
        if series and (folder := self._ask_for_folder("Export the SEG and the report to this folder")):
            self._logic.require(install.DICOM)
            self._logic.export(partial(export_tasks.dicom, series), export_tasks.dicom_files(folder))

    def _surface(self) -> None:
        kinds = f"Surfaces ({' '.join(f'*{ending}' for ending in SURFACES)})"
        if name := qt.QFileDialog.getSaveFileName(self.widget, "Export the surface", "lumen.stl", kinds):
            self._logic.export(partial(export_tasks.surface, Path(name).name), surface_files(Path(name)))

    def _ask_for_folder(self, title: str) -> Path | None:
        folder = qt.QFileDialog.getExistingDirectory(self.widget, title, "")
        return Path(folder) if folder else None

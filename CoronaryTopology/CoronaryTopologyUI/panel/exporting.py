"""The buttons that export."""

from functools import partial
from pathlib import Path

import qt

from CoronaryTopologyLib.export.mesh_files import surface_files
from CoronaryTopologyLib.report.export import result_files
from CoronaryTopologyLib.volumes.formats import SURFACES, volume_ending

from .. import hand_over, install
from ..child import export_tasks
from ..logic import Logic
from ..scene.case import SceneCase
from ..straightening import Straightening
from . import controls
from .controls import Act, Action

MASK_ENDINGS = (".nii.gz", ".seg.nrrd", ".nrrd", ".mha")


class ExportPage:
    def __init__(self, logic: Logic, act: Act, straightening: Straightening) -> None:
        self._logic, self._straightening = logic, straightening
        self.report = Action("Report…", act(self._report), "Writes result.json, report.html and the overlays.")
        self.dicom = Action("DICOM…", act(self._dicom), "The prediction as a SEG, and the findings as a report.")
        self.mask = Action("Mask…", act(self._mask), "The prediction as it is now, with your edits.")
        self.surface = Action("Surface…", act(self._surface), "The lumen for CFD, with its outlets' conditions.")
        self.curve = Action("The open vessel as a markups curve", act(self._curve), "From its ostium to its tip.")
        self.widget = controls.column(
            controls.heading("To files"),
            controls.row(self.report.button, self.dicom.button, shares=(1, 1)),
            controls.row(self.mask.button, self.surface.button, shares=(1, 1)),
            controls.heading("To other modules"),
            self.curve.button,
            margin=0,
        )

    def refresh(self, case: SceneCase, running: str | None) -> None:
        for action in (self.report, self.dicom, self.surface):
            action.needs(running or ("up-to-date results" if case.changes else None))
        self.mask.needs(running)
        self.curve.needs(None if self._straightening.vessel else "an open vessel")

    def _curve(self) -> None:
        vessel, frame = self._straightening.vessel, SceneCase.now().frame
        if vessel and frame:
            self._logic.work.report(f"Added the curve {hand_over.add_curve(vessel, frame).GetName()}.")

    def _mask(self) -> None:
        kinds = f"Masks ({' '.join(f'*{ending}' for ending in MASK_ENDINGS)})"
        if name := qt.QFileDialog.getSaveFileName(self.widget, "Save the mask", "arteries.nii.gz", kinds):
            self._logic.save_mask(Path(name if volume_ending(Path(name)) else name + MASK_ENDINGS[0]))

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

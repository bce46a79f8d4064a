"""Draws the pictures of docs/slicer.md from phantoms: python -m Testing.slicer_module.pictures [FOLDER]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import slicer
from PIL import Image, ImageQt
from PySide6.QtTest import QTest

from CoronaryTopologyLib.phantom.heart import Stenosis, make_phantom
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.shared_data import ROOT
from Testing.slicer_module.harness import application, scene
from Testing.slicer_module.harness.user import User
from Testing.slicer_module.harness.views import SliceView, ThreeDView

SLICE_SIDE = 280
BACKGROUND = (0.1, 0.11, 0.13)
SLICES = {"Red": "Axial", "Green": "Coronal", "Yellow": "Sagittal"}


class Window:
    """The panel beside a 3D view over three slice views, as in Slicer's conventional layout."""

    def __init__(self, home):
        self.desktop = application.start(home)
        self.three_d = ThreeDView((3 * SLICE_SIDE, 660))
        self.slices = [SliceView(name, each, (SLICE_SIDE, SLICE_SIDE)) for name, each in SLICES.items()]
        self.user = User(application.load_module())

    def save(self, path):
        self.user.pause()
        view = self.three_d.node
        view.SetBackgroundColor(BACKGROUND)
        view.SetBackgroundColor2(BACKGROUND)
        view.SetBoxVisible(False)
        view.SetAxisLabelsVisible(False)
        views = np.vstack([self.three_d.pixels(), np.hstack([view.pixels() for view in self.slices])])
        self.user.window.resize(480, len(views))
        QTest.qWait(50)
        panel = np.asarray(ImageQt.fromqpixmap(self.user.window.grab()).convert("RGB"))
        Image.fromarray(np.hstack([panel, views])).save(path, optimize=True)
        problems = self.desktop.problems()
        assert not problems, problems


def draw_cut(window, folder):
    user = window.user
    user.press(user.panel.phantom)
    user.evaluate()
    user.panel.segmenting.widget.collapsed = True
    camera = slicer.util.getNodesByClass("vtkMRMLCameraNode")[0].GetCamera()
    whole_tree = camera.GetPosition(), camera.GetFocalPoint()
    user.click_finding(0)
    camera.SetPosition(whole_tree[0])
    camera.SetFocalPoint(whole_tree[1])
    window.save(folder / "slicer-cut.png")


def draw_narrowed(window, folder, scratch):
    user, phantom = window.user, make_phantom(2026, stenoses=[Stenosis("LAD", 0.7, at=0.15)])
    write_image(phantom.cta, scratch / "cta.nii")
    write_mask(phantom.mask, scratch / "Narrowed phantom.nii")
    slicer.mrmlScene.Clear()
    cta = scene.load_volume(scratch / "cta.nii", "Narrowed phantom CTA")
    cta.GetDisplayNode().AutoWindowLevelOff()
    cta.GetDisplayNode().SetWindowLevel(900, 250)
    user.choose(user.panel.segmenting.cta, cta.GetName())
    user.press_and_pick(user.panel.inputs.rows["prediction"].open, scratch / "Narrowed phantom.nii")
    user.evaluate()
    user.click_finding(0)
    window.save(folder / "slicer-narrowed.png")


def main(folder=ROOT / "docs" / "images"):
    Path(folder).mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        window = Window(Path(scratch))
        draw_cut(window, Path(folder))
        draw_narrowed(window, Path(folder), Path(scratch))
        window.user.leave()


if __name__ == "__main__":
    main(*sys.argv[1:])

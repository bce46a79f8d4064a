"""One Slicer scene for the whole process, as in the application. Run these tests apart from the others."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import slicer

from CoronaryTopologyLib.phantom.heart import Stenosis, make_phantom
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.slicer_module.harness import application
from Testing.slicer_module.harness.user import User
from Testing.slicer_module.harness.views import standard_views


@pytest.fixture(scope="session")
def desktop(tmp_path_factory):
    started = application.start(tmp_path_factory.mktemp("slicer"))
    started.views = standard_views((200, 200))
    started.module = application.load_module()
    yield started
    from CoronaryTopologyUI.worker import Worker

    Worker.stop_shared()


@pytest.fixture(autouse=True)
def _clean_scene(desktop):
    """An error or a warning that VTK logs, an exception in a slot, or a file left behind fails the test."""
    yield
    slicer.mrmlScene.Clear()
    slicer.app.userSettings().clear()
    assert desktop.problems() == []
    assert list(desktop.temporary_folder.iterdir()) == []


@pytest.fixture
def user(desktop):
    acting = User(desktop.module)
    yield acting
    acting.leave()


@pytest.fixture
def live_user(desktop):
    acting = User(desktop.module, live=True)
    yield acting
    acting.leave()


@pytest.fixture(scope="session")
def heart(tmp_path_factory):
    """A coarse phantom as files: its reference, the same with the RCA cut or narrowed, its myocardium and its CTA."""
    folder, spacing_mm = tmp_path_factory.mktemp("heart"), (0.7, 0.7, 0.8)
    phantom = make_phantom(7, spacing_mm=spacing_mm)
    narrowed = make_phantom(7, spacing_mm=spacing_mm, stenoses=[Stenosis("RCA", 0.6, at=0.33)])
    mask, (site,) = phantom.mask, narrowed.stenoses_ras_mm
    cut = replace(mask, voxels=mask.voxels[np.linalg.norm(mask.grid.to_ras(mask.voxels.indices) - site, axis=1) > 3])
    masks = {"reference": mask, "cut": cut, "narrowed": narrowed.mask, "myocardium": phantom.myocardium}
    files = {name: folder / f"{name}.nii.gz" for name in masks} | {"cta": folder / "cta.nii"}
    for name, each in masks.items():
        write_mask(each, files[name])
    write_image(phantom.cta, files["cta"])
    return SimpleNamespace(phantom=phantom, masks=masks, site=np.array(site), **files)


@pytest.fixture(scope="session")
def command_line(tmp_path_factory):
    """Runs `coronary-topology evaluate`, and returns the folder that it wrote and the result in it."""
    from typer.testing import CliRunner

    from CoronaryTopologyLib.cli.main import app

    def evaluate(*arguments):
        out = tmp_path_factory.mktemp("evaluate")
        outcome = CliRunner().invoke(app, ["evaluate", *map(str, arguments), "--out", str(out)])
        assert outcome.exit_code == 0, outcome.output
        return out, json.loads((out / "result.json").read_text(encoding="utf-8"))

    return evaluate

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote, urlparse

import numpy as np
import pytest
import slicer

from Testing.shared_data import ROOT
from Testing.slicer_module.harness import scene
from Testing.slicer_module.harness.pythonqt import unwrap, wrap
from Testing.slicer_module.harness.widgets import qSlicerScriptedLoadableModule

SLICERS_OWN = {"numpy": "2.0.2", "scipy": "1.13.1", "SimpleITK": "2.5.2", "vtk": "9.5.2"}


@pytest.fixture
def pip(monkeypatch):
    """A downloaded Slicer's Python, with a pip that records what it is asked."""
    from CoronaryTopologyUI import install

    python = SimpleNamespace(installed=dict(SLICERS_OWN), calls=[], questions=[], agree=True, works=True)

    def run(tool, requirements):
        pins = Path(unquote(urlparse(os.environ["PIP_CONSTRAINT"].split()[-1]).path)).read_text().split()
        python.calls.append((tool, [each.split(">=")[0] for each in requirements], pins))
        if not python.works:
            raise subprocess.CalledProcessError(1, "pip")
        python.installed |= dict(each.split(">=") for each in requirements)

    def pip_ensure(requirements, *, prompt_install, prompt_restart, skip_in_testing, show_progress):
        run("pip_ensure", requirements)

    class PyTorchUtilsLogic:
        def installTorch(self, torchVersionRequirement):
            run("PyTorchUtils", [f"torch{torchVersionRequirement}"])

    def confirm(text, title):
        python.questions.append(text)
        return python.agree

    monkeypatch.setattr(install, "_installed_version", python.installed.get)
    monkeypatch.setattr(slicer.util, "confirmOkCancelDisplay", confirm)
    monkeypatch.setattr(slicer.util, "pip_install", lambda requirements: run("pip_install", requirements))
    monkeypatch.setitem(sys.modules, "slicer.packaging", SimpleNamespace(pip_ensure=pip_ensure))
    monkeypatch.setitem(sys.modules, "PyTorchUtils", SimpleNamespace(PyTorchUtilsLogic=PyTorchUtilsLogic))
    yield python
    slicer.app.minorVersion = 12


def test_the_module_loads_and_shows_a_saved_result_with_no_pip_package(user, heart, tmp_path):
    user.evaluate(prediction=scene.load_label_map(heart.cut, "cut"))
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "case.mrb"))
    script = """
import pathlib, sys
sys.modules.update(dict.fromkeys(
    "filelock isal nibabel jinja2 matplotlib joblib rich typer torch monai safetensors pandas".split()
))
import slicer
from Testing.slicer_module.harness import application, user
desktop = application.start(pathlib.Path(sys.argv[1]))
acting = user.User(application.load_module())
import CoronaryTopologyUI.batch.command
slicer.mrmlScene.ReadFromMRB(sys.argv[1] + "/case.mrb")
acting.pause()
acting.click_finding(0)
acting.press(acting.results.details.plot)
print(acting.findings[0], desktop.problems())
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.strip() == f"{user.findings[0]} []", done.stderr


def test_disabled_buttons_say_what_they_wait_for(user, heart):
    segment, evaluate = user.panel.segmenting.segment.button, user.panel.evaluating.evaluate.button
    assert (segment.enabled, segment.text) == (False, "Segment (waiting for a CTA)")
    assert (evaluate.enabled, evaluate.toolTip) == (False, "Waiting for a prediction.")
    user.choose_masks(prediction=scene.load_label_map(heart.cut, "cut"))
    assert (evaluate.enabled, evaluate.text) == (True, "Evaluate")
    user.choose(user.panel.advanced.choices["flow_model"].box, "calibrated")
    assert (evaluate.enabled, evaluate.toolTip) == (False, "Waiting for a reference to calibrate on.")


@pytest.mark.parametrize(("minor_version", "tool"), [(12, "pip_ensure"), (10, "pip_install")])
def test_first_evaluation_asks_then_installs_without_torch_and_pins_slicers_own(user, heart, pip, minor_version, tool):
    slicer.app.minorVersion = minor_version
    user.choose_masks(prediction=scene.load_label_map(heart.cut, "cut"))
    assert pip.questions == []
    user.evaluate()
    pins = [f"{name}=={version}" for name, version in SLICERS_OWN.items()]
    assert pip.calls == [(tool, ["filelock", "isal", "jinja2", "matplotlib", "nibabel"], pins)]
    user.press(user.panel.evaluating.evaluate, wait=False)
    assert len(pip.questions) == len(pip.calls) == 1
    assert "constraints.txt" not in os.environ["PIP_CONSTRAINT"]


@pytest.mark.parametrize(("agree", "message"), [(False, "Nothing was installed"), (True, "Check the network")])
def test_a_declined_or_failed_install_is_explained(user, heart, pip, agree, message):
    pip.agree, pip.works = agree, False
    user.press_and_pick(user.panel.inputs.rows["prediction"].open, heart.cut)
    assert message in user.status
    assert len(pip.calls) == agree
    assert user.panel.phantom.button.enabled


def test_torch_comes_from_the_pytorch_extension_at_the_first_segmentation(user, heart, pip, monkeypatch):
    user.choose(user.panel.inputs.cta, scene.load_volume(heart.cta, "CTA").GetName())
    user.press(user.panel.segmenting.segment)
    assert "needs the PyTorch extension" in user.status
    assert pip.calls == []
    monkeypatch.setattr(slicer.modules, "pytorchutils", object(), raising=False)
    monkeypatch.setattr(slicer.util, "mainWindow", lambda: wrap(user.window))  # so a progress dialog is shown
    user.press(user.panel.segmenting.segment, wait=False)
    (first_tool, first, first_pins), (_, second, second_pins) = pip.calls
    assert (first_tool, first) == ("PyTorchUtils", ["torch"])
    assert "numpy==2.0.2" in first_pins
    assert "monai" in second
    assert {"numpy==2.0.2", "torch==2.6"} <= set(second_pins)


def test_on_a_mac_segmenting_offers_the_command_line_and_installs_nothing(user, heart, pip, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    pip.installed["torch"] = "2.2.2"
    user.choose(user.panel.inputs.cta, scene.load_volume(heart.cta, "CTA").GetName())
    assert "coronary-topology segment" in user.panel.segmenting.warning.text
    user.press(user.panel.segmenting.segment)
    assert user.status == user.panel.segmenting.warning.text
    assert pip.questions == pip.calls == []


def test_the_question_says_what_may_change(user, heart, pip, monkeypatch):
    monkeypatch.setattr(slicer.modules, "pytorchutils", object(), raising=False)
    pip.installed["torch"], pip.agree = "2.4.1", False
    user.choose(user.panel.inputs.cta, scene.load_volume(heart.cta, "CTA").GetName())
    user.press(user.panel.segmenting.segment)
    assert all(words in pip.questions[0] for words in ("replaces torch 2.4.1", "pip among them, may be upgraded"))


def test_the_module_installs_the_versions_that_the_package_declares():
    from CoronaryTopologyUI import install

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(install.SCORING) <= set(project["dependencies"])
    assert set(install.SEGMENTING) == set(project["optional-dependencies"]["segment"])
    assert {*install.DICOM, "python-gdcm>=3.0.24"} == set(project["optional-dependencies"]["dicom"])
    assert set(install.NNUNET) < set(project["optional-dependencies"]["nnunet"])
    assert set(install.SVZEROD) == set(project["optional-dependencies"]["svzerod"])


def test_sample_data_lists_the_phantom_and_loads_it_ready_to_evaluate(desktop, user, monkeypatch):
    parent = wrap(qSlicerScriptedLoadableModule())
    desktop.module.CoronaryTopology(parent)
    assert not parent.icon.pixmap(32, 32).isNull()
    assert "not a medical device" in parent.helpText
    unwrap(slicer.app).startupCompleted.emit()
    ((name, load, thumbnail),) = desktop.samples
    assert (name, Path(thumbnail).is_file()) == ("Coronary phantom", True)
    monkeypatch.setattr(slicer.util, "getModuleWidget", {"CoronaryTopology": user.module_widget}.get)
    load(object())
    user.wait()
    assert user.panel.inputs.cta.currentNode() is scene.named("Phantom CTA")
    assert user.panel.inputs.rows["reference"].node.currentNode() is scene.named("Phantom reference")
    assert user.panel.evaluating.evaluate.button.enabled
    assert not user.sees(user.panel.segmenting.warning)
    lumen = slicer.util.arrayFromSegmentBinaryLabelmap(
        scene.named("Phantom reference"),
        *scene.named("Phantom reference").GetSegmentation().GetSegmentIDs(),
        scene.named("Phantom CTA"),
    )
    assert np.median(slicer.util.arrayFromVolume(scene.named("Phantom CTA"))[lumen > 0]) > 200  # HU of contrast

"""What only the desktop application has, stood in for around the real scene."""

import importlib.util
import logging
import os
import sys
import unittest
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import slicer
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from Testing.shared_data import ROOT

from . import core, pythonqt, widgets
from .pythonqt import wrap

MODULE_FILE = ROOT / "CoronaryTopology" / "CoronaryTopology.py"
NEVER_INSTALLED = (
    "joblib",
    "rich",
    "typer",
    "skimage",
    "sklearn",
    "lightning",
    "tensorboard",
    "huggingface_hub",
)


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        pass


class ScriptedLoadableModuleTest(unittest.TestCase):
    def delayDisplay(self, message):
        pass


@dataclass
class Desktop:
    """What the module asked of the application."""

    log: core.VtkLog
    temporary_folder: Path
    samples: list = field(default_factory=list)
    selected_modules: list = field(default_factory=lambda: ["CoronaryTopology"])

    def problems(self):
        """VTK's errors and warnings, and the exceptions in slots, since the last call."""
        found = self.log.take() + pythonqt.slot_errors
        pythonqt.slot_errors.clear()
        return found


def start(home):
    """Once in a process. Files go under `home`."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")  # needs no display
    qt_application = QApplication([])
    sys.excepthook = _record_exception
    logging.getLogger("CoronaryTopology").addFilter(
        lambda record: pythonqt.slot_errors.append(repr(record.exc_info)) or 1
    )
    desktop = Desktop(core.VtkLog(), home / "temporary files")
    desktop.temporary_folder.mkdir()
    settings = QSettings(str(home / "Slicer.ini"), QSettings.IniFormat)
    slicer.app = wrap(widgets.qSlicerApplication(qt_application, core.start_scene(home), settings))
    slicer.app.temporaryPath = desktop.temporary_folder
    slicer.qMRMLNodeComboBox = wrap(widgets.qMRMLNodeComboBox)

    for name, value in vars(slicer.util).items():  # the wheel copies these to the top level; the application does not
        if callable(value) and getattr(slicer, name, None) is value:
            delattr(slicer, name)
    slicer.util.mainWindow = lambda: None
    selector = widgets.qSlicerModuleSelectorToolBar()
    selector.moduleSelected.connect(desktop.selected_modules.append)
    slicer.util.selectModule = selector.moduleSelected.emit
    slicer.util.selectedModule = lambda: desktop.selected_modules[-1]
    slicer.util.moduleSelector = lambda: wrap(selector)

    class SampleDataLogic:
        @staticmethod
        def registerCustomSampleDataSource(
            *, category, sampleName, uris, fileNames, customDownloader, thumbnailFileName
        ):
            desktop.samples.append((sampleName, customDownloader, thumbnailFileName))

    sys.modules["qt"] = pythonqt.qt_module()
    add_module("ctk", ctkCollapsibleButton=wrap(widgets.ctkCollapsibleButton))
    add_module("SampleData", SampleDataLogic=SampleDataLogic)
    bases = (ScriptedLoadableModule, ScriptedLoadableModuleWidget, ScriptedLoadableModuleTest)
    add_module("slicer.ScriptedLoadableModule", **{each.__name__: each for each in bases})
    _add_launcher(home / "bin")
    return desktop


def _record_exception(*error):
    """VTK's observers send theirs here, and carry on."""
    pythonqt.slot_errors.append(repr(error))
    sys.__excepthook__(*error)


def add_module(name, **members):
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(members)


def load_module(file=MODULE_FILE):
    """As Slicer loads a scripted module: by its path."""
    spec = importlib.util.spec_from_file_location(file.stem, file)
    module = sys.modules[file.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _add_launcher(folder):
    """Like the real PythonSlicer, it stays alive as the interpreter's parent, and lacks most of our packages."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({NEVER_INSTALLED}))\n")
    launcher = folder / "PythonSlicer"
    launcher.write_text(f'#!/bin/sh\nPYTHONPATH="{folder}" "{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"

"""What Slicer runs. It does not exit after a script, even on an exception, so every way out ends in a code."""

import json
import os
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

import qt
import slicer

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
# Some workflows read a mask here, and nibabel would load any python-gdcm, beside which Slicer crashes on exit.
sys.modules["gdcm"] = None


def run_and_exit():
    code = 1
    try:
        from Testing.desktop.session import run

        run(SimpleNamespace(**json.loads(os.environ["CORONARY_DESKTOP"])))
        code = 0
    except Exception:  # noqa: BLE001
        traceback.print_exc()
    slicer.mrmlScene.Clear()  # or Slicer would ask whether to save it
    slicer.util.exit(code)


qt.QTimer.singleShot(0, run_and_exit)

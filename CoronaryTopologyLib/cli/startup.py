"""Loading the library for a command that is over in seconds, and would spend half of them on imports."""

import gc
import sys
from importlib import import_module


def load_evaluation() -> None:
    if "nibabel" in sys.modules or "pydicom" in sys.modules:
        return  # the process is another program's
    gc.disable()
    # nibabel loads pydicom if it is installed, for a header extension that we never read.
    sys.modules["pydicom"] = None  # type: ignore[assignment]
    try:
        import_module("nibabel")
        import_module("..evaluation.case", __package__)
    finally:
        del sys.modules["pydicom"]
        gc.freeze()  # modules are never garbage, and each full collection would walk them all
        gc.enable()

"""Slicer --no-splash --no-main-window --python-script CoronaryTopology/Scripts/batch.py -- --help

Slicer reads this file in the system's encoding, so it must stay ASCII.
"""

import sys
import traceback
from pathlib import Path

import slicer

UNEXPECTED_ERROR = 3


def run() -> int:
    """Slicer does not exit after a script, even on an exception, so every way out ends in a code."""
    try:
        # An installed extension has the library in the module's folder; a checkout has it one folder up.
        module = Path(__file__).resolve().parents[1]
        sys.path[:0] = [str(module), str(module if (module / "CoronaryTopologyLib").is_dir() else module.parent)]
        from CoronaryTopologyUI.batch.command import main

        arguments = sys.argv[1:]
        return main(arguments[1:] if arguments[:1] == ["--"] else arguments)
    except SystemExit as stop:  # from argparse
        return int(stop.code or 0)
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
        return UNEXPECTED_ERROR


if __name__ == "__main__":
    slicer.util.exit(run())

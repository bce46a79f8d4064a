"""Runs the batch script as Slicer's --python-script does."""

import csv
import sys
from unittest.mock import patch

import slicer

from Testing.shared_data import ROOT

SCRIPT = ROOT / "CoronaryTopology" / "Scripts" / "batch.py"


def run_batch(*arguments):
    """Returns the code that the script asks Slicer to exit with."""
    codes = []
    with (
        patch.object(slicer.util, "exit", codes.append),
        patch.object(sys, "argv", [str(SCRIPT), *map(str, arguments)]),
        patch.object(sys, "path", list(sys.path)),
    ):
        exec(SCRIPT.read_text(encoding="ascii"), {"__name__": "__main__", "__file__": str(SCRIPT)})
    (code,) = codes
    return code


def read_cases(folder):
    with (folder / "cases.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["case"]: row for row in csv.DictReader(file)}

"""The real test data, which is not part of the repository. Tests that read it take the `data` fixture."""

import json
import os
from functools import cache
from pathlib import Path

from CoronaryTopologyLib import read_mask

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("CORONARY_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()


def imagecas_path(case, edit=None):
    return DATA / "imagecas" / (f"edits/{case}.{edit}.nii.gz" if edit else f"{case}.label.nii.gz")


@cache
def imagecas(case, edit=None):
    return read_mask(imagecas_path(case, edit))


def imagecas_expected(case):
    return json.loads((DATA / "imagecas" / f"{case}.expected.json").read_text())

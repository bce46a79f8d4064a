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


THICK_HEARTS = ("imagecas-1", "imagecas-2")
THIN_HEARTS = ("atlas", "imagecasx-814", "imagecasx-905", "vmr-0066-left", "vmr-0066-left-flared", "hubmap-female")


@cache
def real_heart(name):
    """One of THICK_HEARTS or THIN_HEARTS, and its expected ostia."""
    if name in THICK_HEARTS:
        expected = imagecas_expected(name[-1])
        right = expected.get("true_right_ostium_ras_mm", expected["ostia_ras_mm"]["right"])
        return imagecas(int(name[-1])), expected["ostia_ras_mm"] | {"right": right}
    folder = DATA / ("atlas" if name == "atlas" else f"hearts/{name}")
    return read_mask(folder / "arteries.nii.gz"), json.loads((folder / "expected.json").read_text())["ostia_ras_mm"]


@cache
def anatomy_fault(name):
    return read_mask(DATA / "faults" / "anatomy" / f"{name}.nii.gz")

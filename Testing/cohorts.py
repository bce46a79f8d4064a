"""Small cohorts of phantoms on disk, and the command that scores them."""

import csv
import sys
from functools import cache

from typer.testing import CliRunner

from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.phantom.heart import Stenosis, make_phantom
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cuts import erase_ball

COMMAND = [sys.executable, "-c", "from CoronaryTopologyLib.cli.main import app; app()", "cohort"]


@cache
def phantom(seed):
    return make_phantom(seed, spacing_mm=0.8)


@cache
def narrowed_lad(stenosis):
    """Fine enough for a throat to be read."""
    return make_phantom(0, spacing_mm=0.5, stenoses=[Stenosis("LAD", stenosis, 0.16)])


def cut_rca(seed):
    rca = phantom(seed).vessels[3].points_ras_mm
    return erase_ball(phantom(seed).mask, rca[len(rca) // 3], 3.5)


def write_cohort(folder, cases, losses=()):
    """Each case's prediction has a cut RCA. With `losses`, the layout is a study's."""
    for seed, case in enumerate(cases):
        write_mask(phantom(seed).mask, folder / "references" / f"{case}.nii.gz")
        for run in [f"small/{loss}/seed-0" for loss in losses] or ["."]:
            write_mask(cut_rca(seed), folder / "predictions" / run / f"{case}.nii.gz")
    return folder / "predictions", folder / "references"


def invoke_cohort(*arguments):
    return CliRunner().invoke(app, ["cohort", *map(str, arguments)], catch_exceptions=False)


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))

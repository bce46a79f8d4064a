"""What a CTA costs, in whole processes: python -m Testing.benchmarks.cta [CHECKOUT]

With another release's checkout, `evaluate --cta --no-report` is timed against that release's too.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from CoronaryTopologyLib import read_cta
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.benchmarks.processes import compile_library, whole_process
from Testing.benchmarks.scans import SHAPE
from Testing.cases import point_on
from Testing.cuts import erase_ball
from Testing.shared_data import DATA

COMMAND = "-m", "CoronaryTopologyLib"


def write_case(cta, mask):
    """A gap in each artery. The scan is mirrored out to its size, since a flat margin would be quick to read."""
    heart = make_phantom(2026, spacing_mm=(0.35, 0.35, 0.5))
    grid, cut = Grid(SHAPE, heart.mask.grid.affine), heart.mask
    padding = [(0, side) for side in np.subtract(SHAPE, cut.grid.shape)]
    write_image(Image(grid, np.pad(heart.cta.values.astype(np.int16), padding, mode="reflect")), cta)
    for artery in ("LAD", "LCx", "RCA"):
        cut = erase_ball(cut, point_on(heart, artery, 0.4), 3)
    write_mask(replace(cut, stored=grid), mask)


def evaluating(mask, out, *options):
    return *COMMAND, "evaluate", mask, "--out", out, *options


def against(checkout, title, mask, out, *options):
    """In turns, so that a busy spell falls on both."""
    turns = [
        [
            whole_process(*evaluating(mask, out / side, "--no-report", *options), repeats=1, checkout=folder)[0]
            for side, folder in (("ours", None), ("theirs", checkout))
        ]
        for _ in range(3)
    ]
    ours_s, theirs_s = np.min(turns, axis=0)
    print(f"{title}: {ours_s:.2f} s, {ours_s / theirs_s:.2f} times the other checkout's {theirs_s:.2f} s (target 1.5)")


def costs(cta, mask, out):
    plain_s, plain_mb = whole_process(*evaluating(mask, out / "plain", "--no-report"))
    cta_s, cta_mb = whole_process(*evaluating(mask, out / "cta", "--no-report", "--cta", cta))
    added_mb, copy_mb = cta_mb - plain_mb, read_cta(cta).values.nbytes / 1e6
    print(f"--cta adds {cta_s - plain_s:.2f} s to {plain_s:.2f} s")
    print(f"--cta adds {added_mb:.0f} MB, {added_mb / copy_mb:.2f} times its {copy_mb:.0f} MB of voxels")
    repair_s, _ = whole_process(*COMMAND, "repair", mask, "--cta", cta, "--out", out / "mended.nii.gz")
    print(f"repair takes {repair_s:.2f} s, {repair_s / cta_s:.2f} times evaluate --cta's {cta_s:.2f} s (target 2)")


def main(checkout=None):
    for folder in (None, checkout):
        compile_library(folder)
    with TemporaryDirectory() as scratch:
        out, real = Path(scratch), DATA / "mesenteric"
        cta, mask = out / "cta.nii.gz", out / "mask.nii.gz"
        write_case(cta, mask)
        if checkout:
            against(checkout, "A phantom on 512×512×275", mask, out / "phantom", "--cta", cta)
        if checkout and real.is_dir():
            root = ",".join(map(str, json.loads((real / "expected.json").read_text())["root_ras_mm"]))
            options = "--cta", real / "ct.nii.gz", f"--right-ostium={root}"
            against(checkout, "The mesenteric CT", real / "arteries.nii.gz", out / "real", *options)
        costs(cta, mask, out)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What a 512×512×275 CTA adds to `evaluate`, and `repair` beside that: python -m Testing.benchmarks.cta"""

import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from CoronaryTopologyLib import evaluate, read_cta, read_mask
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.benchmarks.processes import whole_process
from Testing.benchmarks.scans import SHAPE
from Testing.cases import point_on
from Testing.cuts import erase_ball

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


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def seconds_to_read_and_use(cta, mask):
    """In one process: two whole ones differ by more, in what their first touch of the CTA's memory costs."""
    read_s, image, cut = min(seconds(lambda: read_cta(cta)) for _ in range(3)), read_cta(cta), read_mask(mask)
    plain_s = min(seconds(lambda: evaluate(cut)) for _ in range(3))
    return read_s, seconds(lambda: evaluate(cut, cta=image)) - plain_s


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        cta, mask, mended = (Path(scratch, f"{name}.nii.gz") for name in ("cta", "mask", "mended"))
        write_case(cta, mask)
        (read_s, use_s), copy_mb = seconds_to_read_and_use(cta, mask), read_cta(cta).values.nbytes / 1e6
        command = *COMMAND, "evaluate", mask, "--out", scratch, "--no-report"
        (_, plain_mb), (cta_s, cta_mb) = whole_process(*command), whole_process(*command, "--cta", cta)
        repair_s, _ = whole_process(*COMMAND, "repair", mask, "--cta", cta, "--out", mended)
    added_s, added_mb = read_s + use_s, cta_mb - plain_mb
    print(f"--cta adds {added_s:.2f} s, {added_s / read_s:.2f} times the {read_s:.2f} s of reading it (target 1.5)")
    print(f"--cta adds {added_mb:.0f} MB, {added_mb / copy_mb:.2f} times its {copy_mb:.0f} MB of voxels")
    print(f"repair takes {repair_s:.2f} s, {repair_s / cta_s:.2f} times evaluate --cta's {cta_s:.2f} s (target 2)")

"""The command at and past the limits of size, under a cap on memory and time: python -m Testing.benchmarks.limits"""

import gzip
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np

from CoronaryTopologyLib.phantom.heart import make_phantom

MEMORY_CAP, TIME_CAP_S = 2 * 10**9, 120
PHOTON_COUNTING = (1024, 1024, 1000)
SPACING_MM = (0.2, 0.2, 0.15)


def write_planes(path, shape, planes):
    header = nibabel.Nifti1Image(np.zeros((2, 2, 2), np.uint8), np.diag([-SPACING_MM[0], *SPACING_MM[1:], 1])).header
    header.set_data_shape(shape)
    header.set_data_offset(352)
    with gzip.open(path, "wb", 1) as file:
        file.write(header.binaryblock + bytes(4))
        for plane in planes:
            file.write(plane.astype(np.uint8).tobytes("F"))
    return path


def phantom_planes():
    indices = make_phantom(0, spacing_mm=SPACING_MM).mask.voxels.indices
    for height in range(PHOTON_COUNTING[2]):
        plane = np.zeros(PHOTON_COUNTING[:2], np.uint8)
        plane[tuple(indices[indices[:, 2] == height, :2].T)] = 1
        yield plane


def capped(title, mask, folder):
    command = [sys.executable, "-m", "CoronaryTopologyLib", "evaluate", mask, "--reference", mask, "--out", folder]
    start = time.perf_counter()
    done = subprocess.run(
        [*command, "--no-report"],
        capture_output=True,
        encoding="utf-8",
        timeout=TIME_CAP_S,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    )
    said = (done.stderr or done.stdout).splitlines()[0].replace(str(folder), "")
    print(f"{title}: exit {done.returncode} after {time.perf_counter() - start:.1f} s\n  {said}", flush=True)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    side, count = PHOTON_COUNTING[:2], PHOTON_COUNTING[2]
    inputs = {
        "a phantom on 1024×1024×1000": (PHOTON_COUNTING, phantom_planes()),
        "that grid, all foreground": (PHOTON_COUNTING, (np.ones(side, bool) for _ in range(count))),
        "that grid, 0.5% noise": (PHOTON_COUNTING, (random.random(side, np.float32) < 0.005 for _ in range(count))),
        "50% noise in 100×100×100": ((100, 100, 100), random.random((100, 100, 100)) < 0.5),
        "a block of 199³": (
            (200, 200, 200),
            (np.pad(np.ones((199, 199), bool), (0, 1)) & (k < 199) for k in range(200)),
        ),
        "a header that claims 30000³": ((30000,) * 3, ()),
    }
    with TemporaryDirectory() as scratch:
        for title, (shape, planes) in inputs.items():
            capped(title, write_planes(Path(scratch, "mask.nii.gz"), shape, planes), scratch)

"""The cohort command as a whole process: two workers against one, and ten times the cases against its memory.

Run it on an idle machine. It links the ImageCAS test pairs under many names, or phantoms if they are absent.
"""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cohorts import COMMAND
from Testing.shared_data import DATA, imagecas_path

EDITS = ("eroded", "cut-junction", "cut-lad", "cut-rca", "narrowed-rca", "rough")
CASES = 10
PAPERS_PREDICTIONS = 9000


def real_pair():
    return imagecas_path(1), {edit: imagecas_path(1, edit) for edit in EDITS}


def phantom_pair(folder):
    mask = make_phantom(0, spacing_mm=0.3).mask
    write_mask(mask, folder / "reference.nii.gz")
    write_mask(replace(mask, voxels=mask.voxels - mask.voxels.border), folder / "eroded.nii.gz")
    return folder / "reference.nii.gz", dict.fromkeys(EDITS, folder / "eroded.nii.gz")


def link_study(folder, cases, reference, predictions):
    """Every case is the same, so that only their number changes the work."""
    targets = {"references": reference} | {f"predictions/net/{edit}/seed-0": path for edit, path in predictions.items()}
    for name, target in targets.items():
        (folder / name).mkdir(parents=True)
        for case in range(cases):
            (folder / name / f"{case}.nii.gz").symlink_to(target)
    return folder


def measure(study, jobs):
    """Seconds on the clock, and the peak memory of the largest process in MB."""
    command = [*COMMAND, study, "--out", study / f"out-{jobs}", "--jobs", str(jobs)]
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"}
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The cohort command exited with {os.waitstatus_to_exitcode(status)}.")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pair = real_pair() if DATA.is_dir() else phantom_pair(folder)
        few, many = (link_study(folder / str(cases), cases, *pair) for cases in (CASES // 10, CASES))
        _, few_mb = measure(few, jobs=1)
        one_s, many_mb = measure(many, jobs=1)
        two_s, two_mb = measure(many, jobs=2)
        if (many / "out-1/cases.csv").read_bytes() != (many / "out-2/cases.csv").read_bytes():
            raise SystemExit("One worker and two give different tables.")
    count = CASES * len(EDITS)
    print(f"{count} predictions of {CASES} cases, {'ImageCAS 1 and its edits' if DATA.is_dir() else 'a phantom'}")
    for name, seconds, megabytes in (("One worker", one_s, many_mb), ("Two workers", two_s, two_mb)):
        print(
            f"{name}: {seconds:.1f} s and {megabytes:.0f} MB a process; {seconds / count:.2f} s a prediction, "
            f"so {seconds / count * PAPERS_PREDICTIONS / 60:.0f} min for {PAPERS_PREDICTIONS:,}"
        )
    print(f"Two workers are {one_s / two_s:.2f} times as fast as one.")
    print(f"Ten times the cases take {many_mb / few_mb:.2f} times the memory ({many_mb:.0f} MB against {few_mb:.0f}).")


if __name__ == "__main__":
    main()

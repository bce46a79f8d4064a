"""How well a registry ranks its faulty masks, and its memory: `python -m Testing.benchmarks.registry [FIRST_SEED]`."""

import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.phantom.heart import Stenosis, make_phantom
from CoronaryTopologyLib.settings import ARTERIES
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.cohorts import COMMAND, csv_rows
from Testing.cuts import erase_ball

QUOTAS = {"decisive": 20, "harmless": 20, "right": 60}
"""A fault is decisive if the mask alone then gives another decision than the true mask does."""
FAULTS = ("gap", "painted over", "pinched", "cut short", "too thick", "too thin")
SPACING_MM = 0.5
FIRST, WANTED, MOST_MEMORY = 30, 18, 1.2


def lesion(random, low, high):
    return Stenosis(str(random.choice(ARTERIES[1:])), random.uniform(low, high), random.uniform(0.12, 0.4))


def true_heart(seed, random, fault):
    """Half are healthy, and the others have a lesion of 30 to 80%."""
    diseased = fault == "painted over" or random.random() < 0.5
    stenoses = [lesion(random, 0.55 if fault == "painted over" else 0.3, 0.8)] if diseased else []
    return make_phantom(seed, spacing_mm=SPACING_MM, stenoses=stenoses), stenoses


def with_fault(heart, stenoses, fault, random):
    mask, number = heart.mask, random.integers(1, len(ARTERIES))
    artery = heart.vessels[number]
    match fault:
        case "gap":
            return erase_ball(mask, artery.points_ras_mm[artery.sample_at(random.uniform(0.15, 0.95))], 3)
        case "painted over":
            return make_phantom(heart.seed, spacing_mm=SPACING_MM).mask
        case "pinched":
            return make_phantom(heart.seed, spacing_mm=SPACING_MM, stenoses=[*stenoses, lesion(random, 0.5, 0.8)]).mask
        case "cut short":
            for point in artery.points_ras_mm[artery.sample_at(random.uniform(0.3, 0.9)) :: 8]:
                mask = erase_ball(mask, point, 3)
            return mask
        case "too thick":
            return replace(mask, voxels=mask.voxels.dilated(1))
        case "too thin":
            return replace(mask, voxels=mask.voxels - mask.voxels.border)


def draw(folder, first_seed):
    """Returns each case's group and fault. The cases are named by their seeds."""
    cases, found = {}, Counter()
    for seed in count(first_seed):
        if found == QUOTAS:
            return cases
        random = np.random.default_rng([seed, 27])
        wants_faults = found["decisive"] + found["harmless"] < QUOTAS["decisive"] + QUOTAS["harmless"]
        fault = FAULTS[seed % len(FAULTS)] if wants_faults else ""
        heart, stenoses = true_heart(seed, random, fault)
        mask, group = heart.mask, "right"
        if fault:
            mask = with_fault(heart, stenoses, fault, random)
            decisions = {evaluate(each).flow.prediction.decision for each in (mask, heart.mask)}
            group = "decisive" if len(decisions) > 1 else "harmless"
        if found[group] < QUOTAS[group]:
            found[group] += 1
            cases[str(seed)] = group, fault
            write_mask(mask, folder / f"masks/{seed}.nii.gz")
            write_image(
                replace(heart.cta, values=np.rint(heart.cta.values).astype(np.int16)), folder / f"ctas/{seed}.nii"
            )


def peak_mb(masks, ctas, out):
    command = [*COMMAND, masks, "--cta", ctas, "--no-report", "--out", out]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The cohort command exited with {os.waitstatus_to_exitcode(status)}.")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), usage.ru_utime + usage.ru_stime


def measure(folder, cases):
    """Whether both targets are met."""
    (folder / "tenth.csv").write_text("prediction\n" + "".join(f"masks/{case}.nii.gz\n" for case in list(cases)[::10]))
    few_mb, _ = peak_mb(folder / "tenth.csv", folder / "ctas", folder / "tenth")
    all_mb, seconds = peak_mb(folder / "masks", folder / "ctas", folder / "out")
    rows = sorted(csv_rows(folder / "out/cases.csv"), key=lambda row: int(row["review_rank"]))
    for row in rows:
        if int(row["review_rank"]) <= FIRST or cases[row["case"]][0] == "decisive":
            print(row["review_rank"], row["case"], *cases[row["case"]], row["decision"], row["review_reason"], sep="\t")
    first = Counter(cases[row["case"]][0] for row in rows[:FIRST])
    print(f"Among the first {FIRST}: {dict(first)}, of {QUOTAS}. The target is {WANTED} decisive.")
    print(f"Memory: {few_mb:.0f} MB for a tenth, {all_mb:.0f} MB for all, {all_mb / few_mb:.2f} times as much.")
    print(f"CPU time for a case: {seconds / len(rows):.1f} s.")
    return first["decisive"] >= WANTED and all_mb <= MOST_MEMORY * few_mb


def main(first_seed="7000"):
    with TemporaryDirectory() as scratch:
        return int(not measure(Path(scratch), draw(Path(scratch), int(first_seed))))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

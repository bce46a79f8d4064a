"""Tiny labelled scans, on which a run takes a second."""

import csv
import json
import subprocess
import sys

import nibabel
import numpy as np
from typer.testing import CliRunner

from CoronaryTopologyLib.phantom.chambers import capsule_depth_mm
from training import fit as fit_command
from training.recipe import Recipe

AFFINE = np.diag([-0.6, 0.6, 0.8, 1])
QUICK = {"backbone": "small", "loss": "baseline", "patch_size": 16, "patches_per_case": 4, "batch_size": 2}


def fork(seed):
    """A bright Y in noise, and its label."""
    rng = np.random.default_rng(seed)
    points = np.moveaxis(np.indices((44, 40, 30)), 0, -1) * [0.6, 0.6, 0.8]
    centre, *ends = np.array([[13, 12, 12], [12, 11, 2], [4, 6, 21], [22, 17, 20]]) + rng.uniform(-1, 1, (4, 3))
    label = np.max([capsule_depth_mm(points, centre, end, 1.6) for end in ends], axis=0) > 0
    return (label * 480 + rng.normal(-80, 25, label.shape)).astype(np.int16), label.astype(np.uint8)


def save(array, path, affine=AFFINE):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(array, affine), path)
    return path


def write_cases(folder, roles=("train", "train", "val", "test")):
    lines = ["case,image,label,split"]
    for seed, role in enumerate(roles):
        image, label = fork(seed)
        save(image, folder / f"{seed}.img.nii.gz")
        save(label, folder / f"{seed}.label.nii.gz")
        lines.append(f"c{seed},{seed}.img.nii.gz,{seed}.label.nii.gz,{role}")
    (folder / "cases.csv").write_text("\n".join(lines))
    return folder / "cases.csv"


def recipe_for(data, **options):
    return Recipe.of(**QUICK | {"data": str(data), "cache": data.parent / "cache"} | options)


def arguments(data, out, **options):
    options = QUICK | {"data": data, "out": out, "epochs": 1} | options
    return [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in options.items()]


def fit(data, out, *, exit_code=0, **options):
    result = CliRunner().invoke(fit_command.app, arguments(data, out, **options), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def run_module(name, *options, **process):
    result = subprocess.run(
        [sys.executable, "-m", name, *map(str, options)], capture_output=True, encoding="utf-8", **process
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def curves(out):
    rows = csv.DictReader((out / "curves.csv").read_text().splitlines())
    return [{name: float(value) for name, value in row.items() if value} for row in rows]


def stored(out, name):
    return json.loads((out / f"{name}.json").read_text())

"""nnU-Net's own commands on phantoms, beside ours. `pytest -s` shows the figures."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest

from CoronaryTopologyLib.phantom.heart import make_phantom
from Testing.segmentation.nnunets import DATASET, shrink, variables, write_dataset
from Testing.training.cases import save

pytestmark = pytest.mark.slow
SPACING_MM = 1.2
TRAINER = "nnUNetTrainer_5epochs"  # after one, the network finds no vessel, and empty masks agree by accident


def round_the_left_main(seed, spacing_mm=SPACING_MM):
    """A cube of 48 mm: the scan, and the label with the left main as a class of its own."""
    heart = make_phantom(seed, spacing_mm=spacing_mm)
    label, side = heart.mask.to_array().astype(np.uint8), round(48 / spacing_mm)
    label[tuple(heart.mask.voxels.indices[heart.artery_labels > 1].T)] = 2
    corner = np.clip(heart.mask.grid.to_index(heart.junctions_ras_mm[0]) - side / 2, 0, np.subtract(label.shape, side))
    box = tuple(slice(first, first + side) for first in corner.astype(int))
    return heart.cta.values[box].astype(np.int16), label[box]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("nnunet")


@pytest.fixture(scope="module")
def command(home):
    def run(line):
        """Its output, and the CPU seconds of all its processes."""
        program, *arguments = line.split()
        before, environment = sum(os.times()[2:4]), os.environ | variables(home) | {"OMP_NUM_THREADS": "1"}
        done = subprocess.run(
            [Path(sys.executable).with_name(program), *arguments],
            cwd=home,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout, sum(os.times()[2:4]) - before

    return run


@pytest.fixture(scope="module")
def model(home, command):
    write_dataset(
        home, [round_the_left_main(seed) for seed in range(5)], np.diag([-SPACING_MM, SPACING_MM, SPACING_MM, 1])
    )
    command("nnUNetv2_plan_and_preprocess -d 501 -c 3d_fullres -npfp 1 -np 1")
    shrink(home, [24, 24, 24])
    for fold in (0, 1):
        command(f"nnUNetv2_train 501 3d_fullres {fold} -tr {TRAINER} -device cpu")
    save(round_the_left_main(2026, 1.0)[0], home / "unseen" / "a_0000.nii.gz", np.diag([-1.0, 1, 1, 1]))
    return f"results/{DATASET}/{TRAINER}__nnUNetPlans__3d_fullres"


@pytest.mark.parametrize("folds", ["0", "01"])
def test_segment_gives_the_voxels_of_nnunetv2_predict(home, command, model, folds):
    options = f"-d 501 -c 3d_fullres -tr {TRAINER} -f {' '.join(folds)} -device cpu -npp 1 -nps 1"
    _, theirs_s = command(f"nnUNetv2_predict -i unseen -o theirs{folds} {options}")
    _, ours_s = command(
        f"coronary-topology segment unseen --checkpoint {model} --out ours{folds}" + " --fold 0" * (folds == "0")
    )
    ours, theirs = (np.asarray(nibabel.load(home / f"{who}{folds}" / "a.nii.gz").dataobj) for who in ("ours", "theirs"))
    vessel = (ours > 0) | (theirs > 0)
    print(
        f"\nFolds {folds}: {np.sum(ours != theirs)} of {vessel.sum()} voxels differ; {ours_s:.1f} s, {theirs_s:.1f} s"
    )
    assert vessel.sum() > 100
    assert np.mean(ours[vessel] == theirs[vessel]) >= 0.999


@pytest.mark.parametrize("loss", ["soft-bcs", "skeleton-recall"])
def test_the_fine_tune_as_the_manual_types_it(command, model, loss):
    output, _ = command(f"python -m training.nnunet {model} --loss {loss} --fold 0 --epochs 1 --steps 20")
    term = float(re.search(r"topology_term ([\d.]+)", output)[1])
    print(f"\n{loss}: {term}")
    assert 0 < term < 1

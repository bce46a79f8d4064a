"""Every command that writes, on tiny inputs in a folder that is named after a patient."""

import re
from dataclasses import dataclass
from importlib import import_module
from types import SimpleNamespace

import numpy as np
from typer.testing import CliRunner

from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.lumen.artery import GRID, mask_of, narrowed, rod, scan
from Testing.shared_data import ROOT
from Testing.training.cases import fork, save, write_cases
from Testing.volumes.dicom_files import ct_slices, saved

PATIENT = "Roe_Jane"
QUICK_FIT = "--backbone small --loss baseline --patch-size 16 --patches-per-case 2 --batch-size 2 --workers 0"
STUDY = """data = "forks/cases.csv"
backbones = ["small"]
losses = ["baseline"]
seeds = [0]
[training]
epochs = {}
patch_size = 16
patches_per_case = 2
workers = 0
"""


@dataclass(frozen=True)
class Command:
    line: str
    """IN and OUT stand for the folders, and N for 1, 2 or 3, whose outputs differ."""
    sets: tuple[str, ...]
    """The files that belong together: the main one, then patterns of the others."""
    edited: str
    """One that a user might change."""
    module: str = "CoronaryTopologyLib.cli.main"

    def run(self, inputs, out, number):
        values = {"IN": inputs, "OUT": out, "N": number}
        words = [re.sub("IN|OUT|N", lambda at: str(values[at[0]]), word) for word in self.line.split()]
        return CliRunner().invoke(import_module(self.module).app, words, catch_exceptions=False)


RESULT = "result.json report.html branches.nii.gz centreline.vtp junctions.mrk.json"
COHORT = (
    "cases.csv summary.html vessels.csv lesions.csv worklist.json cases/* table.* comparison.json",
    "results/a/result.json",
)
COMMANDS = {
    "demo": Command(
        "demo --out OUT",
        ("demo.png cta.* mended.* prediction.* reference.* myocardium.* result.json", RESULT),
        "reference.nii.gz",
    ),
    "run": Command(
        "run IN/scansN/a.nii.gz --checkpoint phantom --out OUT",
        ("network-mask.nii.gz", "mask.nii.gz mask.repair.json", RESULT),
        "mask.nii.gz",
    ),
    "evaluate": Command(
        "evaluate IN/masksN/a.nii.gz --reference IN/references/a.nii.gz --out OUT", (RESULT,), "branches.nii.gz"
    ),
    "repair": Command("repair IN/masksN/a.nii.gz --out OUT/a.mhd", ("a.mhd a.zraw a.repair.json",), "a.repair.json"),
    "trace": Command(
        "trace IN/ctas/a.nii.gz --point 0,0,-25 --point 0,0,N --out OUT/a.nii.gz",
        ("a.nii.gz a.repair.json",),
        "a.repair.json",
    ),
    "repair-folder": Command("repair IN/masksN --cta IN/ctas --out OUT", ("a.nii.gz a.repair.json",), "a.nii.gz"),
    "export": Command(
        f"export IN/masksN/a.nii.gz --cta IN/{PATIENT} --seg OUT/seg.dcm --sr OUT/sr.dcm --surface OUT/cfd/lumen.stl",
        ("seg.dcm sr.dcm cfd/*", "cfd/lumen.stl cfd/lumen.json"),
        "cfd/lumen.json",
    ),
    "segment": Command(
        "segment IN/scansN/a.nii.gz --checkpoint phantom --out OUT/a.nrrd --probability OUT/maps/a.nii",
        ("a.nrrd maps/a.nii",),
        "a.nrrd",
    ),
    "segment-folder": Command(
        "segment IN/scansN --checkpoint phantom --out OUT/masks --probability OUT/maps",
        ("masks/a.nii.gz maps/a.nii.gz",),
        "maps/a.nii.gz",
    ),
    "cohort": Command("cohort IN/masksN --references IN/references --out OUT", COHORT, "cases.csv"),
    "compare": Command("compare m=IN/masksN --references IN/references --out OUT", COHORT[:1], "table.tex"),
    "stats": Command(
        "IN/casesN.csv --out OUT", ("stats.json report.html *.tex *.pdf *.csv",), "report.html", "training.stats"
    ),
    "perturb": Command(
        "IN/references --repeats N --out OUT", ("trials.csv perturbation.*",), "perturbation.csv", "training.perturb"
    ),
    "fit": Command(
        f"--data IN/forks/cases.csv {QUICK_FIT} --epochs N --cache IN/cache --out OUT",
        ("settings.json", "last.ckpt", "best.safetensors", "curves.csv", "outcome.json"),
        "curves.csv",
        "training.fit",
    ),
    "study": Command(
        "IN/studyN.toml --out OUT",
        ("predictions/small/baseline/seed-0/c2.nii.gz", "references/c2.nii.gz"),
        "predictions/small/baseline/seed-0/c2.nii.gz",
        "training.study",
    ),
}


def write_inputs(parent):
    folder, branches = parent / PATIENT, _branches()
    cta = scan(narrowed(0), (branches, 420))
    write_mask(mask_of(gaps=(), extra=branches), folder / "references/a.nii.gz", 2)
    write_image(cta, folder / "ctas/a.nii.gz")
    saved(folder / PATIENT, ct_slices(cta.values.astype(np.int16), GRID.affine, 5))
    write_cases(folder / "forks", ("train", "val", "test"))
    stored = (ROOT / "Testing/stored/cases-format-1.csv").read_text().splitlines()
    for number in (1, 2, 3):
        mask = mask_of(gaps=((-19 - number, -18),), extra=branches)
        labels = np.arange(len(mask.voxels)) % 2 + 1  # which earns a note that names the file
        write_mask(mask, folder / f"masks{number}/a.nii.gz", labels)
        save(fork(number)[0], folder / f"scans{number}/a.nii.gz")
        (folder / f"cases{number}.csv").write_text("\n".join(stored[: 2 + number]))
        (folder / f"study{number}.toml").write_text(STUDY.format(number))
    return folder


def _branches():
    return np.any([rod([2 * np.sin(s / 8), 0, s], [11, 0, s - 3], 0.9) for s in (18, 8, -2, -11)], axis=0)


def train_in_this_process(monkeypatch):
    def call(command):
        return CliRunner().invoke(import_module("training.fit").app, command[3:], catch_exceptions=False).exit_code

    monkeypatch.setattr("training.studies.job.subprocess", SimpleNamespace(call=call))
    monkeypatch.setattr("training.studies.trial.PATIENCE_S", 1e-9)

"""A registry of ten phantoms, as tasks for the worker. In Slicer, nibabel may load a rival of its GDCM."""

import csv

from CoronaryTopologyLib.cohort.cases_table import cohort_files
from CoronaryTopologyLib.cohort.pages.summary import write_cohort
from CoronaryTopologyLib.cohort.pairing import pair_cases, with_ctas
from CoronaryTopologyLib.cohort.runner import run_cohort
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.cuts import erase_ball

CASES, CUT = 10, ("case-3", "case-8")


def draw(folder, *, progress):
    hearts = [make_phantom(seed, spacing_mm=0.6) for seed in (7, 2)]
    for number in range(CASES):
        heart, case = hearts[number % 2], f"case-{number}"
        rca = heart.vessels[3]
        mask = erase_ball(heart.mask, rca.points_ras_mm[rca.sample_at(0.33)], 2.5) if case in CUT else heart.mask
        write_mask(mask, folder / f"masks/{case}.nii.gz")
        write_image(heart.cta, folder / f"ctas/{case}.nii")


def run(folder, *, progress):
    """The rows, in the order for review."""
    pairs = with_ctas(pair_cases(folder / "masks", None), folder / "ctas").pairs
    write_cohort(run_cohort(pairs, folder / "out"), cohort_files(folder / "out"))
    rows = csv.DictReader((folder / "out/cases.csv").read_text(encoding="utf-8").splitlines())
    return sorted(rows, key=lambda row: int(row["review_rank"]))

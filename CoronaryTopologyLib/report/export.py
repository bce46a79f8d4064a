"""Writing a result's files."""

import json
from os import PathLike
from pathlib import Path

from ..evaluation.result import Result
from ..evaluation.result_json import to_json
from ..outputs import staged_folder
from ..volumes.writing import write_label_map

OPTIONAL_FILES = (
    "report.html",
    "centreline.vtp",
    "junctions.mrk.json",
    "territories.nii.gz",
    "branches.nii.gz",
    "svzerod-prediction.json",
    "svzerod-reference.json",
)


def write_result(result: Result, folder: str | PathLike[str], *, report: bool = True) -> list[Path]:
    """Write result.json into `folder` and, with `report`, report.html, branches.nii.gz and the files for Slicer.

    The territory label map and svZeroDSolver's models are written whenever the result has them. The files replace
    those of an earlier result in that folder, all or none. Returns their paths.
    """
    folder = Path(folder)
    with staged_folder(folder) as scratch:
        (scratch / "result.json").write_text(to_json(result), encoding="utf-8")
        for role in ("prediction", "reference"):
            if model := result.solver_models.get(role):
                (scratch / f"svzerod-{role}.json").write_text(json.dumps(model, indent=2), encoding="utf-8")
        if result.territory_map is not None:
            write_label_map(result.territory_map, scratch / "territories.nii.gz")
        if report:
            _write_report(result, scratch)
        written = sorted(file.name for file in scratch.iterdir())
    for stale in set(OPTIONAL_FILES).difference(written):  # they would describe another result
        (folder / stale).unlink(missing_ok=True)
    return [folder / name for name in written]


def _write_report(result: Result, folder: Path) -> None:
    from .case_page import case_page
    from .markups import write_junctions
    from .polydata import write_centreline

    (folder / "report.html").write_text(case_page(result), encoding="utf-8", errors="replace")
    write_junctions(result, folder / "junctions.mrk.json")
    if result.centrelines is not None:
        write_centreline(result.centrelines.prediction, folder / "centreline.vtp")
    if result.branch_map is not None:
        write_label_map(result.branch_map, folder / "branches.nii.gz")

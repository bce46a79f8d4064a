"""Writing a result's files."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from ..evaluation.result import Result
from ..evaluation.result_json import to_json
from ..evaluation.stored_paths import without_paths
from ..input_names import path_of
from ..outputs import FileSet, Signature, writing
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
    those of an earlier result in that folder. Returns their paths. Raises `InputError`, and writes nothing, if one
    would replace an input, or a file that was edited or made by something else.
    """
    files = result_files(Path(folder), [path_of(name) for name in result.inputs.values()])
    with writing(files) as (scratch,):
        names = write_result_into(without_paths(result), scratch, report=report)
    return [files.folder / name for name in names]


def result_files(folder: Path, inputs: Sequence[Path | None] = ()) -> FileSet:
    main = folder / "result.json"
    return FileSet(main, others=OPTIONAL_FILES, inputs=inputs, signature=Signature(main))


def write_result_into(result: Result, scratch: Path, *, report: bool = True) -> list[str]:
    (scratch / "result.json").write_text(to_json(result), encoding="utf-8")
    for role in ("prediction", "reference"):
        if model := result.solver_models.get(role):
            (scratch / f"svzerod-{role}.json").write_text(json.dumps(model, indent=2), encoding="utf-8")
    if result.territory_map is not None:
        write_label_map(result.territory_map, scratch / "territories.nii.gz")
    if report and result.branch_map is not None:  # its grid is freed again before matplotlib and VTK are loaded
        write_label_map(result.branch_map, scratch / "branches.nii.gz")
    if report:
        _write_report(result, scratch)
    return sorted(file.name for file in scratch.iterdir())


def _write_report(result: Result, folder: Path) -> None:
    from .case_page import case_page
    from .markups import write_junctions
    from .polydata import write_centreline
    from .settled_findings import readers_part

    (folder / "report.html").write_text(case_page(result), encoding="utf-8", errors="replace")
    write_junctions(result, folder / "junctions.mrk.json")
    if result.centrelines is not None:
        write_centreline(
            result.centrelines.prediction, result.flow.model, folder / "centreline.vtp", readers_part(result)
        )

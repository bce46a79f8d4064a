import json
import os
import subprocess
import sys
from dataclasses import replace

import nibabel
import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from CoronaryTopologyLib import InputError, Settings, evaluate, read_mask, read_result, write_result
from CoronaryTopologyLib.report.wording import headline
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cases import damaged, phantom, point_on, run


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("case")
    for name, mask in (("p", damaged()), ("r", phantom().mask), ("m", phantom().myocardium)):
        write_mask(mask, folder / f"{name}.nii.gz")
    return folder


def names_in(folder):
    return {file.name for file in folder.iterdir()} - {".coronary-topology"}


def modules_after(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_evaluate_writes_every_file_and_leads_with_the_finding(case, tmp_path):
    inputs = case / "p.nii.gz", "--reference", case / "r.nii.gz", "--out", tmp_path
    outcome = run("evaluate", *inputs, "--myocardium", case / "m.nii.gz", "--solver", "svzerod")
    result = read_result(tmp_path / "result.json")
    assert outcome.stdout.splitlines()[0] == headline(result)
    assert names_in(tmp_path) == {
        *("result.json", "report.html", "centreline.vtp", "junctions.mrk.json", "territories.nii.gz"),
        "branches.nii.gz",
        *("svzerod-prediction.json", "svzerod-reference.json"),
    }
    territories = np.asarray(nibabel.load(tmp_path / "territories.nii.gz").dataobj)
    assert np.array_equal(territories > 0, phantom().myocardium.to_array())
    assert (territories == 2).sum() / (territories > 0).sum() == pytest.approx(result.flow.regions["LAD"].share)

    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(tmp_path / "centreline.vtp"))
    reader.Update()
    model = reader.GetOutput()
    node = model.FindPoint(point_on(phantom(), "LCx", 0.5))
    assert model.GetPoint(node) == pytest.approx(point_on(phantom(), "LCx", 0.5), abs=1)
    assert model.GetPointData().GetAbstractArray("name").GetValue(node) == "LCx"
    assert np.isnan(
        vtk_to_numpy(model.GetPointData().GetArray("ffr"))[model.FindPoint(point_on(phantom(), "LAD", 0.9))]
    )

    run("evaluate", *inputs, "--no-report")
    assert names_in(tmp_path) == {"result.json"}  # no file of the earlier result is left to mislead


def test_with_no_reference_what_needs_one_is_null(case, tmp_path):
    run("evaluate", case / "p.nii.gz", "--out", tmp_path, "--no-report")
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["format"], result["flow"]["model"]) == (2, "physiological")
    assert [result["flow"]["reference"], result["flow"]["agreement"], result["flow"]["paper"]] == [None] * 3
    assert result["metrics"]["bcs"] is None
    assert {each["preserved"] for each in result["junctions"]} == {None}


def test_ostia_and_names_can_be_given(case, tmp_path):
    ostium, branch = (",".join(map(str, point_on(phantom(), name, 0.9))) for name in ("RCA", "LAD"))
    options = "--right-ostium", ostium, "--artery", f"lcx={branch}"
    run("evaluate", case / "p.nii.gz", "--reference", case / "r.nii.gz", "--out", tmp_path, "--no-report", *options)
    result = read_result(tmp_path / "result.json")
    assert result.flow.prediction.ostia_ras_mm.right == pytest.approx(point_on(phantom(), "RCA", 0.9), abs=1)
    assert result.breaks[0].territory == "LCx"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--left-ostium", "1 2"), "Write R,A,S"),
        (("--left-ostium", "nan,0,0"), "not a position"),
        (("--artery", "aorta=1,2,3"), "names no artery"),
        (("--delta", "-1"), "between 0 and 20"),
        (("--flow-model", "calibrated"), "needs a reference"),
    ],
)
def test_a_bad_option_is_explained(options, cause, case, tmp_path):
    outcome = run("evaluate", case / "p.nii.gz", "--out", tmp_path, *options)
    assert (outcome.exit_code, cause in outcome.output, names_in(tmp_path)) == (2, True, set())


def test_an_output_folder_that_is_a_file_is_explained(case):
    outcome = run("evaluate", case / "p.nii.gz", "--out", case / "r.nii.gz")
    assert (outcome.exit_code, "Cannot write to" in outcome.output) == (2, True)


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format": 3}', "newer"), ("[1", "damaged"), ('{"format": 1}', "damaged")]
)
def test_an_unreadable_result_is_explained(text, cause, tmp_path):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_result(tmp_path / "result.json")


def test_a_stored_result_can_be_reported_later(case, tmp_path):
    """All but the cuts through the voxels, which result.json does not hold."""
    write_result(replace(evaluate(read_mask(case / "p.nii.gz")), mask=None), tmp_path / "first")
    write_result(read_result(tmp_path / "first" / "result.json"), tmp_path / "second")
    for name in ("result.json", "report.html", "centreline.vtp", "junctions.mrk.json"):
        assert (tmp_path / "second" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()


def test_settings_made_from_numpy_values_can_be_stored(tmp_path):
    settings = Settings(delta=np.int64(2), right_ostium_ras_mm=np.array(phantom().ostia_ras_mm["right"]))
    write_result(evaluate(damaged(), settings=settings), tmp_path, report=False)
    stored = read_result(tmp_path / "result.json").settings
    assert (stored.delta, stored.right_ostium_ras_mm) == (2, phantom().ostia_ras_mm["right"])


def test_a_pipe_that_cannot_carry_greek_still_gets_the_summary(case, tmp_path):
    arguments = ["evaluate", case / "p.nii.gz", "--reference", case / "r.nii.gz", "--out", tmp_path, "--no-report"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert b"?0" in subprocess.check_output([sys.executable, "-m", "CoronaryTopologyLib", *arguments], env=environment)


def test_help_loads_no_science():
    assert "numpy" not in modules_after("from CoronaryTopologyLib.cli.main import app; app(['evaluate', '--help'])")


def test_the_public_api_loads_nothing_heavy():
    assert not {"torch", "pandas", "matplotlib", "vtkmodules"} & modules_after("from CoronaryTopologyLib import *")

import json

import nibabel
import numpy as np
import pytest
from typer.testing import CliRunner

from CoronaryTopologyLib.cli.main import app
from Testing.cohorts import csv_rows
from Testing.lumen.artery import GRID, HEIGHT_MM, mask_of, narrowed, rod, scan


def run(*arguments):
    return CliRunner().invoke(app, ["repair", *map(str, arguments)])


def save(array, path):
    """In another axis order than the library's own."""
    path.parent.mkdir(exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(array.transpose(2, 0, 1), GRID.affine[:, [2, 0, 1, 3]]), path)
    return path


def load(path):
    return np.asarray(nibabel.load(path).dataobj).transpose(1, 2, 0)


@pytest.fixture(scope="module")
def labels():
    return (mask_of().to_array() * np.where(HEIGHT_MM > 0, 4, 300)).astype(np.int16)


@pytest.fixture(scope="module")
def values():
    return scan(narrowed(0.5, 6)).values


def test_a_mask_keeps_its_grid_and_labels_and_gets_a_record(tmp_path, labels, values):
    labels = labels + np.int16(7) * rod([8, 5, -20], [8, 5, 20], 1)
    mask, cta, out = save(labels, tmp_path / "a.nii.gz"), save(values, tmp_path / "ct.nii"), tmp_path / "b.nii.gz"
    result = run(mask, "--cta", cta, "--out", out, "--label", 4, "--label", 300)
    assert result.exit_code == 0, result.output
    assert "narrowed by about" in result.output
    mended = load(out)
    np.testing.assert_array_equal(nibabel.load(out).affine, nibabel.load(mask).affine)
    np.testing.assert_array_equal(mended[labels > 0], labels[labels > 0])
    assert set(mended[mended != labels]) == {4, 300}
    record = json.loads((tmp_path / "b.repair.json").read_text())
    assert (record["format"], record["guide"], record["added_voxels"]) == (1, "cta", (mended != labels).sum())
    assert (len(record["before"]["breaks"]), record["after"]["breaks"]) == (1, [])
    assert np.linalg.norm(record["joins"][0]["position_ras_mm"]) < 1.5


def test_a_guess_is_remembered_when_its_mask_is_mended_again(tmp_path, labels):
    assert "guess" in run(save(labels, tmp_path / "a.nii"), "--out", tmp_path / "b.nii").output
    assert run(tmp_path / "b.nii", "--out", tmp_path / "c.nii").exit_code == 0
    np.testing.assert_array_equal(load(tmp_path / "b.nii"), load(tmp_path / "c.nii"))
    first, second = (json.loads((tmp_path / f"{name}.repair.json").read_text()) for name in "bc")
    assert second["guessed_ras_mm"] == first["guessed_ras_mm"] != []


def test_no_input_is_overwritten_and_a_bad_cta_leaves_nothing(tmp_path, labels, values):
    mask, cta = save(labels, tmp_path / "a.nii"), save(values, tmp_path / "ct.nii")
    (tmp_path / "link.nii").symlink_to(mask)
    (tmp_path / "cut.nii").write_bytes(cta.read_bytes()[:5000])
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for given, out, message in [
        ("ct.nii", "a.nii", "overwrite"),
        ("ct.nii", "link.nii", "overwrite"),
        ("ct.nii", "ct.nii", "overwrite"),
        ("cut.nii", "b.nii", "truncated"),
        ("a.nii", "b.nii", "looks like a mask"),
    ]:
        result = run(mask, "--cta", tmp_path / given, "--out", tmp_path / out)
        assert (result.exit_code, message in result.output) == (2, True), result.output
    assert run(tmp_path, "--out", tmp_path).exit_code == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_folder_resumes_and_one_bad_case_stops_no_other(tmp_path, labels, values):
    for case in ("1", "2", "3"):
        save(labels, tmp_path / "masks" / f"{case}.nii")
    for case in ("1", "2"):
        save(values, tmp_path / "ctas" / f"{case}_0000.nii")
    arguments = tmp_path / "masks", "--cta", tmp_path / "ctas", "--out", tmp_path / "out"
    first = run(*arguments)
    assert (first.exit_code, "no CTA for case 3" in first.output) == (1, True), first.output
    assert (load(tmp_path / "out" / "2.nii") > 0).sum() > (labels > 0).sum()
    one, _, three = csv_rows(tmp_path / "out/repairs.csv")
    assert [one[key] for key in ("case", "joined", "breaks_before", "breaks_after")] == ["1", "1", "1", "0"]
    assert float(one["unperfused_mm_before"]) > 10 > float(one["unperfused_mm_after"])
    assert int(one["added_voxels"]) == (load(tmp_path / "out" / "1.nii") != labels).sum()
    assert (three["status"], three["message"], three["joined"]) == ("error", "ctas has no CTA for case 3.", "")
    written = (tmp_path / "out" / "1.nii").stat().st_mtime_ns
    save(scan(narrowed(1, 4)).values, tmp_path / "ctas" / "2_0000.nii")
    assert "1 of them from an earlier run" in run(*arguments).output
    assert (tmp_path / "out" / "1.nii").stat().st_mtime_ns == written
    np.testing.assert_array_equal(load(tmp_path / "out" / "2.nii"), labels)

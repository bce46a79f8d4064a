"""What a notebook gets of a result and of a mask."""

from dataclasses import replace
from functools import cache

import nbformat
import nibabel
import numpy as np
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient

from CoronaryTopologyLib import InputError, Mask, Settings, evaluate, read_mask, read_result
from CoronaryTopologyLib.volumes.provenance import Provenance
from Testing.cases import damaged, phantom, point_on
from Testing.shared_data import ROOT


@cache
def result():
    return evaluate(damaged(), phantom().mask)


def test_the_shipped_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    book = nbformat.read(ROOT / "docs" / "notebooks" / "tour.ipynb", 4)
    NotebookClient(book, timeout=600, startup_timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [each for cell in book.cells for each in cell.get("outputs", ())]
    assert [each.text for each in outputs if each.get("name") == "stderr"] == []
    shown = [each.data for each in outputs if "data" in each]
    assert sum("image/png" in each for each in shown) == 3
    assert any("gap" in (page := each.get("text/html", "")) and "data:image/png" in page for each in shown)
    assert "| High cut |" in next(each["text/markdown"] for each in shown if "text/markdown" in each)
    assert [each.name for each in tmp_path.iterdir()] == ["example"]


def test_the_findings_are_rows_with_their_places_and_sizes():
    frame = result().findings_frame()
    (gap,), (lesion,) = (frame[frame[column].notna()].itertuples() for column in ("cut_off_mm", "diameter_stenosis"))
    assert np.linalg.norm(point_on(phantom(), "LAD", 0.7) - [gap.r_mm, gap.a_mm, gap.s_mm]) < 5
    assert (gap.artery, lesion.artery, lesion.diameter_stenosis) == ("LAD", "RCA", pytest.approx(0.6, abs=0.15))
    assert replace(result(), breaks=()).findings_frame().cut_off_mm.isna().all()


def test_the_centreline_has_a_row_for_each_point():
    found, wanted = (result().centreline_frame(side) for side in ("prediction", "reference"))
    true_mm = sum(np.linalg.norm(np.diff(each.points_ras_mm, axis=0), axis=1).sum() for each in phantom().vessels[:2])
    assert wanted.from_start_mm[wanted.main_lad].max() == pytest.approx(true_mm, rel=0.1)  # the left main and the LAD
    assert set(found.artery[found.ffr.isna()]) == {"LAD"}
    assert found.ffr[found.read].min() == pytest.approx(result().flow.prediction.min_ffr, abs=1e-3)
    calibrated = evaluate(damaged(), phantom().mask, settings=Settings(flow_model="calibrated")).centreline_frame()
    assert ("ffr" in calibrated, "calibrated_ffr" in calibrated) == (False, True)


def test_the_figures_are_matplotlibs():
    figures = result().figures()
    assert {"tree", "overlay", "LAD", "RCA"} <= figures.keys()
    assert all(isinstance(each, Figure) for each in figures.values())


def test_a_result_with_less_in_it_still_shows_itself():
    empty = evaluate(Mask.from_array(np.zeros((4, 4, 4)), np.eye(4)))
    assert (len(empty.findings_frame()), len(empty.centreline_frame())) == (0, 0)
    with pytest.raises(InputError, match="give a reference"):
        empty.centreline_frame("reference")
    assert len(read_result(ROOT / "Testing/stored/result-format-1.json").centreline_frame()) > 100
    bare = replace(result(), centrelines=None, warnings=("<script> is a name.",))
    assert ("&lt;script&gt;" in bare._repr_html_(), "<img" in bare._repr_html_()) == (True, False)
    with pytest.raises(InputError, match="without its centrelines"):
        bare.figures()


def test_a_mask_gives_back_its_own_array_and_saves_it_without_losing_a_file(tmp_path):
    array = np.random.default_rng(0).random((5, 6, 7)) > 0.7
    affine = np.array([[0, 0, 0.5, 3], [-0.75, 0, 0, 4], [0, 1, 0, 5], [0, 0, 0, 1]])
    mask = Mask.from_array(array, affine).with_provenance(Provenance(by_phantom_model=True))
    assert (np.array_equal(mask.array, array), np.array_equal(mask.affine, affine)) == (True, True)
    assert mask.spacing_mm == (0.75, 1, 0.5)
    (path := tmp_path / "mask.nii.gz").write_text("mine")
    mask.save(str(path))
    saved = nibabel.load(path)
    assert (np.array_equal(saved.dataobj, array), np.allclose(saved.affine, affine)) == (True, True)
    assert any(each.read_bytes() == b"mine" for each in tmp_path.rglob("*") if each.is_file())
    assert read_mask(path).provenance.by_phantom_model
    with pytest.raises(InputError, match="would overwrite the input"):
        read_mask(path).save(path)

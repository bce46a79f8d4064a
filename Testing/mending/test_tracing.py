"""Drawing an artery through points."""

import json

import numpy as np
import pytest
from scipy.spatial import KDTree
from typer.testing import CliRunner

from CoronaryTopologyLib import InputError, evaluate, read_mask, trace
from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.lumen import mesenteric
from Testing.lumen.artery import (
    BLOOD_HU,
    FROM_AXIS_MM,
    GRID,
    POINTS,
    RADIUS_MM,
    SETTINGS,
    axis,
    mask_of,
    narrowed,
    rod,
    scan,
)
from Testing.validation.drawing_checks import longest_arteries, traced_along

ENDS = axis([25, -25]) + np.array([[1.2, 1, 0], [0, -1.6, 0.5]])  # as a hand places them
WHOLE = mask_of(gaps=())


def dice(first, second):
    return 2 * first.voxels.contains(second.voxels.keys).sum() / (len(first.voxels) + len(second.voxels))


def off_axis_mm(points):
    return KDTree(axis(np.arange(-27, 27, 0.05))).query(points)[0]


@pytest.mark.parametrize("blood_hu", [250, 600, 1600])
def test_two_points_draw_the_artery_at_any_level_of_blood(blood_hu):
    done = trace(scan(blood_hu=blood_hu), ENDS)
    assert off_axis_mm(done.path_ras_mm).max() < 0.5
    assert np.median(done.radii_mm) == pytest.approx(RADIUS_MM, abs=0.12)
    assert dice(done.mask, mask_of(gaps=((25, 30), (-30, -25)))) > 0.9
    assert not done.guesses
    assert not done.mask.provenance


@pytest.mark.usefixtures("data")
def test_two_points_trace_the_longest_artery_of_a_real_scan():
    (artery,) = longest_arteries(1)
    outcomes = traced_along(mesenteric.scan()[0], *artery, np.random.default_rng(0), "")
    assert [holds for _, holds, _ in outcomes] == [True, True]


def test_a_stenosis_is_drawn_as_it_is():
    flow = evaluate(trace(scan(narrowed(0.6)), axis([26, -26])).mask, settings=SETTINGS).flow.prediction
    assert [each.diameter_stenosis for each in flow.lesions] == pytest.approx([0.6], abs=0.1)


def test_an_occlusion_is_crossed_as_a_guess():
    done = trace(scan(narrowed(1, 8)), ENDS)
    (guess,) = done.guesses
    assert guess.length_mm == pytest.approx(8, abs=2.5)
    assert guess.position_ras_mm == pytest.approx(axis(0), abs=2)
    assert "no lumen" in done.warnings[-1]
    assert "guessed_width" in evaluate(done.mask, settings=SETTINGS).flow.prediction.doubt_codes


@pytest.mark.parametrize(
    ("short_cut", "hu"),
    [
        (rod([-0.5, 0, 20], [-0.5, 0, -20], 2.2), 0.5 * BLOOD_HU),  # a vein
        (POINTS[..., 0] < 1, BLOOD_HU),  # a chamber
        ((np.abs(POINTS[..., 0]) < 1) & (np.abs(POINTS[..., 2]) < 22), 1100),  # a plate of bone
    ],
    ids=["vein", "chamber", "bone"],
)
def test_it_takes_no_short_cut(short_cut, hu):
    corners = np.array([[3.5, 0, 24], [3.5, 0, 16], [9, 0, 8], [9, 0, -8], [3.5, 0, -16], [3.5, 0, -24]])
    artery = np.any([rod(*corners[n : n + 2], 1.2) for n in range(5)], axis=0)
    cta = scan(0, (FROM_AXIS_MM < 2, -80), (short_cut, hu), (artery, BLOOD_HU))
    path = np.array(trace(cta, corners[[0, -1]]).path_ras_mm)
    assert path[np.abs(path[:, 2]) < 6, 0] == pytest.approx(9, abs=0.6)


def test_a_point_in_a_side_branch_leaves_no_spur():
    done = trace(scan(RADIUS_MM, (rod(axis(0), [10, 0, -3], 1), BLOOD_HU)), [ENDS[0], [3, 0, -1], ENDS[1]])
    assert off_axis_mm(done.path_ras_mm).max() < 1.5


def test_one_point_adds_a_branch_to_a_mask_and_nothing_else():
    branch = rod(axis(6), [11, 0, -6], 1)
    done = trace(scan(RADIUS_MM, (branch, BLOOD_HU)), [[10, 1, -5]], WHOLE)
    added = done.mask.voxels - WHOLE.voxels
    assert not len(WHOLE.voxels - done.mask.voxels)
    assert branch[tuple(added.indices.T)].mean() > 0.85
    assert done.added_voxels == len(added) == pytest.approx((branch & (FROM_AXIS_MM > RADIUS_MM)).sum(), rel=0.3)
    assert evaluate(done.mask, settings=SETTINGS).metrics.betti0 == 1


def test_a_thick_mask_is_continued_at_its_own_width():
    done = trace(scan(), axis([25, -25]), mask_of(2.0, gaps=((-6, 6),)))
    assert dice(done.mask, mask_of(2.0, gaps=())) > 0.97
    assert not evaluate(done.mask, settings=SETTINGS).flow.prediction.lesions


@pytest.mark.parametrize(
    ("points", "mask", "words"),
    [
        ([axis(0)], None, "two or more points"),
        ([[0, 0], [1, 1]], None, "two or more points"),
        ([axis(0), [0, 0, np.nan]], None, "two or more points"),
        ([axis(0), [0, 90, 0]], None, "outside the scan.*LPS"),
        ([axis(0), axis(0.2)], None, "one place"),
        ([axis(0)], WHOLE, "on the mask already"),
        ([[11, 6, 3], [11, 6, -6]], None, "no artery at these points"),
    ],
)
def test_points_that_cannot_be_meant_are_refused(points, mask, words):
    with pytest.raises(InputError, match=words):
        trace(scan(), points, mask)


def test_the_command_keeps_labels_and_guesses(tmp_path):
    write_image(scan(narrowed(1, 8)), tmp_path / "cta.nii.gz")
    write_mask(mask_of(gaps=((-30, 8),)), tmp_path / "mask.nii.gz", 4)
    line = [tmp_path / "cta.nii.gz", "--point", "0,0,-25", "--mask", tmp_path / "mask.nii.gz"]
    run = CliRunner().invoke(app, ["trace", *map(str, line), "--out", str(tmp_path / "out.nrrd")])
    assert run.exit_code == 0, run.output
    record = json.loads((tmp_path / "out.repair.json").read_text())
    (tmp_path / "out.repair.json").unlink()
    traced = read_mask(tmp_path / "out.nrrd", labels=[4])
    assert GRID.to_ras(traced.voxels.indices)[:, 2].min() == pytest.approx(-25, abs=1.5)
    assert [list(each) for each in traced.provenance.guessed_ras_mm] == record["guessed_ras_mm"] != []

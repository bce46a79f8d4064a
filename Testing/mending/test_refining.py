"""Redrawing a mask at the CT's lumen."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from CoronaryTopologyLib import Image, InputError, evaluate, read_mask, repair
from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.mending.refining import refine
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.lumen.artery import BLOOD_HU, GRID, HEIGHT_MM, RADIUS_MM, SETTINGS, axis, mask_of, narrowed, rod, scan
from Testing.mending.test_tracing import WHOLE, dice


def refined(mask, cta, around=None):
    return refine(TracedMask(mask), cta, SETTINGS, around)


def heights_mm(voxels):
    return GRID.to_ras(voxels.indices)[:, 2]


def stenoses(mask):
    return [each.diameter_stenosis for each in evaluate(mask, settings=SETTINGS).flow.prediction.lesions]


@pytest.mark.parametrize(("radius_mm", "kind"), [(1.9, "narrowed"), (1.1, "widened")])
def test_a_mask_that_is_a_voxel_off_gets_the_true_width(radius_mm, kind):
    branch = axis(6), [11, 0, -6]
    cta, truth = scan(RADIUS_MM, (rod(*branch, 1.1), BLOOD_HU)), mask_of(gaps=(), extra=rod(*branch, 1.1))
    done = repair(mask_of(radius_mm, gaps=(), extra=rod(*branch, radius_mm - 0.4)), cta, refine=True, settings=SETTINGS)
    assert dice(done.mask, truth) > 0.92
    assert done.after.metrics.betti0 == 1
    main = max(done.refinement.changes, key=lambda each: each.length_mm)
    assert main.kind == kind
    assert (main.before_diameter_mm, main.after_diameter_mm) == pytest.approx((2 * radius_mm, 3), abs=0.5)


def test_repair_removes_nothing_unless_asked():
    thick = mask_of(1.9, gaps=())
    done = repair(thick, scan(), settings=SETTINGS)
    assert (done.refinement, len(thick.voxels - done.mask.voxels)) == (None, 0)
    with pytest.raises(InputError, match="Give the CTA"):
        repair(thick, refine=True)


def test_repair_clears_no_artery_whose_stenosis_only_its_cta_shows():
    done = repair(WHOLE, scan(narrowed(0.75)), settings=SETTINGS)
    assert evaluate(WHOLE, settings=SETTINGS).flow.prediction.territories["RCA"].min_ffr > 0.9
    assert "ct_differs" in done.after.flow.prediction.doubt_codes


def test_a_hidden_stenosis_is_drawn_and_an_invented_one_is_not():
    assert stenoses(refined(WHOLE, scan(narrowed(0.6))).mask) == pytest.approx([0.6], abs=0.1)
    assert stenoses(refined(mask_of(narrowed(0.6), gaps=()), scan()).mask) == []


def test_a_throat_that_the_ct_confirms_keeps_its_voxels():
    mask = mask_of(narrowed(0.6), gaps=())
    after = refined(mask, scan(narrowed(0.6))).mask.voxels
    assert np.abs(heights_mm((mask.voxels - after) | (after - mask.voxels))).min(initial=9) > 1


@pytest.mark.parametrize("mask", [WHOLE, mask_of(gaps=((-30, 6),))], ids=["painted over", "stopped at"])
def test_an_occlusion_becomes_a_thread_and_a_guess(mask):
    done = refined(mask, scan(narrowed(1, 8)))
    assert (np.abs(heights_mm(done.mask.voxels)) < 2).sum() <= 2 * 4 / 0.4
    assert heights_mm(done.mask.voxels).min() < -24
    assert done.mask.provenance.guessed_ras_mm[0] == pytest.approx(axis(0), abs=3)
    assert evaluate(done.mask, settings=SETTINGS).metrics.betti0 == 1


def test_an_open_gap_is_neither_closed_nor_widened():
    mask = mask_of(1.9, gaps=((-4, 4),))
    after = heights_mm(refined(mask, scan(narrowed(1, 8))).mask.voxels)
    assert np.abs(after).min() == pytest.approx(4, abs=0.7)


def test_an_artery_is_followed_on_and_mask_with_no_vessel_goes():
    done = refined(mask_of(gaps=((-30, 8),)), scan())
    assert dice(done.mask, WHOLE) > 0.92
    assert [each.length_mm for each in done.changes if each.kind == "extended"] == pytest.approx([36], abs=3)
    done = refined(WHOLE, scan(RADIUS_MM, ((HEIGHT_MM < -12) & (mask_of(2, gaps=()).to_array()), -80)))
    assert heights_mm(done.mask.voxels).min() == pytest.approx(-12, abs=2)


def test_what_the_scan_does_not_cover_is_left_alone():
    thick, upper = mask_of(1.9, gaps=()), GRID.affine.copy()
    upper[2, 3] += 50 * 0.4  # from S = -10 up
    done = refined(thick, Image(Grid((50, 36, 100), upper), scan().values[..., 50:]))
    assert heights_mm(thick.voxels - done.mask.voxels).min() > -11
    assert [each.length_mm for each in done.changes if each.kind == "left alone"] == pytest.approx([17], abs=3)
    assert "left as it was" in done.warnings[-1]


def test_the_wrong_scan_changes_nothing():
    done = refined(WHOLE, replace(scan(), values=np.roll(scan().values, 14, axis=1)))
    assert dice(done.mask, WHOLE) == 1
    assert "not redrawn" in done.warnings[-1]


@pytest.mark.parametrize("radius_mm", [1.5, 2.0])
def test_round_one_place_the_rest_stays_and_no_step_is_made(radius_mm):
    mask = mask_of(radius_mm, gaps=())
    done = refined(mask, scan(narrowed(0.6)), [tuple(axis(1))])
    assert np.abs(heights_mm((mask.voxels - done.mask.voxels) | (done.mask.voxels - mask.voxels))).max() < 12
    assert stenoses(done.mask) == pytest.approx([0.6], abs=0.1)
    with pytest.raises(InputError, match="on no vessel"):
        refined(mask, scan(), [(0, 40, 0)])


def test_the_record_counts_what_the_command_changed(tmp_path):
    thick = mask_of(1.9, gaps=((-30, -10),))
    write_image(scan(), tmp_path / "cta.nii.gz")
    write_mask(thick, tmp_path / "mask.nii.gz", 3)
    ostium = ",".join(map(str, SETTINGS.right_ostium_ras_mm))
    line = ["repair", str(tmp_path / "mask.nii.gz"), "--refine", "--out", str(tmp_path / "out.nii.gz")]
    assert CliRunner().invoke(app, line).exit_code == 2
    run = CliRunner().invoke(app, [*line, "--cta", str(tmp_path / "cta.nii.gz"), "--right-ostium", ostium])
    assert "mm narrowed" in run.output
    out, record = read_mask(tmp_path / "out.nii.gz", labels=[3]), json.loads((tmp_path / "out.repair.json").read_text())
    assert record["added_voxels"] == len(out.voxels - thick.voxels) > 0
    assert record["dropped_voxels"] == len(thick.voxels - out.voxels) > 0
    assert {each["kind"] for each in record["refinement"]["changes"]} == {"narrowed", "extended"}

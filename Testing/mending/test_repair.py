from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import euler_number

from CoronaryTopologyLib import InputError, Mask, evaluate, repair
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.mending.proposing import propose_join, propose_path
from Testing.lumen.artery import (
    FROM_AXIS_MM,
    GRID,
    HEIGHT_MM,
    RADIUS_MM,
    SETTINGS,
    axis,
    mask_of,
    narrowed,
    rod,
    scan,
)


def pieces_and_loops(mask):
    array = mask.to_array()
    pieces = ndimage.label(array, np.ones((3, 3, 3)))[1]
    return pieces, pieces - euler_number(ndimage.binary_fill_holes(array), connectivity=3)


def diameter_mm(mask, low, high):
    """From the count of voxels between two heights, where the artery climbs 1 mm in 1.03."""
    count = np.count_nonzero(mask.to_array() & (low <= HEIGHT_MM) & (high > HEIGHT_MM) & (FROM_AXIS_MM < 3))
    return 2 * np.sqrt(count * GRID.voxel_mm3 / (1.03 * (high - low)) / np.pi)


def test_a_stenosis_in_a_gap_stays_a_stenosis_and_mending_again_changes_nothing():
    radii_mm = narrowed(0.6)
    cut, cta, whole = mask_of(radii_mm, [(-4, 4)]), scan(radii_mm), mask_of(radii_mm, ())
    done = repair(cut, cta, settings=SETTINGS)
    assert [(join.status, join.ct, join.guessed_ras_mm) for join in done.joins] == [("joined", "narrowed", None)]
    assert not len(cut.voxels - done.mask.voxels)
    assert pieces_and_loops(done.mask) == (1, 0)
    assert diameter_mm(done.mask, -0.8, 0.8) == pytest.approx(diameter_mm(whole, -0.8, 0.8), abs=0.2)
    truth = evaluate(whole, settings=SETTINGS).flow.prediction
    assert done.after.flow.prediction.min_ffr == pytest.approx(truth.min_ffr, abs=0.05)
    assert (len(done.before.breaks), len(done.after.breaks)) == (1, 0)
    for mask in (done.mask, whole):
        again = repair(mask, cta, settings=SETTINGS)
        assert (again.joins, again.mask.voxels.keys.tolist()) == ((), mask.voxels.keys.tolist())


@pytest.mark.parametrize(("stenosis", "length_mm"), [(0.45, 4), (0.5, 6), (0.55, 4)])
def test_a_short_stenosis_loses_nothing_of_its_size_in_the_voxels(stenosis, length_mm):
    radii_mm = narrowed(stenosis, length_mm)
    (lesion,) = repair(mask_of(radii_mm, [(-4, 4)]), scan(radii_mm), settings=SETTINGS).after.flow.prediction.lesions
    assert lesion.diameter_stenosis == pytest.approx(stenosis, abs=0.04)


def test_an_occlusion_stays_open_and_the_gap_beyond_it_is_mended():
    radii_mm = narrowed(1, 4)
    done = repair(mask_of(radii_mm, [(-3, 3), (-17, -14)]), scan(radii_mm), drop_loose=True, settings=SETTINGS)
    assert [(join.status, join.ct) for join in done.joins] == [("joined", "open"), ("refused", "no lumen")]
    assert "occlusion" in done.joins[1].reason
    assert pieces_and_loops(done.mask) == (2, 0)
    assert not done.dropped_voxels
    assert done.after.flow.prediction.decision != "negative"


def test_an_artery_is_kept_beyond_an_occlusion_that_only_a_short_piece_follows():
    radii_mm = RADIUS_MM * (np.abs(HEIGHT_MM - 16) > 5)
    cut = mask_of(radii_mm, [(-4, 5)])
    done = repair(cut, scan(radii_mm), drop_loose=True, settings=SETTINGS)
    assert (pieces_and_loops(cut), pieces_and_loops(done.mask), done.dropped_voxels) == ((3, 0), (2, 0), 0)


@pytest.mark.parametrize("seed", range(3))
def test_gaps_in_a_row_and_at_a_fork_are_mended_with_no_loop(seed):
    first, second = np.random.default_rng(seed).uniform(1, 3, 2)
    branch = rod(axis(0), [7, 3, -16], 1.0)
    stump = branch & (np.linalg.norm(GRID.to_ras(np.moveaxis(np.indices(GRID.shape), 0, -1)), axis=-1) > 8)
    cut = mask_of(gaps=[(-first - 2, first), (11, 11 + second), (-18, -18 + second)], extra=stump)
    done = repair(cut, scan(RADIUS_MM, (branch, 420), seed=seed), settings=SETTINGS)
    assert (pieces_and_loops(cut), pieces_and_loops(done.mask)) == ((5, 0), (1, 0))
    whole = ndimage.binary_dilation(mask_of(gaps=(), extra=branch).to_array(), iterations=2)
    assert whole[done.mask.to_array()].all()


def test_a_vein_ahead_of_a_tip_and_a_speck_are_refused_and_dropped_only_if_asked():
    radii_mm = RADIUS_MM * (HEIGHT_MM > -8)
    vein, speck = rod(axis(-11.5), axis(-24), 1.3), rod([5, 4, 5], [5, 4, 5.5], 0.6)
    artery, cta = mask_of(radii_mm, ()), scan(radii_mm, (rod(axis(-9), axis(-24), 1.3), 200))
    littered = mask_of(radii_mm, (), vein | speck)
    done = repair(littered, cta, settings=SETTINGS)
    assert [(join.status, "vein" in join.reason) for join in done.joins] == [("refused", True)]
    assert len(done.mask.voxels) == len(littered.voxels)
    assert (
        repair(littered, cta, drop_loose=True, settings=SETTINGS).mask.voxels.keys.tolist()
        == artery.voxels.keys.tolist()
    )


def test_the_other_tree_is_never_joined():
    two_trees = replace(SETTINGS, left_ostium_ras_mm=tuple(axis(-26.5)))
    traced = TracedMask(mask_of())
    assert not repair(traced, scan(), settings=two_trees).joins
    assert "left tree" in propose_path(traced, (axis(3.5), axis(-3.5)), scan(), two_trees).join.reason


def test_by_shape_alone_the_width_is_a_guess_and_the_artery_is_not_called_negative():
    done = repair(mask_of(), settings=SETTINGS)
    assert (done.guide, pieces_and_loops(done.mask)) == ("shape", (1, 0))
    assert diameter_mm(done.mask, -2, 2) == pytest.approx(2 * RADIUS_MM, abs=0.2)
    assert "guess" in done.warnings[0]
    rca = done.after.flow.prediction.territories["RCA"]
    assert rca.min_ffr > 0.8
    assert (rca.decision, "guess" in rca.decision_reason) == ("indeterminate", True)


def test_a_probability_map_leads_round_a_bend_and_not_across_nothing():
    solid = np.random.default_rng(0).uniform(0.7, 1, GRID.shape) * mask_of(gaps=[(-6, 6)]).to_array()
    bend = rod(axis(6), [0, 3, 0], 1) | rod([0, 3, 0], axis(-6), 1)
    done = repair(Mask.from_array(np.maximum(solid, 0.3 * bend), GRID.affine), settings=SETTINGS)
    assert (done.guide, pieces_and_loops(done.mask)) == ("probability", (1, 0))
    assert [
        bool(done.mask.to_array()[tuple(np.rint(GRID.to_index(at)).astype(int))]) for at in ([0, 3, 0], [0, 0, 0])
    ] == [True, False]
    assert repair(Mask.from_array(solid, GRID.affine), settings=SETTINGS).joins[0].status == "refused"


def test_one_join_is_proposed_as_repair_would_make_it():
    traced, cta = TracedMask(mask_of()), scan(narrowed(0.5))
    done = repair(traced, cta, settings=SETTINGS)
    proposal = propose_join(traced, done.before.breaks[0].ends_ras_mm, cta, SETTINGS)
    assert (traced.mask.voxels | proposal.voxels).keys.tolist() == done.mask.voxels.keys.tolist()


def test_two_points_continue_an_artery_that_ends_early():
    traced, cta = TracedMask(mask_of(gaps=[(-30, 5)])), scan()
    added = propose_path(traced, (axis(-24), axis(6)), cta, SETTINGS).voxels
    mended = replace(traced.mask, voxels=traced.mask.voxels | added)
    assert pieces_and_loops(mended) == (1, 0)
    assert diameter_mm(mended, -20, 4) == pytest.approx(2 * RADIUS_MM, abs=0.25)
    assert FROM_AXIS_MM[mended.to_array()].max() < RADIUS_MM + 0.5
    assert "loop" in propose_path(traced, (axis(20), axis(8)), cta, SETTINGS).join.reason
    with pytest.raises(InputError, match="Neither point"):
        propose_path(traced, (axis(-24), axis(-8)), cta, SETTINGS)

"""Skeletons small enough to work out by hand, in 1 mm voxels."""

import numpy as np
import pytest

from CoronaryTopologyLib import Mask, Settings
from CoronaryTopologyLib.metrics.scores import score
from CoronaryTopologyLib.topology.shape import Shape

LAS = np.diag([-1, 1, 1, 1])


def fork(stem=range(1, 21), left=range(1, 21), right=range(1, 21), plane=10):
    """A Y whose only junction voxel is (25, 25, plane). Each arm has the voxels that many steps away."""
    array = np.zeros((50, 50, 20), bool)
    array[25, 25, plane] = True
    for steps, (dx, dy) in ((stem, (0, -1)), (left, (-1, 1)), (right, (1, 1))):
        for step in steps:
            array[25 + dx * step, 25 + dy * step, plane] = True
    return array


def scored(prediction, reference, **settings):
    return score(Shape(Mask.from_array(prediction, LAS)), Shape(Mask.from_array(reference, LAS)), Settings(**settings))


def test_a_fork_has_three_stubs_within_l():
    (junction,) = scored(fork(), fork()).junctions
    assert junction.centre.tolist() == [25, 25, 10]
    assert sorted(map(len, junction.stubs)) == [5, 5, 8]  # 5·√2 ≤ 8 < 6·√2


def test_bcs_does_not_see_a_gap_beyond_the_stub():
    assert scored(fork(stem=(1, 2, 3, 18, 19, 20)), fork()).metrics.bcs == 1


@pytest.mark.parametrize(("delta", "bcs"), [(0, 0.0), (1, 1.0)])
def test_a_missing_arm_counts_as_broken_only_out_of_deltas_reach(delta, bcs):
    assert scored(fork(stem=()), fork(), delta=delta).metrics.bcs == bcs


def test_a_junction_is_broken_when_its_stubs_lie_in_different_pieces():
    apart = fork(stem=range(7, 21), left=range(5, 21), right=range(5, 21))
    apart[25, 25, 10] = False
    metrics = scored(apart, fork()).metrics
    assert (metrics.bcs, metrics.betti0, metrics.betti0_reference, metrics.ber) == (0, 3, 1, pytest.approx(1 / 3))


def test_a_junction_needs_two_stubs_of_three_voxels_to_count():
    stubby = fork(left=(1, 2), right=(1, 2))
    result = scored(stubby, stubby)
    assert (result.metrics.bcs, result.metrics.junctions) == (None, 0)
    assert "Undefined because the reference has no junction that counts: BCS." in result.warnings
    assert scored(stubby, stubby, min_stub_voxels=1).metrics.bcs == 1


def test_bcs_precision_counts_phantom_junctions():
    metrics = scored(fork() | fork(plane=1), fork()).metrics
    assert (metrics.bcs, metrics.bcs_precision) == (1, 0.5)


def test_bcr_is_the_harmonic_mean_of_the_matched_fractions():
    metrics = scored(fork() | fork(plane=1), fork()).metrics
    assert (metrics.bcr_recall, metrics.bcr_precision, metrics.bcr) == (1, 0.5, pytest.approx(2 / 3))


def test_branches_match_one_to_one():
    metrics = scored(fork(plane=8) | fork(plane=12), fork()).metrics
    assert (metrics.bcr_recall, metrics.bcr_precision) == (1, 0.5)


@pytest.mark.parametrize(("shift_mm", "bcr"), [(3, 1), (4, 0)])
def test_branches_match_up_to_3_mm(shift_mm, bcr):
    assert scored(fork(plane=10 + shift_mm), fork()).metrics.bcr == bcr


def test_a_piece_that_thinning_erases_brings_a_warning():
    bar = np.zeros((50, 50, 40), bool)
    bar[2:6, 2:6, 2:32] = True
    assert any("leaves no skeleton in 1 of the pieces" in warning for warning in scored(bar, bar).warnings)

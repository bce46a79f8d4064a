"""On a comb of straight tubes, whose skeleton is known: a trunk along S with three teeth along L."""

import numpy as np
import pytest
from scipy import ndimage

from CoronaryTopologyLib import Mask
from CoronaryTopologyLib.topology.shape import Shape
from training.perturbation.edits import EDITS

AXES = np.zeros((100, 20, 200), bool)
AXES[10, 10, 10:190] = AXES[10:70, 10, 50] = AXES[10:70, 10, 100] = AXES[10:70, 10, 150] = True
TUBES = ndimage.binary_dilation(AXES, iterations=2)
COMB = Shape(Mask.from_array(TUBES, np.diag([-0.5, 0.5, 0.5, 1])))


def left_after(edit, seed):
    left = np.zeros_like(TUBES)
    voxels = COMB.mask.voxels
    left[tuple((voxels - EDITS[edit](voxels, COMB, np.random.default_rng(seed))).indices.T)] = True
    return left


def pieces(array):
    return ndimage.label(array, np.ones((3, 3, 3)))[1]


@pytest.mark.parametrize("seed", range(4))
def test_severing_takes_one_whole_branch_with_its_junction(seed):
    left = left_after("sever", seed)
    midpoints = [(10, 10, s) for s in (30, 75, 125, 170)] + [(40, 10, s) for s in (50, 100, 150)]
    assert sum(not left[point] for point in midpoints) == 1
    assert sum(not left[10, 10, s] for s in (50, 100, 150)) in (1, 2)


@pytest.mark.parametrize("seed", range(4))
def test_narrowing_leaves_the_core_of_17_voxels_of_skeleton(seed):
    left = left_after("narrow", seed)
    near = ndimage.binary_dilation(AXES, iterations=1)
    # 8 of a slice's 13 voxels lie outside the cross, over 17 slices and a few more at each end.
    assert 8 * 17 < np.count_nonzero(TUBES & ~left & ~near) < 8 * 25
    # The dilations also reach along the vessel, so 3 voxels of the axis go at each end.
    assert np.count_nonzero(AXES & ~left) == 6


def test_pruning_takes_the_three_tips_farthest_from_the_top():
    left = left_after("prune", 0)
    tips = {
        "top": (10, 10, 185),
        "high": (65, 10, 150),
        "middle": (65, 10, 100),
        "low": (65, 10, 50),
        "foot": (10, 10, 14),
    }
    assert [name for name, tip in tips.items() if not left[tip]] == ["middle", "low", "foot"]
    assert pieces(left) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_cut_takes_4_mm_and_leaves_two_pieces(seed):
    left = left_after("cut", seed)
    assert np.count_nonzero(TUBES & ~left) == 9 * 13  # the slices within 2 mm, at 0.5 mm
    assert pieces(left) == 2

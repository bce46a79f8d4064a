"""Each sign of a fusion, and its harmless look-alike."""

import math

import numpy as np
import pytest

from CoronaryTopologyLib import Settings, evaluate, read_mask
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.findings.fusions import find_fusions
from Testing.shapes import line, mask, tube
from Testing.shared_data import DATA
from Testing.stenoses import narrowed_tube

DOWN = np.array([0.3, 0.2, -1]) / np.linalg.norm([0.3, 0.2, -1])
ASIDE = np.cross(DOWN, (0, 1, 0)) / np.linalg.norm(np.cross(DOWN, (0, 1, 0)))


def drawn(radius_mm, *corners):
    """Each corner is so many mm down and aside."""
    return tube(line(*(np.array(corners) @ [DOWN, ASIDE])), radius_mm)


def anatomy_of(voxels):
    return TracedMask(mask(voxels)).anatomy(Settings(right_ostium_ras_mm=(0, 0, 0)))


def fused_at(voxels, depth_mm, within_mm):
    """For each fusion, whether it is there."""
    return [math.dist(each.position_ras_mm, depth_mm * DOWN) < within_mm for each in find_fusions(anatomy_of(voxels))]


@pytest.mark.parametrize("apart_mm", [1.4, 2])
def test_a_vein_along_a_stenosis_doubles_the_lumen(apart_mm):
    artery = narrowed_tube(3, [(0, 10, 0.8)], DOWN).voxels
    assert fused_at(artery | drawn(1.3, (10, apart_mm), (40, apart_mm)), 25, 15) == [True]


def test_a_lumen_that_is_flattened_and_no_wider_is_one_vessel():
    flattened = drawn(1.05, (25, -0.6), (45, -0.6)) | drawn(1.05, (25, 0.6), (45, 0.6))
    anatomy = anatomy_of(drawn(1.5, (0, 0), (25, 0)) | flattened | drawn(1.4, (45, 0), (80, 0)))
    assert (np.quantile(anatomy.tree.vessels.elongation, 0.9) > 1.35, find_fusions(anatomy)) == (True, ())


def test_a_vessel_that_leaves_before_a_stenosis_and_returns_beyond_it_is_a_bypass():
    artery = narrowed_tube(3, [(0, 10, 0.7)], DOWN).voxels
    assert fused_at(artery | drawn(1.2, (12, 0), (17, 6), (33, 6), (38, 0)), 25, 3) == [True]


@pytest.mark.parametrize("beyond", [[(60, 14)], []], ids=["in passing", "with its end"])
def test_a_branch_that_only_touches_the_artery_is_no_bypass(beyond):
    anatomy = anatomy_of(drawn(1.5, (0, 0), (80, 0)) | drawn(1.3, (15, 0), (30, 12), (45, 2.6), *beyond))
    assert (np.count_nonzero(anatomy.tree.loops[2] > 20), find_fusions(anatomy)) == (1, ())


@pytest.mark.parametrize(("stenosis", "expected"), [(1, [True]), (0.5, [])])
def test_an_artery_that_is_open_only_through_the_side_of_a_branch_has_a_detour(stenosis, expected):
    artery = narrowed_tube(3.2, [(0, 4, stenosis)], DOWN).voxels
    assert fused_at(artery | drawn(1.1, (17, 0), (24, 2.4), (28, 6), (40, 18)), 23, 4) == expected


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize("patient", ["1", "134", "195"])
def test_patients_whose_branches_touch_have_no_fusion(patient):
    assert evaluate(read_mask(DATA / "patients" / f"{patient}.nii.gz")).flow.prediction.fusions == ()

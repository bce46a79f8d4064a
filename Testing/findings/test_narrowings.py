"""The healthy taper and the narrowings, in tubes whose radius is given by the mm."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import Settings, evaluate, read_mask
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.findings.stenoses import find_narrowings
from CoronaryTopologyLib.tree.taper import fit_taper
from Testing.shapes import GRID, grid_of, mask, tube
from Testing.shared_data import DATA
from Testing.stenoses import narrowed_tube

DOWN = np.array([0.3, 0.2, -1]) / np.linalg.norm([0.3, 0.2, -1])


def vessel(radii_mm):
    """From the radius at each of some depths."""
    depths_mm = np.arange(min(radii_mm), max(radii_mm) + 0.1, 1.0)
    return tube(np.outer(depths_mm, DOWN), np.interp(depths_mm, list(radii_mm), list(radii_mm.values())))


def rooted(voxels, grid=GRID):
    return TracedMask(mask(voxels, grid)).anatomy(Settings(right_ostium_ras_mm=(0, 0, 0))).tree


def stenoses(tree):
    return [
        each.stenosis for each in find_narrowings(tree, fit_taper(tree, tree.vessels.radius_mm), tree.vessels.radius_mm)
    ]


def healthy_at(tree, depth_mm):
    node = np.linalg.norm(tree.vessels.points_ras_mm - depth_mm * DOWN, axis=1).argmin()
    return fit_taper(tree, tree.vessels.radius_mm).healthy_radius_mm[node]


@pytest.mark.parametrize("spacing_mm", [(0.35, 0.35, 0.5), (0.3, 0.3, 0.3), (0.5, 0.5, 0.5), (0.4, 0.4, 0.625)])
def test_short_lesions_with_a_throat_of_three_voxels_read_at_their_size(spacing_mm):
    random, grid = np.random.default_rng(0), grid_of(spacing_mm)
    for length_mm in (4, 6, 12):
        diameter_mm = random.uniform(3.2, 5)
        stenosis = random.uniform(0.4, 1 - 3 * max(spacing_mm) / diameter_mm)
        narrowed = narrowed_tube(diameter_mm, [(0, length_mm, stenosis)], random.normal(size=3), grid)
        assert stenoses(rooted(narrowed.voxels, grid)) == pytest.approx([stenosis], abs=0.07)


@pytest.mark.parametrize("at_mm", [14, 40, 72])
def test_an_aneurysm_makes_no_narrowing_and_leaves_the_healthy_radius(at_mm):
    tree = rooted(vessel({0: 1.3, at_mm - 6: 1.3, at_mm - 3: 2.6, at_mm + 3: 2.6, at_mm + 6: 1.3, 80: 1.3}))
    assert stenoses(tree) == []
    assert [healthy_at(tree, each) for each in (5, at_mm - 8, at_mm)] == pytest.approx([1.3] * 3, abs=0.08)


def test_a_lesion_before_an_aneurysm_is_graded_against_the_vessel():
    radii_mm = {0: 1.5, 20: 1.5, 23: 0.75, 25: 0.75, 28: 1.5, 31: 3, 37: 3, 40: 1.5, 80: 1.5}
    assert stenoses(rooted(vessel(radii_mm))) == pytest.approx([0.5], abs=0.05)


def test_a_long_flat_lesion_is_one_narrowing_and_does_not_lower_the_healthy_radius():
    tree = rooted(vessel({0: 1.8, 14: 1.8, 16: 0.9, 54: 0.9, 56: 1.8, 82: 1.8}))
    assert stenoses(tree) == pytest.approx([0.5], abs=0.05)
    assert healthy_at(tree, 35) == pytest.approx(1.8, abs=0.08)


def test_a_lesion_shortly_before_the_vessel_steps_down_is_found():
    radii_mm = {0: 1.8, 28: 1.8, 31: 0.9, 32: 0.9, 35: 1.8, 44: 1.8, 46: 1, 80: 1}
    assert stenoses(rooted(vessel(radii_mm))) == pytest.approx([0.5], abs=0.05)


def test_a_vessel_that_never_widens_again_has_no_narrowing():
    assert stenoses(rooted(vessel({0: 2, 30: 1.8, 34: 1, 80: 0.8}))) == []


def test_a_lesion_is_not_graded_against_a_flared_ostium():
    radii_mm = {0: 2.8, 3: 1.6, 6: 0.8, 7: 0.8, 11: 1.6, 60: 1.6}
    assert stenoses(rooted(vessel(radii_mm))) == pytest.approx([0.5], abs=0.05)


def test_a_wide_loose_piece_does_not_make_the_artery_before_it_look_narrowed():
    tree = rooted(vessel({0: 1.1, 40: 1.1}) | vessel({45: 1.5, 72: 1.5}))
    assert tree.cut_off.any()
    assert (stenoses(tree), healthy_at(tree, 30)) == ([], pytest.approx(1.1, abs=0.06))


@pytest.mark.parametrize("inside_mm", [0.4, 6])
def test_nodes_inside_the_aorta_weigh_nothing(inside_mm):
    tree = rooted(vessel({0: 1.5, 70: 1.5}))
    inside = tree.vessels.points_ras_mm @ DOWN < 25
    step_mm, radius_mm = tree.step_mm * ~inside, np.where(inside, inside_mm, tree.vessels.radius_mm)
    tree = replace(tree, gaps=replace(tree.gaps, vessels=replace(tree.vessels, radius_mm=radius_mm)))
    vars(tree)["step_mm"] = step_mm
    assert stenoses(tree) == []
    assert fit_taper(tree, tree.vessels.radius_mm).healthy_radius_mm == pytest.approx(1.5, abs=0.08)


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(("name", "expected"), [("aneurysm-RCA", []), ("long40-50", [0.5])])
def test_an_aneurysm_and_a_long_lesion_in_real_trees(name, expected):
    lesions = evaluate(read_mask(DATA / "faults" / "disease" / f"{name}.nii.gz")).flow.prediction.lesions
    assert [each.diameter_stenosis for each in lesions] == pytest.approx(expected, abs=0.07)

"""The centreline and its radii, on tubes."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.flow.circuit import step_resistance
from CoronaryTopologyLib.phantom.varied import make_varied_phantom
from CoronaryTopologyLib.volumes.voxels import VoxelSet
from Testing.answers import traced
from Testing.resaving import resampled, roughened
from Testing.shapes import GRID, ball, line, mask, tube

LENGTH_MM = 80
RADII_MM = (1.0, 1.25, 1.5, 2.0)


def measured(voxels):
    """The total resistance in dyn·s/cm⁵, and the length in mm."""
    anatomy = traced(mask(voxels))
    return step_resistance(anatomy, anatomy.tree.vessels.radius_mm).sum(), anatomy.tree.step_mm.sum()


def poiseuille(length_mm, radius_mm):
    return 8 * 0.035 * (length_mm / 10) / (np.pi * (radius_mm / 10) ** 4)


@pytest.mark.parametrize("radius_mm", RADII_MM)
@pytest.mark.parametrize("direction", [(1, 1, 1), (1, 2, 3), (5, 1, 0.5), (0.1, 0.05, 1), (2, 1, 0.2)])
def test_a_straight_tube_has_poiseuilles_resistance(direction, radius_mm):
    axis = line((0, 0, 0), LENGTH_MM * np.array(direction) / np.linalg.norm(direction))
    assert measured(tube(axis, radius_mm))[0] == pytest.approx(poiseuille(LENGTH_MM, radius_mm), rel=0.05)


@pytest.mark.parametrize("radius_mm", RADII_MM)
@pytest.mark.parametrize("seed", range(3))
def test_a_curved_tube_has_poiseuilles_resistance(seed, radius_mm):
    angles = np.linspace(0, LENGTH_MM / 20, 60)
    arc = Rotation.random(random_state=seed).apply(20 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]))
    assert measured(tube(arc, radius_mm))[0] == pytest.approx(poiseuille(LENGTH_MM, radius_mm), rel=0.05)


@pytest.mark.parametrize("radius_mm", RADII_MM)
@pytest.mark.parametrize("axis", range(3))
def test_a_tube_along_an_axis_and_between_voxels_has_the_resistance_of_its_voxels(axis, radius_mm):
    # Every slice repeats one rounding of the circle, so the voxels' own area is all that can be recovered.
    start = GRID.to_ras(np.array(GRID.shape) // 2 + 0.5)
    voxels = tube(line(start, start + LENGTH_MM * np.eye(3)[axis]), radius_mm)
    planes = voxels.indices[:, axis]
    area_mm2 = np.count_nonzero(planes == np.median(planes).round()) * GRID.voxel_mm3 / GRID.spacing_mm[axis]
    assert measured(voxels)[0] == pytest.approx(poiseuille(LENGTH_MM, np.sqrt(area_mm2 / np.pi)), rel=0.05)


@pytest.mark.parametrize("radius_mm", RADII_MM)
@pytest.mark.parametrize("direction", [(1, 0, 1), (1, 1, 0)])
def test_a_tube_in_a_grid_plane_has_the_resistance_of_its_voxels(direction, radius_mm):
    voxels = tube(line((0, 0, 0), LENGTH_MM * np.array(direction) / np.sqrt(2)), radius_mm)
    area_mm2 = len(voxels) * GRID.voxel_mm3 / (LENGTH_MM + 4 / 3 * radius_mm)  # with its two caps
    assert measured(voxels)[0] == pytest.approx(poiseuille(LENGTH_MM, np.sqrt(area_mm2 / np.pi)), rel=0.05)


def test_a_pointed_end_is_no_narrowing():
    blunt = tube(line((0, 0, 0), (20, 30, 40)), 1.5)
    point = tube([(20, 30, 40), (21.8, 32.7, 43.6)], [1.5, 0.3])
    assert measured(blunt | point)[0] < 1.15 * measured(blunt)[0]  # 9% longer; its r⁻⁴ would more than double it


def test_a_cavity_changes_nothing():
    solid = tube(line((0, 0, 0), (20, 30, 40)), 2)
    assert measured(solid - ball((10, 15, 20), 0.9)) == measured(solid)


def test_a_bar_that_the_papers_thinning_erases_still_has_a_centreline():
    bar = VoxelSet.of(np.argwhere(np.ones((4, 4, 60))) + 50)
    assert measured(bar)[1] == pytest.approx(30, abs=2.5)


@pytest.mark.parametrize(("twig_mm", "tips"), [(3, 2), (6, 3), (12, 3)])
def test_a_spur_is_pruned_and_only_a_branch_is_an_outlet(twig_mm, tips):
    voxels = tube(line((0, 0, 0), (5, 5, 50)), 1.8) | tube([(2.5, 2.5, 25), (2.5 + twig_mm, 2.5, 25)], 0.6)
    tree = traced(mask(voxels)).tree
    assert np.count_nonzero(tree.vessels.degree == 1) == tips
    assert len(tree.outlets) == 1 + (twig_mm > 1.8 + 6)


def test_a_loop_is_cut_at_its_thinnest_link_and_reported():
    trunk = tube(line((0, 0, 60), (2, 1, 0)), 2)
    bypass = tube([(0.3, 0.2, 50), (15, 0, 40), (16, 0, 30), (15, 0, 20), (1.7, 0.8, 10)], [1.5, 1.5, 0.6, 1.5, 1.5])
    (loop,) = evaluate(mask(trunk | bypass)).flow.prediction.loops
    assert loop.position_ras_mm == pytest.approx((16, 0, 30), abs=3)
    assert loop.length_mm == pytest.approx(40 + 17.8 + 20 + 16.7, abs=8)


@pytest.mark.parametrize(
    ("seed", "resave"),
    [
        pytest.param(10088, lambda mask: mask, id="a pinhole through it"),
        pytest.param(20, lambda mask: roughened(mask, 1), id="a pinhole from noise"),
        pytest.param(28, lambda mask: resampled(mask, 0.7), id="the only wall of the fork's node"),
    ],
)
def test_the_crotch_of_a_healthy_fork_is_no_lesion(seed, resave):
    flow = evaluate(resave(make_varied_phantom(seed).mask)).flow.prediction
    assert (flow.decision, *flow.lesions, *flow.mild_lesions) == ("negative",)

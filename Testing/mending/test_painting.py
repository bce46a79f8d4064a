import numpy as np

from CoronaryTopologyLib.mending.painting import paint
from CoronaryTopologyLib.volumes.voxels import VoxelSet
from Testing.shapes import grid_of, tube

VOXEL_MM = 0.4
GRID = grid_of((VOXEL_MM,) * 3)


def middle_radius_mm(voxels):
    counts = np.unique(voxels.indices[abs(GRID.to_ras(voxels.indices)[:, 2]) < 2, 2], return_counts=True)[1]
    return VOXEL_MM * np.sqrt(counts.mean() / np.pi)


def test_a_thin_join_is_truer_to_its_lumens_area_than_the_voxels_whose_centres_it_holds():
    """Nearly along an axis, each slice rounds its circle in the same way."""
    random, errors = np.random.default_rng(0), []
    for _ in range(40):
        radius_mm, heading = random.uniform(0.4, 0.7), [*random.normal(0, 0.03, 2), 1]
        line = random.uniform(0, VOXEL_MM, 3) + np.outer(np.linspace(-6, 6, 25), heading)
        ends = tube(line[:3], 1, GRID), tube(line[-3:], 1, GRID)
        added = paint(ends[0] | ends[1], GRID, line, np.full(len(line), radius_mm), ends, VoxelSet.of([]))
        errors.append([middle_radius_mm(each) / radius_mm - 1 for each in (added, tube(line, radius_mm, GRID))])
    ours, plain = np.abs(errors).mean(axis=0)
    assert ours < 0.7 * plain

"""The four edits. Each picks its place on the reference's skeleton, and returns the voxels to erase."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from CoronaryTopologyLib.topology.shape import Shape
from CoronaryTopologyLib.topology.skeleton import JunctionStubs
from CoronaryTopologyLib.volumes.voxels import VoxelSet

STUB_LENGTH = 8
MIN_STUB_VOXELS = 1
NARROW_VOXELS = 8
PRUNE_VOXELS = 15
PRUNED_ENDPOINTS = 3
MID_VESSEL_VOXELS = 16  # far enough from a junction that the cut spares its stubs
CUT_MM = 4.0
CUT_REACH_MM = 5.0  # more than any coronary's radius


def junctions_of(reference: Shape) -> list[JunctionStubs]:
    return reference.skeleton.junctions(STUB_LENGTH, MIN_STUB_VOXELS)


def sever(prediction: VoxelSet, reference: Shape, random: Generator) -> VoxelSet:
    """One stub of a random junction, and its whole branch."""
    junctions = junctions_of(reference)
    junction = junctions[random.integers(len(junctions))]
    arm = random.integers(len(junction.stubs))
    return junction.stubs[arm].dilated(5) | junction.branches[arm].dilated(4)


def narrow(prediction: VoxelSet, reference: Shape, random: Generator) -> VoxelSet:
    """The wall around a random mid-vessel stretch, leaving its core."""
    stretch = _near(reference.skeleton.voxels, _mid_vessel(reference, random), NARROW_VOXELS)
    return stretch.dilated(4) - stretch.dilated(1)


def prune(prediction: VoxelSet, reference: Shape, random: Generator) -> VoxelSet:
    """The three tips farthest from the highest one."""
    tips = reference.skeleton.endpoints
    if not len(tips):
        return tips
    tips_mm = reference.in_mm(tips)
    from_highest = np.linalg.norm(tips_mm - tips_mm[tips_mm[:, 2].argmax()], axis=1)
    farthest = tips.indices[np.argsort(-from_highest, kind="stable")[:PRUNED_ENDPOINTS]]
    return _near(reference.skeleton.voxels, farthest, PRUNE_VOXELS).dilated(4)


def cut(prediction: VoxelSet, reference: Shape, random: Generator) -> VoxelSet:
    """A slice right across a random mid-vessel point: what lies nearest to 4 mm of the skeleton there."""
    centre_mm = _mid_vessel(reference, random) * reference.mask.grid.spacing_mm
    around = prediction[np.linalg.norm(reference.in_mm(prediction) - centre_mm, axis=1) <= CUT_REACH_MM]
    skeleton_mm = reference.in_mm(reference.skeleton.voxels)
    nearest_mm = skeleton_mm[KDTree(skeleton_mm).query(reference.in_mm(around))[1]]
    return around[np.linalg.norm(nearest_mm - centre_mm, axis=1) <= CUT_MM / 2]


EDITS: dict[str, Callable[[VoxelSet, Shape, Generator], VoxelSet]] = {
    edit.__name__: edit for edit in (sever, narrow, prune, cut)
}


def _mid_vessel(reference: Shape, random: Generator) -> np.ndarray:
    """The index of a skeleton voxel well away from every junction and tip, or else the farthest there is."""
    skeleton = reference.skeleton
    landmarks = np.vstack([skeleton.endpoints.indices, *(junction.centre for junction in junctions_of(reference))])
    clearance = KDTree(landmarks).query(skeleton.voxels.indices)[0]
    return random.choice(skeleton.voxels.indices[clearance >= min(MID_VESSEL_VOXELS, clearance.max())])


def _near(voxels: VoxelSet, indices: np.ndarray, distance: float) -> VoxelSet:
    return voxels[KDTree(np.reshape(indices, (-1, 3))).query(voxels.indices)[0] <= distance]

"""What the topology losses need of a label. Compute these once for each case; they need no torch."""

import numpy as np

from CoronaryTopologyLib.settings import Settings
from CoronaryTopologyLib.topology.skeleton import Skeleton
from CoronaryTopologyLib.topology.thinning import thin
from CoronaryTopologyLib.volumes.voxels import VoxelSet


def stub_points(label: np.ndarray) -> np.ndarray:
    """(N, 5): x, y, z, junction and stub of each stub voxel of a 3D label, as BCS finds them.

    Use the label at its native resolution, then move the first three columns as the image is resampled and cropped.
    """
    return stubs_of(Skeleton(thin(_voxels_of(label))))


def stubs_of(skeleton: Skeleton) -> np.ndarray:
    rows = [
        (*voxel, junction_number, stub_number)
        for junction_number, junction in enumerate(skeleton.junctions(Settings.stub_length, Settings.min_stub_voxels))
        for stub_number, stub in enumerate(junction.stubs)
        for voxel in stub.indices
    ]
    return np.array(rows, np.int64).reshape(-1, 5)


def tubed_skeleton(label: np.ndarray) -> np.ndarray:
    """Skeleton Recall's target: a 3D label's skeleton, dilated twice with the cross and clipped to the label."""
    voxels = _voxels_of(label)
    tube = np.zeros(label.shape[-3:], bool)
    tube[tuple(voxels.indices[thin(voxels).dilated(2).contains(voxels.keys)].T)] = True
    return tube.reshape(label.shape)


def _voxels_of(label: np.ndarray) -> VoxelSet:
    """A batch or channel axis in front, of length 1, is dropped."""
    label = np.asarray(label)
    if label.ndim < 3 or any(side != 1 for side in label.shape[:-3]):
        raise ValueError(f"Give one 3D label, not an array of shape {label.shape}.")
    return VoxelSet.of(np.argwhere(label.reshape(label.shape[-3:])))

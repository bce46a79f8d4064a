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
    return stubs_of(Skeleton(thin(VoxelSet.of(np.argwhere(label)))))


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
    voxels = VoxelSet.of(np.argwhere(label))
    tube = np.zeros(label.shape, bool)
    tube[tuple(voxels.indices[thin(voxels).dilated(2).contains(voxels.keys)].T)] = True
    return tube

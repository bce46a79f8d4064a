"""What the topology losses need of a label. Compute these once for each case; they need no torch."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from CoronaryTopologyLib.settings import Settings
from CoronaryTopologyLib.topology.forest import Forest, best_of_each, label_nodes, spanning_edges
from CoronaryTopologyLib.topology.neighbours import links, neighbour_table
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


def centreline_points(label: np.ndarray, ostia: ArrayLike = ()) -> np.ndarray:
    """(N, 5): x, y, z, branch and length beyond, in voxels, of each centreline voxel of a 3D label.

    `ostia` are (K, 3) indices at which trees start. A piece that has none starts where it is widest. Use the whole
    label, at its native resolution: in a patch, the length beyond stops at the patch's edge.
    """
    return centreline_of(_voxels_of(label), ostia)


def centreline_of(voxels: VoxelSet, ostia: ArrayLike) -> np.ndarray:
    line = thin(voxels, keep_topology=True)
    if not (count := len(line)):
        return np.empty((0, 5), np.int64)
    edges = links(neighbour_table(line))
    steps = np.abs(np.subtract(*line.indices[edges.T])).sum(axis=1)
    edges = edges[np.argsort(steps, kind="stable")]  # so that no diagonal cuts a corner and makes a fork of it
    edges = edges[spanning_edges(edges, count)]
    claim = KDTree(voxels.border.indices, balanced_tree=False).query(line.indices)[0]
    claim[KDTree(line.indices).query(np.reshape(ostia, (-1, 3)))[1]] = np.inf
    forest = Forest.grown(edges, count, best_of_each(label_nodes(edges, count), claim))
    branch = forest.heads(forest.child_count[forest.upstream] > 1)
    return np.column_stack([line.indices, branch, forest.from_tips(np.ones(count, np.int64))])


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

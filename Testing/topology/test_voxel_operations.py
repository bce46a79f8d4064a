"""The sparse operations against their dense peers in scipy and scikit-image."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import ndimage
from skimage.measure import euler_number
from skimage.morphology import skeletonize

from CoronaryTopologyLib.topology import thinning
from CoronaryTopologyLib.topology.components import fill_cavities, label_pieces
from CoronaryTopologyLib.topology.piece_memory import remembering_pieces
from CoronaryTopologyLib.topology.thinning import thin
from CoronaryTopologyLib.volumes.voxels import VoxelSet
from Testing.blobs import blobs
from Testing.shared_data import imagecas

FULL = np.ones((3, 3, 3))


def sparse(array):
    return VoxelSet.of(np.argwhere(array))


def dense(voxels, shape):
    array = np.zeros(shape, bool)
    array[tuple(voxels.indices.T)] = True
    return array


@given(blobs)
@settings(max_examples=100)
def test_thinning_gives_scikit_images_voxels(array):
    assert np.array_equal(thin(sparse(array)).indices, np.argwhere(skeletonize(array)))


@pytest.mark.parametrize(("case", "edit"), [(1, None), (2, "rough")])
def test_thinning_gives_scikit_images_voxels_on_real_trees(case, edit, data):
    indices = imagecas(case, edit).voxels.indices
    voxels = VoxelSet.of(indices - indices.min(axis=0))
    assert np.array_equal(thin(voxels).indices, np.argwhere(skeletonize(dense(voxels, np.ptp(indices, axis=0) + 1))))


@given(blobs)
def test_thinning_that_keeps_topology_keeps_pieces_and_loops(array):
    skeleton = dense(thin(sparse(array), keep_topology=True), array.shape)
    assert ndimage.label(skeleton, FULL)[1] == ndimage.label(array, FULL)[1]
    assert euler_number(skeleton, 3) == euler_number(array, 3)


@pytest.mark.parametrize("shape", [(4, 4, 30), (4, 30, 4), (30, 4, 4)])
def test_thinning_that_keeps_topology_keeps_a_bars_length(shape):
    assert np.ptp(thin(sparse(np.ones(shape)), keep_topology=True).indices, axis=0).max() >= 24


@given(blobs, blobs)
def test_remembered_pieces_give_the_same_skeletons(first, second):
    kept = VoxelSet.of(np.argwhere(np.ones((9, 8, 20))) - 30)
    versions = [(kept | sparse(array), keep) for array in (first, second, first) for keep in (False, True)]
    with remembering_pieces({}):
        remembered = [thin(voxels, keep_topology=keep) for voxels, keep in versions]
    for (voxels, keep), skeleton in zip(versions, remembered, strict=True):
        assert np.array_equal(skeleton.keys, thin(voxels, keep_topology=keep).keys)


def test_only_an_edited_piece_is_thinned_again(monkeypatch):
    bars = np.zeros((20, 8, 20), bool)
    bars[:8] = bars[12:] = True
    with remembering_pieces({}):
        thin(sparse(bars))
        bars[0, 0, 0] = False
        sizes, table = [], thinning.neighbour_table
        monkeypatch.setattr(thinning, "neighbour_table", lambda voxels: sizes.append(len(voxels)) or table(voxels))
        thin(sparse(bars))
    assert sizes == [8 * 8 * 20 - 1]


def test_thinning_needs_nothing_that_numpy_1_26_lacks(monkeypatch):
    monkeypatch.delattr(np, "bitwise_count", raising=False)
    assert np.array_equal(thin(sparse(np.ones((3, 3, 9)))).indices, np.argwhere(skeletonize(np.ones((3, 3, 9), bool))))


@given(blobs)
def test_pieces_are_scipys(array):
    expected, count = ndimage.label(array, FULL)
    labels = label_pieces(sparse(array))
    assert len(set(zip(labels, expected[array], strict=True))) == labels.max() + 1 == count


@given(blobs)
def test_cavities_are_scipys(array):
    assert np.array_equal(fill_cavities(sparse(array)).indices, np.argwhere(ndimage.binary_fill_holes(array)))


@given(blobs)
def test_border_and_dilation_are_scipys(array):
    assert np.array_equal(sparse(array).border.indices, np.argwhere(array & ~ndimage.binary_erosion(array)))
    dilated = ndimage.binary_dilation(np.pad(array, 2), iterations=2)
    assert np.array_equal(sparse(array).dilated(2).indices, np.argwhere(dilated) - 2)

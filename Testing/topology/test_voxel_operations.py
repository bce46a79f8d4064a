"""The sparse operations against their dense peers in scipy and scikit-image."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import ndimage
from skimage.measure import euler_number
from skimage.morphology import skeletonize

from CoronaryTopologyLib.topology import rethinning, thinning
from CoronaryTopologyLib.topology.components import fill_cavities, label_pieces
from CoronaryTopologyLib.topology.rethinning import remembering_thinning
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


@pytest.fixture
def peeled_sizes(monkeypatch):
    sizes, pad = [], thinning.Padded.of
    monkeypatch.setattr(thinning.Padded, "of", lambda voxels: sizes.append(len(voxels)) or pad(voxels))
    return sizes


@pytest.mark.parametrize("reaches", [rethinning.REACHES, (1, 3, 10)], ids=["as shipped", "shells that fail"])
@pytest.mark.parametrize("keep_topology", [False, True])
def test_an_edited_mask_gets_the_skeleton_of_thinning_it_whole(keep_topology, reaches, peeled_sizes, monkeypatch):
    """Strokes and cuts on a rough tube, and on a flat bar, along which a change runs far."""
    monkeypatch.setattr(rethinning, "REACHES", reaches)
    random = np.random.default_rng(0)
    array = np.zeros((22, 12, 400), bool)
    array[2:9, 2:9] = ndimage.binary_opening(random.random((7, 7, 400)) < 0.9)
    array[14:18, 4:6] = True
    memory, local = {}, 0
    for _ in range(12):
        i, k, side = random.choice([1, 5, 13]), random.integers(390), random.integers(2, 9)
        array[i : i + side, 1 : 1 + side, k : k + side] = random.random() < 0.5
        peeled_sizes.clear()
        with remembering_thinning(memory):
            patched = thin(sparse(array), keep_topology=keep_topology)
        local += 0 < sum(peeled_sizes) < array.sum() / 2
        assert np.array_equal(patched.keys, thin(sparse(array), keep_topology=keep_topology).keys)
    assert local >= 3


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

import numpy as np
import pytest
import torch
from hypothesis import given
from monai import metrics as monai
from scipy import ndimage
from skimage.measure import euler_number
from skimage.morphology import skeletonize
from sklearn import metrics as sklearn

from CoronaryTopologyLib import Mask, Settings
from CoronaryTopologyLib.metrics.betti import betti1
from CoronaryTopologyLib.metrics.overlap import Confusion, adjusted_rand_index
from CoronaryTopologyLib.metrics.scores import score
from CoronaryTopologyLib.topology.shape import Shape
from Testing.blobs import blobs
from Testing.shared_data import imagecas

SPACING = (0.35, 0.4, 0.5)
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def scores(*arrays):
    affine = np.diag([-SPACING[0], *SPACING[1:], 1])
    return score(*(Shape(Mask.from_array(array, affine)) for array in arrays), Settings()).metrics


@given(blobs, blobs)
def test_overlap_agrees_with_scikit_learn(prediction, reference):
    ours, pair = scores(prediction, reference), (reference.ravel(), prediction.ravel())
    assert ours.dice == ours.f1 == pytest.approx(sklearn.f1_score(*pair))
    assert ours.sensitivity == pytest.approx(sklearn.recall_score(*pair))
    assert ours.specificity == pytest.approx(sklearn.recall_score(*pair, pos_label=0))
    assert ours.precision == pytest.approx(sklearn.precision_score(*pair))
    assert ours.auc == pytest.approx(sklearn.roc_auc_score(*pair))
    assert ours.ari == pytest.approx(sklearn.adjusted_rand_score(*pair))
    assert ours.mi == pytest.approx(sklearn.mutual_info_score(*pair))
    assert ours.rvd == pytest.approx(abs(prediction.sum() / reference.sum() - 1))


@given(blobs, blobs)
def test_distances_agree_with_monai(prediction, reference):
    ours = scores(prediction, reference)
    pair = [torch.from_numpy(array)[None, None] for array in (prediction, reference)]
    hd95 = monai.compute_hausdorff_distance(*pair, True, percentile=95, spacing=SPACING)
    pooled = monai.compute_average_surface_distance(*pair, True, symmetric=True, spacing=SPACING)
    directed = [monai.compute_average_surface_distance(*way, True, spacing=SPACING) for way in (pair, pair[::-1])]
    assert ours.hd95_mm == pytest.approx(hd95.item(), abs=1e-5)
    assert ours.assd_pooled_mm == pytest.approx(pooled.item(), abs=1e-5)
    assert ours.surface_dice == pytest.approx(monai.compute_surface_dice(*pair, [1.0], True, spacing=SPACING).item())
    assert ours.assd_mm == pytest.approx(sum(directed).item() / 2, abs=1e-5)


@given(blobs, blobs)
def test_pooled_hd95_agrees_with_scipys_distance_transform(prediction, reference):
    borders = [array & ~ndimage.binary_erosion(array) for array in (prediction, reference)]
    distances = [ndimage.distance_transform_edt(~far, SPACING)[near] for near, far in (borders, borders[::-1])]
    assert scores(prediction, reference).hd95_pooled_mm == pytest.approx(np.percentile(np.concatenate(distances), 95))


@given(blobs, blobs)
def test_cldice_agrees_with_scikit_images_skeletons(prediction, reference):
    precision, recall = reference[skeletonize(prediction)].mean(), prediction[skeletonize(reference)].mean()
    expected = 2 * precision * recall / (precision + recall) if precision and recall else 0
    assert scores(prediction, reference).cldice == pytest.approx(expected)


def pieces_and_loops(array):
    array = np.pad(array, 1)
    pieces, cavities = ndimage.label(array, np.ones((3, 3, 3)))[1], ndimage.label(~array)[1] - 1
    return np.array([pieces, pieces + cavities - euler_number(array, connectivity=3)])


@pytest.mark.parametrize("density", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_betti_errors_agree_with_scikit_image(density):
    prediction, reference = np.random.default_rng(0).random((2, 9, 10, 11)) < [[[[density]]], [[[0.2]]]]
    ours = scores(prediction, reference)
    assert [ours.betti0_error, ours.betti1_error] == list(
        abs(pieces_and_loops(prediction) - pieces_and_loops(reference))
    )


def test_a_ring_has_one_loop_and_a_shell_has_none():
    shell = np.pad(np.zeros((3, 3, 3), bool), 1, constant_values=True)
    assert [betti1(Shape(Mask.from_array(array, np.eye(4)))) for array in (shell[1:4], shell)] == [1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("case", [1, 2])
@pytest.mark.parametrize("edit", ["eroded", "cut-junction", "cut-lad", "cut-rca", "narrowed-rca", "rough"])
def test_betti_errors_and_surface_dice_agree_with_their_peers_on_real_pairs(data, case, edit):
    masks = imagecas(case, edit), imagecas(case)
    ours = score(*map(Shape, masks), Settings()).metrics
    box = tuple(slice(max(axis.min() - 1, 0), axis.max() + 2) for axis in (masks[0].voxels | masks[1].voxels).indices.T)
    arrays = [mask.to_array()[box] for mask in masks]
    assert [ours.betti0_error, ours.betti1_error] == list(abs(np.subtract(*map(pieces_and_loops, arrays))))
    pair = [torch.from_numpy(array)[None, None] for array in arrays]
    expected = monai.compute_surface_dice(*pair, [1.0], True, spacing=masks[1].grid.spacing_mm.tolist())
    assert ours.surface_dice == pytest.approx(expected.item(), abs=1e-6)


def test_the_rand_index_survives_a_billion_voxels():
    # With so much background it tends to Dice: 2·900 / (2·900 + 100 + 100).
    assert adjusted_rand_index(Confusion(900_000, 100_000, 100_000, 10**12)) == pytest.approx(0.9, abs=1e-4)

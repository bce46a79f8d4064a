import numpy as np
import pytest
import torch
from hypothesis import given
from monai import metrics as monai
from scipy import ndimage
from skimage.morphology import skeletonize
from sklearn import metrics as sklearn

from CoronaryTopologyLib import Mask, Settings
from CoronaryTopologyLib.metrics.overlap import Confusion, adjusted_rand_index
from CoronaryTopologyLib.metrics.scores import score
from CoronaryTopologyLib.topology.shape import Shape
from Testing.blobs import blobs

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


def test_the_rand_index_survives_a_billion_voxels():
    # With so much background it tends to Dice: 2·900 / (2·900 + 100 + 100).
    assert adjusted_rand_index(Confusion(900_000, 100_000, 100_000, 10**12)) == pytest.approx(0.9, abs=1e-4)

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.losses import DiceLoss, SoftclDiceLoss

from training.data.patches import PatchBatch
from training.losses.objective import dice_loss, loss_terms, soft_cldice_loss, topology_loss
from training.losses.skeleton_recall import SkeletonRecallLoss
from training.losses.soft_bcs import SoftBCSLoss, count_junctions
from training.losses.targets import stub_points, tubed_skeleton
from training.recipe import Recipe


def junction(*stubs, sample=0, number=0):
    """Stub k is the first voxels of row k, as many as `stubs[k]`."""
    return torch.tensor([(sample, number, k, z, number, k) for k, length in enumerate(stubs) for z in range(length)])


def rows(*values):
    return torch.tensor(values, dtype=torch.float64).reshape(1, 1, -1, 1).repeat(2, 2, 1, 4)


def test_soft_bcs_by_hand():
    probability = rows(0.9, 0.7, 0.0)
    probability[0, 0, 2, :2] = torch.tensor([0.0, 0.2])
    # The means are 0.9, 0.7 and 0.1, so the weights go as e^-4, e^-3 and 1.
    expected = 1 - (0.9 * 0.0183156 + 0.7 * 0.0497871 + 0.1) / 1.0681027
    assert SoftBCSLoss()(probability, junction(4, 3, 2)).item() == pytest.approx(expected, abs=1e-6)


def test_soft_bcs_averages_the_junctions_that_have_two_stubs_in_the_patch():
    probability = rows(0.8, 0.8)
    probability[1] = 0.4
    cut = junction(2, 2, number=1)
    cut[2:, 3] -= 2  # its second stub lies at negative indices, which must not wrap round
    stubs = torch.cat([junction(2, 2), junction(1, 4, sample=1), junction(3, sample=1, number=1), cut])
    assert SoftBCSLoss()(probability[:, None], stubs).item() == pytest.approx((0.2 + 0.6) / 2)
    assert count_junctions(stubs[(stubs >= 0).all(dim=1)]) == 2


@pytest.mark.parametrize("stubs", [torch.zeros(0, 6), junction(3)])
def test_soft_bcs_without_a_junction_is_zero_and_can_be_differentiated(stubs):
    probability = rows(0.3).requires_grad_()
    loss = SoftBCSLoss()(probability, stubs)
    loss.backward()
    assert loss == 0
    assert not probability.grad.any()


def test_soft_bcs_passes_gradcheck():
    probability = torch.rand(2, 2, 3, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    stubs = torch.cat([junction(4, 3, 2), junction(2, 4, sample=1, number=1)])
    assert torch.autograd.gradcheck(lambda values: SoftBCSLoss()(values, stubs), probability.requires_grad_())


@given(st.lists(st.integers(0, 100), min_size=2, max_size=5, unique=True))
def test_soft_bcs_pulls_hardest_on_the_weakest_stub(percentages):
    probability = (rows(*percentages) / 100).requires_grad_()
    SoftBCSLoss()(probability, junction(*[4] * len(percentages))).backward()
    pull = -probability.grad[0, 0].sum(dim=1)
    assert pull.abs().argmax() == np.argmin(percentages)
    assert pull[np.argmin(percentages)] > 0


def test_two_channels_are_not_mistaken_for_the_foreground():
    with pytest.raises(ValueError, match="foreground"):
        SoftBCSLoss()(torch.ones(1, 2, 4, 4, 4), junction(2, 2))
    with pytest.raises(ValueError, match="shape"):
        SkeletonRecallLoss()(torch.ones(1, 2, 4, 4, 4), torch.ones(1, 1, 4, 4, 4))


def test_skeleton_recall_by_hand():
    probability, tube = torch.tensor([[0.9, 0.2, 0.4, 1.0]]), torch.tensor([[1, 0, 1, 0]])
    assert SkeletonRecallLoss()(probability, tube).item() == pytest.approx(1 - 1.3 / 2)
    assert SkeletonRecallLoss()(probability, tube * 0) == 0


def test_the_tube_is_the_skeleton_dilated_twice_and_clipped():
    thick, thin = np.zeros((2, 11, 11, 40), bool)
    thick[2:9, 2:9, 2:38] = thin[4:7, 4:7, 2:38] = True
    assert tubed_skeleton(thick)[:, :, 20].sum() == 13  # a diamond of radius 2
    assert np.array_equal(tubed_skeleton(thin)[:, :, 20], thin[:, :, 20])


def test_stubs_reach_eight_voxels_from_the_junction():
    label = np.zeros((41, 41, 3), bool)
    label[20, :21, 1] = True
    for step in range(15):
        label[20 - step, 20 + step, 1] = label[20 + step, 20 + step, 1] = True
    points = stub_points(label)
    assert not points[:, 3].any()
    assert sorted(np.bincount(points[:, 4])) == [5, 5, 8]  # five diagonal steps are 7.07 voxels
    assert np.array_equal(stub_points(label[None]), points)
    assert np.array_equal(tubed_skeleton(label[None, None]), label[None, None])
    for other in (np.stack([label, label]), label[..., 1]):
        with pytest.raises(ValueError, match="one 3D label"):
            stub_points(other)


@pytest.mark.parametrize(("loss", "error"), [("baseline", ValueError), ("betti", KeyError)])
def test_a_loss_with_no_term_of_its_own_never_trains_another(loss, error):
    with pytest.raises(error, match=loss):
        topology_loss(loss, None, None)


def test_soft_cldice_by_hand():
    # A line is its own soft skeleton. Of its 10 voxels the prediction has 6, and 2 others.
    label, prediction = torch.zeros(2, 1, 9, 9, 14)
    label[0, 2, 2, 2:12] = prediction[0, 2, 2, 2:8] = prediction[0, 6, 6, 2:4] = 1
    precision, sensitivity = (6 + 1) / (8 + 1), (6 + 1) / (10 + 1)
    assert soft_cldice_loss(prediction, label).item() == pytest.approx(1 - 2 / (1 / precision + 1 / sensitivity))


def test_dice_and_cldice_agree_with_monai():
    probability, noise = torch.rand(2, 1, 12, 12, 12, generator=torch.Generator().manual_seed(0))
    label = (probability + noise > 1.3).float()
    both = [torch.stack([1 - each, each], dim=1) for each in (probability, label)]
    assert abs(dice_loss(probability, label) - DiceLoss(include_background=False)(*both)) < 1e-6
    assert abs(soft_cldice_loss(probability, label) - SoftclDiceLoss(include_background=False)(*both)) < 2e-4


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("baseline", 0.35 * 0.4 + 0.15 * math.log(16 / 3) / 2 + 0.35 * 0.25),
        ("soft-bcs", 0.5 * 0.4 + 0.5 * math.log(16 / 3) / 2 + 0.05 * 0.25),
        ("skeleton-recall", 0.5 * 0.4 + 0.5 * math.log(16 / 3) / 2 + 0.05 * 0.25),
        ("weakest-link", 0.5 * 0.4 + 0.5 * math.log(16 / 3) / 2 + 0.05 * math.log(4 / 3)),
    ],
)
def test_the_objective_by_hand_and_in_float32_under_mixed_precision(loss, expected):
    # The probability is 3/4 everywhere and half of the voxels are vessel: Dice 0.6.
    logits = torch.stack([torch.zeros(1, 1, 4, 4), torch.full((1, 1, 4, 4), math.log(3))], dim=1)
    label = torch.zeros(1, 1, 4, 4, dtype=torch.bool)
    label[:, :, :2] = True
    batch = PatchBatch(
        label.float(), label, label, torch.full(label.shape, 0.5), junction(4, 4), junction(4, 4), ("a",)
    )
    recipe = Recipe.of(data="phantom", backbone="ct-fm", loss=loss, cache="cache")
    vesselness = torch.zeros(1, 1, 1, 4, 4) if loss == "baseline" else None
    assert loss_terms(recipe, logits, vesselness, batch)["loss"].item() == pytest.approx(expected, abs=1e-5)
    with torch.autocast("cpu"):
        assert {term.dtype for term in loss_terms(recipe, logits.bfloat16(), vesselness, batch).values()} == {
            torch.float32
        }

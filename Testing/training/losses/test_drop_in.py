import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from monai.data import MetaTensor
from torch.nn.functional import one_hot

from Testing.training.cases import fork
from training.losses.drop_in import DropInSkeletonRecallLoss, DropInSoftBCSLoss, DropInWeakestLinkLoss
from training.losses.skeleton_recall import SkeletonRecallLoss
from training.losses.soft_bcs import SoftBCSLoss
from training.losses.targets import stub_points, tubed_skeleton

each_loss = pytest.mark.parametrize("kind", [DropInSoftBCSLoss, DropInSkeletonRecallLoss, DropInWeakestLinkLoss])
FORKS = np.stack([fork(0)[1], fork(1)[1]])
TARGET = torch.from_numpy(FORKS)[:, None]


def noise(channels, seed=0):
    return torch.randn(2, channels, *FORKS.shape[1:], generator=torch.Generator().manual_seed(seed))


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sets(st.integers(1, 3)))
def test_they_equal_the_released_losses_on_the_stubs_and_tubes_of_the_augmented_target(seed, flips):
    labels, logits = np.flip(FORKS, tuple(flips)).copy(), noise(2, seed).requires_grad_()
    stubs = np.concatenate([np.insert(stub_points(label), 0, n, axis=1) for n, label in enumerate(labels)])
    tubes = np.stack([tubed_skeleton(label) for label in labels])
    for new, old, given_target in (
        (DropInSoftBCSLoss, SoftBCSLoss, stubs),
        (DropInSkeletonRecallLoss, SkeletonRecallLoss, tubes),
    ):
        ours = new()(logits, torch.from_numpy(labels)[:, None])
        released = old()(logits.softmax(dim=1)[:, 1], torch.from_numpy(given_target))
        assert 0.3 < ours.item() == pytest.approx(released.item(), abs=1e-6)
        assert torch.allclose(*(torch.autograd.grad(each, logits)[0] for each in (ours, released)), atol=1e-7)


@each_loss
def test_by_hand_with_several_labels_and_with_a_sigmoid(kind):
    cost = (lambda p: -np.log(p)) if kind is DropInWeakestLinkLoss else (lambda p: 1 - p)
    branches = TARGET * (1 + (torch.arange(FORKS.shape[-1]) > 12))
    assert kind()(torch.zeros_like(noise(4)), branches).item() == pytest.approx(cost(3 / 4))
    assert kind()(torch.full(TARGET.shape, np.log(4)), TARGET).item() == pytest.approx(cost(4 / 5))


@each_loss
def test_every_form_of_nnunet_and_monai_gives_the_same(kind):
    logits, coarse = noise(2), (..., *[slice(None, None, 2)] * 3)
    forms = [
        ([logits, logits[coarse]], [TARGET.short(), TARGET[coarse]]),
        (torch.stack([logits, -logits], dim=1), TARGET),
        (MetaTensor(logits), MetaTensor(TARGET.float())),
        (logits, one_hot(TARGET[:, 0].long()).movedim(-1, 1)),
        (logits, TARGET[:, 0].bool()),
        (logits[:, 1:] - logits[:, :1], TARGET),
    ]
    expected = kind()(logits, TARGET).item()
    assert [kind()(*form).item() for form in forms] == pytest.approx([expected] * len(forms))
    with torch.autocast("cpu"):
        mixed = kind()(logits.bfloat16(), TARGET)
    assert (mixed.dtype, mixed.item()) == (torch.float32, pytest.approx(expected, abs=2e-3 * max(1, expected)))


@each_loss
def test_with_no_vessel_but_an_ignored_one_it_is_zero_and_can_be_differentiated(kind):
    logits = noise(2).requires_grad_()
    loss = kind(ignore_label=2)(logits, TARGET * 2)
    loss.backward()
    assert loss == 0
    assert not logits.grad.any()


@each_loss
def test_shapes_that_do_not_fit_are_refused(kind):
    for logits, target in ((noise(2)[..., 0], TARGET[..., 0]), (noise(2), TARGET[..., 1:]), (noise(2), noise(3))):
        with pytest.raises(ValueError, match="1 or C channels"):
            kind()(logits, target)

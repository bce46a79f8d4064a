import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from training.losses.drop_in import DropInSoftBCSLoss, DropInWeakestLinkLoss
from training.losses.targets import centreline_points
from training.losses.weakest_link import WeakestLinkLoss

# A stem of three points, which forks into branches of two and one. Row k of the patch holds branch k.
TREE = torch.tensor(
    [
        (0, 0, branch, z, branch, beyond)
        for branch, own in enumerate([(6, 5, 4), (2, 1), (1,)])
        for z, beyond in enumerate(own)
    ]
)


def y_shape():
    """A stem of 21 voxels from x = 2, which is widest at its start, and arms of 15 and 10."""
    label = np.zeros((40, 40, 9), np.uint8)
    label[2:23, 20, 4] = label[1:6, 19:22, 3:6] = 1
    for sign, length in ((1, 15), (-1, 10)):
        label[23 + np.arange(length), 20 + sign * np.arange(1, length + 1), 4] = 1
    return label


def test_by_hand():
    surprise = torch.tensor([[[[0.1, 0.4, 0.45], [0.2, 0.9, 7], [0.3, 7, 7]]]], requires_grad=True)  # −ln p
    loss = WeakestLinkLoss()((-surprise).exp(), TREE)
    # The stem's costs are 0.6, 2 and 1.8, the first branch's 0.4 and 0.9, and the second's 0.3.
    assert loss.item() == pytest.approx((2 + 0.9 + 0.3) / (6 + 2 + 1))
    loss.backward()
    assert torch.allclose(surprise.grad[0, 0], torch.tensor([[0, 5, 0], [0, 1, 0], [1, 0, 0]]) / 9)
    assert WeakestLinkLoss()(torch.zeros(1, 1, 3, 3, dtype=torch.half), TREE).item() == pytest.approx(12 * math.log(10))


def test_each_sample_has_its_own_branches_and_points_outside_do_not_count():
    probability = torch.stack([torch.full((1, 3, 3), math.exp(-1)), torch.ones(1, 3, 3)])
    others = [TREE + torch.tensor(shift) for shift in ([1, 0, 0, 0, 0, 0], [0, 0, 0, -3, 0, 90])]
    assert WeakestLinkLoss()(probability, torch.cat([TREE, *others])).item() == pytest.approx(0.5)


@given(st.integers(0, 1000))
def test_the_gradient_is_right_and_never_lowers_a_probability(seed):
    probability = 0.01 + torch.rand(1, 1, 3, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))
    assert torch.autograd.gradcheck(lambda each: WeakestLinkLoss()(each, TREE), probability.requires_grad_())
    assert (torch.autograd.grad(WeakestLinkLoss()(probability, TREE), probability)[0] <= 0).all()


def test_the_tree_starts_at_its_ostium_or_else_where_it_is_widest():
    for label, x_of in ((y_shape(), lambda x: x), (y_shape()[::-1], lambda x: 39 - x)):
        points = centreline_points(label)
        beyond = {(x_of(x), y): length for x, y, _, _, length in points.tolist()}
        assert [beyond[at] for at in ((10, 20), (22, 20), (23, 21), (23, 19), (37, 35))] == [38, 26, 15, 10, 1]
        stem, arm, other = (set(points[np.sign(points[:, 1] - 20) == side, 3]) for side in (0, 1, -1))
        assert (len(arm), len(other), len(stem | arm | other) - len(stem)) == (1, 1, 2)
    from_the_arm = centreline_points(y_shape(), [(38, 36, 4)])
    assert from_the_arm[from_the_arm[:, 4].argmax(), :3].tolist() == [37, 35, 4]


def test_a_cut_far_from_any_junction_costs_by_what_it_cuts_off():
    def cost(kind, *at):
        logits = 60.0 * torch.from_numpy(y_shape())[None, None] - 30
        logits[(0, 0, *at)] = -30
        return kind()(logits, torch.from_numpy(y_shape())[None]).item()

    stem, arm = (cost(DropInWeakestLinkLoss, *at) for at in ((10, 20, 4), (33, 31, 4)))
    assert stem / arm == pytest.approx(38 / 5)
    assert cost(DropInSoftBCSLoss, 10, 20, 4) == pytest.approx(0, abs=1e-6)

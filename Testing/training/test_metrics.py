import math
import multiprocessing

import numpy as np
import pytest
import torch
from monai.data import MetaTensor, decollate_batch
from monai.metrics import DiceMetric, HausdorffDistanceMetric
from torch.nn.functional import one_hot

from CoronaryTopologyLib import InputError
from Testing.training.cases import fork
from training.metrics import TopologyMetric

WHOLE = torch.from_numpy(fork(0)[1])[None, None]
STEM = WHOLE * (torch.arange(30) < 6)  # it ends far before the fork
EMPTY = 0 * WHOLE
PREDICTIONS, LABELS = torch.cat([WHOLE, STEM, WHOLE, EMPTY, WHOLE]), torch.cat([WHOLE, WHOLE, EMPTY, WHOLE, WHOLE])


def channels(labels, count=2):
    return one_hot(labels[:, 0].long(), count).movedim(-1, 1)


def test_what_is_undefined_is_left_out_of_the_mean():
    metric = TopologyMetric("bcs", get_not_nans=True)
    np.testing.assert_equal(metric(PREDICTIONS[:3], LABELS[:3]).numpy(), [[1], [0], [np.nan]])
    metric(PREDICTIONS[3:], LABELS[3:])
    assert [each.item() for each in metric.aggregate()] == [0.5, 4]
    metric.reset()
    noise = torch.randn(2, 2, *WHOLE.shape[2:], generator=torch.Generator().manual_seed(0))
    noise[1] = channels(WHOLE) * math.nan
    assert metric(noise, LABELS[:2]).isnan().all()
    assert metric.aggregate()[0].isnan()


def test_every_form_gives_the_same():
    found, wanted = PREDICTIONS[:2], LABELS[:2]
    forms = [
        (channels(found).bool(), channels(wanted).float()),
        ((channels(found) + 3).bfloat16(), 14 * wanted),
        (channels(found).float().softmax(dim=1).half(), wanted.bool()),
        (found.double(), channels(wanted)),
        ((4.0 * found - 3.9).requires_grad_(), wanted),
        (decollate_batch(MetaTensor(channels(found))), decollate_batch(MetaTensor(wanted))),
    ]
    for form in forms:
        assert TopologyMetric("bcs")(*form).tolist() == [[1], [0]]


@pytest.mark.parametrize("include_background", [False, True])
def test_each_class_is_scored_as_monai_scores_it(include_background):
    found, wanted = (each * (1 + (torch.arange(30) > cut)) for each, cut in ((LABELS[:2], 12), (LABELS[:2], 16)))
    expected = DiceMetric(include_background)(channels(found, 3), channels(wanted, 3))
    ours = TopologyMetric("dice", include_background=include_background)
    for form in ((channels(found, 3), channels(wanted, 3)), (found, channels(wanted, 3)), (channels(found, 3), wanted)):
        assert torch.allclose(ours(*form), expected)


def test_the_spacing_is_a_meta_tensors_own_unless_it_is_given():
    moved, spacing = WHOLE.roll(2, dims=4), (0.5, 0.5, 0.8)
    expected = HausdorffDistanceMetric(True, percentile=95)(moved, WHOLE, spacing=spacing).item()
    placed = MetaTensor(WHOLE, affine=torch.diag(torch.tensor([*spacing, 1])))
    assert TopologyMetric("hd95_mm")(moved, placed).item() == pytest.approx(expected)
    assert TopologyMetric("hd95_mm", spacing_mm=spacing)(moved, WHOLE).item() == pytest.approx(expected)


def test_two_processes_with_unequal_shares_give_what_one_gives(tmp_path):
    def mean_dice(share):
        metric = TopologyMetric("dice")
        metric(PREDICTIONS[share], LABELS[share])
        return metric.aggregate().item()

    def work(rank):
        torch.set_num_threads(1)  # a fork has none of the others
        torch.distributed.init_process_group("gloo", init_method=(tmp_path / "meet").as_uri(), rank=rank, world_size=2)
        (tmp_path / str(rank)).write_text(str(mean_dice(slice(rank, None, 2))))

    ranks = [multiprocessing.get_context("fork").Process(target=work, args=(rank,), daemon=True) for rank in (0, 1)]
    for each in ranks:
        each.start()
    for each in ranks:
        each.join(120)
    by_hand = (1 + 2 * STEM.sum().item() / (STEM.sum() + WHOLE.sum()).item() + 0 + 1) / 4
    means = [mean_dice(slice(None)), *(float((tmp_path / rank).read_text()) for rank in "01")]
    assert means == pytest.approx([by_hand] * 3)


def test_a_mistake_is_named():
    with pytest.raises(InputError, match="no metric 'BSC'"):
        TopologyMetric("BSC")
    for form in ((WHOLE[0], WHOLE[0]), (WHOLE, LABELS), (channels(WHOLE), channels(WHOLE, 3))):
        with pytest.raises(InputError, match="same C"):
            TopologyMetric()(*form)

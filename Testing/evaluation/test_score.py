"""`score`, on bare arrays."""

import math
from functools import cache

import nibabel
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from CoronaryTopologyLib import InputError, Settings, evaluate, score
from CoronaryTopologyLib.evaluation import traced
from CoronaryTopologyLib.evaluation.chosen_scores import KEYS
from CoronaryTopologyLib.topology import shape
from Testing.cases import SPACING_MM, damaged, phantom, point_on
from Testing.cuts import erase_ball
from Testing.shared_data import imagecas_expected, imagecas_path


@cache
def arrays():
    return damaged().to_array(), phantom().mask.to_array()


def y_shape(arms=3):
    """Lines that meet at one junction."""
    label = np.zeros((30, 30, 5), np.uint8)
    label[2:15, 14, 2] = 1
    for sign in (1, -1)[: arms - 1]:
        label[np.arange(15, 27), 14 + sign * np.arange(1, 13), 2] = 1
    return label


def test_by_hand():
    assert score(y_shape(2), y_shape(), 1) == {"bcs": 1.0, "dice": 2 * 25 / (25 + 37)}  # δ = 3 reaches the lost stub
    assert score(y_shape(2), y_shape(), 1, "bcs", settings=Settings(delta=1)) == {"bcs": 0.0}
    assert score(np.roll(y_shape(), 1, axis=2), y_shape(), (1, 1, 0.25), ["hd95_mm"]) == {"hd95_mm": 0.25}


def test_every_metric_is_evaluates():
    result = evaluate(damaged(), phantom().mask)
    expected = {key: len(result.breaks) if key == "breaks" else getattr(result.metrics, key) for key in KEYS}
    assert score(*arrays(), SPACING_MM, KEYS) == pytest.approx(expected)
    assert expected["breaks"] == 1


def test_an_imagecas_pair_gets_the_authors_values(data):
    prediction, reference = (nibabel.load(imagecas_path(1, edit)) for edit in ("rough", None))
    expected = {key: imagecas_expected(1)["edits"]["rough"]["metrics"][key] for key in ("bcs", "dice")}
    found = score(prediction.dataobj, np.asarray(reference.dataobj, np.uint8), reference.header.get_zooms())
    assert found == pytest.approx(expected, abs=1e-6)


@settings(max_examples=5)
@given(st.permutations(range(3)), st.sets(st.integers(0, 2)))
def test_named_axes_undo_any_order(order, flips):
    axes = "".join(("RPI" if at in flips else "LAS")[axis] for at, axis in enumerate(order))
    turned = (np.flip(each.transpose(order), tuple(flips)) for each in arrays())
    keys = ("bcs", "cldice", "hd95_mm")
    assert score(*turned, np.take(SPACING_MM, order), keys, axes=axes) == score(*arrays(), SPACING_MM, keys)


@pytest.mark.parametrize(("order", "flips"), [((0, 1, 2), 0), ((2, 1, 0), 1), ((1, 2, 0), (0, 2))])
def test_both_trees_are_searched_for_breaks_whichever_way_the_heart_lies(order, flips):
    cut = erase_ball(damaged(), point_on(phantom(), "RCA", 0.6), 3).to_array()
    turned = (np.flip(each.transpose(order), flips) for each in (cut, arrays()[1]))
    assert score(*turned, np.take(SPACING_MM, order), "breaks") == {"breaks": 2}


def test_only_what_is_asked_for_is_computed(monkeypatch):
    monkeypatch.setattr(traced, "trace", None)
    assert score(y_shape(), y_shape(), 1) == {"bcs": 1, "dice": 1}
    monkeypatch.setattr(shape, "thin", None)
    assert score(y_shape(), y_shape(), 1, ["dice", "hd95_mm", "betti0"]) == {"dice": 1, "hd95_mm": 0, "betti0": 1}


def test_every_form_of_a_mask_gives_the_same():
    mask = torch.from_numpy(y_shape(2))
    forms = [mask.bool(), 7 * mask.long(), (0.2 + 0.4 * mask).bfloat16(), (3.2 * mask - 3).requires_grad_()]
    forms += [mask[None, None].half(), np.asfortranarray(mask.double().numpy()), 1.02 * mask.numpy() - 0.01]
    expected = {"dice": 50 / 62, "auc": (25 / 37 + 1) / 2}
    for form in forms:
        assert score(form, y_shape(), 1, expected) == pytest.approx(expected)


def test_what_is_undefined_is_nan():
    def defined(prediction, reference):
        values = score(prediction, reference, 1, ["dice", "bcs", "hd95_mm", "breaks"])
        return {key: value for key, value in values.items() if not math.isnan(value)}

    label = y_shape()
    assert defined(0 * label, label) == {"dice": 0, "bcs": 0, "breaks": 1}
    assert defined(label, 0 * label) == defined(label * np.nan, label) == {}
    assert defined(np.random.default_rng(0).random(label.shape), label).keys() == {"dice"}
    assert "bcs" not in defined(label, y_shape(2))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"metrics": ["ffr"]}, "no metric 'ffr'.*breaks"),
        ({"prediction": y_shape()[1:]}, r"\(29, 30, 5\) and \(30, 30, 5\)"),
        ({"prediction": np.stack([y_shape()] * 2)}, "TopologyMetric"),
        ({"reference": y_shape() * np.nan}, "reference has NaN"),
        ({"spacing_mm": (1, 1)}, "spacing_mm"),
        ({"spacing_mm": -1}, "spacing_mm"),
        ({"axes": "LRS"}, "axes is 'LRS'"),
    ],
)
def test_a_mistake_in_the_call_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        score(**{"prediction": y_shape(), "reference": y_shape(), "spacing_mm": 1} | change)

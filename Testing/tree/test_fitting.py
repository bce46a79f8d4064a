"""The script that fits the search's weights."""

import numpy as np
import pytest

from CoronaryTopologyLib.centreline.tracing import trace
from CoronaryTopologyLib.topology.shape import Shape
from CoronaryTopologyLib.tree.gaps import Gaps
from CoronaryTopologyLib.tree.starts import Starts
from CoronaryTopologyLib.tree.weights import weights
from training.tree.choices import Choice, gap_choices, ostium_choices
from training.tree.damage import examples_of
from training.tree.fitting import fit


def test_an_option_that_is_right_three_times_in_four_gets_those_odds():
    choices = [Choice({"sign": np.array([1, 0])}, np.array([right, not right])) for right in [True, True, True, False]]
    assert fit(choices * 500) == pytest.approx({"sign": np.log(3)}, abs=0.01)


def test_the_shipped_weights_are_those_of_the_evidence_that_the_script_gathers():
    example, _ = examples_of(4, 1)
    gaps = Gaps.of(trace(Shape(example.mask)))
    (ostia,), (first, *_) = ostium_choices(example, Starts(gaps)), gap_choices(example, gaps)
    assert (first.evidence.keys(), ostia.evidence.keys()) == (weights()["gaps"].keys(), weights()["ostia"].keys())

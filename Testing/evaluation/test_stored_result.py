"""A result.json of each released format must open whole, for ever. This one is of a phantom."""

import json
import math

import pytest

from CoronaryTopologyLib import InputError, read_result, write_result
from Testing.shared_data import ROOT

FORMAT_1 = ROOT / "Testing" / "stored" / "result-format-1.json"


def assert_holds(new, old):
    """Later releases may add keys, but lose none."""
    if isinstance(old, dict):
        for key in old.keys() - {"format"}:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


def test_format_1_opens_whole_and_can_be_reported(tmp_path):
    result = read_result(FORMAT_1)
    assert [(each.kind, each.territory) for each in result.breaks] == [("gap", "LAD")]
    write_result(result, tmp_path)
    assert_holds(json.loads((tmp_path / "result.json").read_text()), json.loads(FORMAT_1.read_text()))
    assert "The LAD has a gap" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_format_1_gets_what_it_lacks_and_keeps_it_when_written_again(tmp_path):
    result = read_result(FORMAT_1)
    flow, tree = result.flow.prediction, result.centrelines.prediction
    assert [flow.territories[each].decision for each in ("LAD", "LCx", "RCA")] == [
        "indeterminate",
        "negative",
        "positive",
    ]
    assert (flow.probability_positive, result.flow.paper) == (None, None)
    ((before, beyond),) = tree.links
    lad = tree.main_vessels["LAD"]
    assert lad[lad.index(before) + 1] == beyond
    assert math.dist(tree.points_ras_mm[before], result.breaks[0].position_ras_mm) < 6
    write_result(result, tmp_path, report=False)
    assert read_result(tmp_path / "result.json") == result


@pytest.mark.parametrize(
    "damage",
    [
        lambda document: json.dumps(document | {"flow": None}),
        lambda document: json.dumps(document | {"metrics": document["metrics"] | {"dice": "high"}}),
        lambda document: json.dumps(document | {"breaks": [document["breaks"][0] | {"kind": "hole"}]}),
        lambda document: json.dumps(document | {"warnings": "none"}),
        lambda document: "[" * 100_000,
    ],
)
def test_a_result_with_impossible_values_is_refused(damage, tmp_path):
    (tmp_path / "edited.json").write_text(damage(json.loads(FORMAT_1.read_text())))
    with pytest.raises(InputError, match=r"edited\.json is damaged"):
        read_result(tmp_path / "edited.json")

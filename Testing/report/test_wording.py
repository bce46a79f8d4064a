"""What a reader is told, on results that are edited by hand from a stored one."""

import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from CoronaryTopologyLib import read_result
from CoronaryTopologyLib.findings.values import Place
from CoronaryTopologyLib.lumen.findings import Reading, Verdict
from CoronaryTopologyLib.report.headline import sentences
from CoronaryTopologyLib.report.kinds import KINDS, listed, marked
from CoronaryTopologyLib.report.numbers import format_ffr, format_metric
from CoronaryTopologyLib.report.wording import ffr_table, flow_note, headline, names_note

STORED = read_result(Path(__file__).parents[1] / "stored" / "result-format-1.json")
"""Physiological, with a gap in the LAD and a stenosis in the RCA, from before there were decisions."""
PREDICTED = STORED.flow.prediction
HEALTHY = replace(STORED.flow.reference, range_crosses_threshold=False)


def with_flow(result=STORED, **changes):
    return replace(result, flow=replace(result.flow, **changes))


def intact(**changes):
    return with_flow(replace(STORED, breaks=()), prediction=replace(HEALTHY, **changes))


def everything(result):
    cells = [cell for row in ffr_table(result) for cell in row]
    return " ".join([headline(result), flow_note(result), *cells, *(each.text for each in listed(result))])


def test_a_stored_result_with_a_gap_is_positive_or_indeterminate_but_never_negative():
    assert sentences(STORED)[0].startswith("Positive")
    result = with_flow(prediction=replace(PREDICTED, min_ffr=0.9, positive=False))
    first = sentences(result)[0]
    assert first == "Indeterminate, because a gap in the LAD may hide a tight stenosis or an occlusion."
    rows = {title: cells for title, *cells in ffr_table(result)}
    assert rows["LAD"][0].startswith("indeterminate")
    assert rows["Whole case"][0].startswith("indeterminate")
    assert rows["LCx"][0].endswith("(negative)")


def test_a_doubt_or_a_near_thing_comes_before_the_number():
    assert re.match(r"Negative: the minimum FFR is 0\.\d\d, in the", headline(intact()))
    assert headline(intact(doubts=("it is odd",))).startswith("Check this result, because it is odd. Negative")
    assert headline(intact(range_crosses_threshold=True)).startswith("Negative, though a small change of flow")


def test_the_calibrated_model_never_says_positive_or_negative():
    low = replace(PREDICTED, min_ffr=0.7, positive=True)
    text = everything(with_flow(model="calibrated", prediction=low, agreement=False))
    assert "on opposite sides of 0.80" in text
    assert "nothing about the patient" in text
    assert not re.search("positive|negative|indeterminate|grey zone", text, re.IGNORECASE)


def test_only_one_length_is_said_to_be_cut_off():
    lad = replace(PREDICTED.territories["LAD"], unperfused_mm=297.0)
    result = with_flow(prediction=replace(PREDICTED, territories={**PREDICTED.territories, "LAD": lad}))
    text = everything(replace(result, breaks=(replace(STORED.breaks[0], cut_off_mm=288.0),)))
    assert set(re.findall(r"cuts? off (\d+) mm|(\d+) mm cut off", text)) == {("288", "")}
    assert "297 mm without flow" in text


def test_a_fork_that_fails_with_no_break_is_not_called_a_break():
    junctions = (replace(STORED.junctions[0], preserved=False),)
    result = replace(
        intact(), junctions=junctions, metrics=replace(STORED.metrics, junctions=22, junctions_preserved=19)
    )
    assert "No vessel is cut off, though the centreline departs from the reference's at 3 of 22" in headline(result)
    assert [each.title for each in listed(result)] == ["Mismatched fork"]


def test_lesions_are_placed_graded_and_listed_for_the_reference_too():
    place = Place(branch="RCA", segment="mid RCA", segment_number=2, from_ostium_mm=48.2, unsure=False)
    lesion = replace(PREDICTED.lesions[0], place=place, grade="moderate", min_diameter_mm=1.2, min_area_mm2=1.13)
    unsure = replace(lesion, place=replace(place, unsure=True))
    result = with_flow(prediction=replace(PREDICTED, lesions=(lesion,)), reference=replace(HEALTHY, lesions=(unsure,)))
    assert [each.heading for each in listed(result)] == [
        "Gap: LAD",
        "Moderate stenosis: mid RCA, 48 mm from the ostium",
        "Moderate stenosis in the reference: mid RCA (name unsure), 48 mm from the ostium",
    ]
    assert "minimal lumen of 1.2 mm (1.1 mm²)" in listed(result)[1].text
    assert all(each.kind == key for key, found in marked(result).items() for each in found)


def test_a_stent_gives_ffr_before_and_after_and_shows_what_the_other_lesion_then_costs():
    opened = PREDICTED.lesions[0]
    other = replace(opened, position_ras_mm=(0.0, 0.0, 0.0), ffr_drop=0.04)
    rca = replace(HEALTHY.territories["RCA"], min_ffr=0.88, decision="negative")
    stented = replace(
        HEALTHY, min_ffr=0.88, decision="negative", territories={"RCA": rca}, lesions=(replace(other, ffr_drop=0.07),)
    )
    result = with_flow(prediction=replace(PREDICTED, lesions=(opened, other)), stented=stented)
    _, first, second = (each.text for each in listed(result))
    assert first.endswith("With a virtual stent here, the RCA's minimum FFR goes from 0.79 to 0.88 (negative).")
    assert second.endswith("With stenting elsewhere, it drops by 0.07 here.")
    assert "After virtual stenting, the minimum FFR is 0.88 (negative)." in sentences(result)
    assert ffr_table(result)[0][1:] == ["Prediction", "With stent", "Reference"]


@pytest.mark.parametrize("verdict", get_args(Verdict))
def test_a_gap_is_worded_as_what_the_ct_suggests(verdict):
    reading = Reading(reason="so it looks", before_hu=400, lowest_hu=90, after_hu=380)
    result = replace(STORED, breaks=(replace(STORED.breaks[0], ct=verdict, ct_reading=reading),))
    assert re.search(rf"The CT (suggests that .*|is ){verdict} there\.", headline(result))
    assert f"{verdict}: so it looks. Attenuation is 400 HU before the gap, 90 at" in listed(result)[0].text


def test_an_unsure_name_says_so():
    assert names_note(STORED) == ""
    assert names_note(intact(dominance="right")) == "The circulation is right-dominant."
    unsure = intact(dominance="left", dominance_unsure=True, unsure_names=("D2", "OM1"))
    assert names_note(unsure).endswith("unsure dominance, and may be left-dominant. These names are unsure: D2, OM1.")


def test_no_two_kinds_share_a_colour():
    assert len({kind.colour for kind in KINDS.values()}) == len(KINDS)


@pytest.mark.parametrize(("ffr", "text"), [(0.8, "0.80"), (0.8001, "0.801"), (0.796, "0.80"), (0.81, "0.81")])
def test_a_negative_ffr_never_reads_as_the_threshold(ffr, text):
    assert format_ffr(ffr) == text


def test_a_nearly_perfect_score_never_reads_as_perfect():
    assert [format_metric("dice", value) for value in (0.9999, 1.0)] == ["0.999", "1.000"]

"""What a reader is told, on results that are edited by hand from a stored one."""

import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from CoronaryTopologyLib import read_result
from CoronaryTopologyLib.decision.doubts import Doubt
from CoronaryTopologyLib.decision.rule import decide
from CoronaryTopologyLib.findings.values import Place
from CoronaryTopologyLib.flow.values import Paper, Territory
from CoronaryTopologyLib.lumen.findings import Reading, Verdict
from CoronaryTopologyLib.report.headline import sentences
from CoronaryTopologyLib.report.kinds import KINDS, listed, marked
from CoronaryTopologyLib.report.numbers import format_ffr, format_metric
from CoronaryTopologyLib.report.wording import cautions, ffr_table, flow_note, headline, names_note

STORED = read_result(Path(__file__).parents[1] / "stored" / "result-format-1.json")
"""Physiological, with a gap in the LAD and a stenosis in the RCA, from before there were decisions."""
PREDICTED, HEALTHY = STORED.flow.prediction, STORED.flow.reference


def with_flow(result=STORED, **changes):
    return replace(result, flow=replace(result.flow, **changes))


def intact(**changes):
    return with_flow(replace(STORED, breaks=()), prediction=replace(HEALTHY, **changes))


def decided(*doubts, **minima):
    """Each artery's interval is from 0.08 under its FFR to 0.09 over. One that is None is absent."""

    def sampled(ffr):
        return {"min_ffr": ffr, "min_ffr_range": (ffr - 0.08, ffr + 0.09), "probability_positive": float(ffr <= 0.8)}

    minima = {"LAD": 0.88, "LCx": 0.9, "RCA": 0.89} | minima
    territories = {
        name: Territory(status="perfused", unperfused_mm=0, **sampled(ffr))
        if ffr
        else Territory(status="absent", unperfused_mm=0, min_ffr=None)
        for name, ffr in minima.items()
    }
    flow = replace(HEALTHY, territories=territories, **sampled(min(filter(None, minima.values()))))
    return with_flow(replace(STORED, breaks=(), warnings=()), prediction=decide(flow, list(doubts)), reference=None)


def everything(result):
    cells = [cell for row in ffr_table(result) for cell in row]
    findings = (each.text for each in listed(result))
    return " ".join([headline(result), *cautions(result), flow_note(result), *cells, *findings])


def test_a_stored_result_with_a_gap_is_positive_or_indeterminate_but_never_negative():
    assert sentences(STORED)[0] == "Positive: FFR 0.79 in the RCA."
    rows = {title: cells for title, *cells in ffr_table(STORED)}
    assert rows["LAD"][0].startswith("indeterminate")
    assert rows["LCx"][0].endswith(", negative")
    assert "a gap in the LAD may hide" in cautions(STORED)[0]


def test_an_earlier_releases_range_is_no_interval():
    assert PREDICTED.min_ffr_range
    assert not re.search(r"90%|\(0\.\d+ to", everything(STORED))


def test_a_decision_is_said_once_with_its_interval():
    result = decided(LAD=0.72)
    assert sentences(result)[0] == "Positive: FFR 0.72 (0.64 to 0.81) in the LAD."
    assert sentences(decided())[0] == "Negative: FFR 0.88 (0.80 to 0.97) in the LAD."
    assert ffr_table(result)[1] == ["LAD", "0.72 (0.64 to 0.81), positive"]
    assert "90% interval" in flow_note(result)
    assert cautions(result) == []


@pytest.mark.parametrize("lad", [0.72, 0.88])
def test_each_doubt_is_said_once_and_one_about_the_whole_mask_before_the_number(lad):
    doubts = [Doubt("unlike_a_heart"), Doubt("fusion", "LCx"), Doubt("gap", "RCA")]
    result = decided(*doubts, LAD=lad)
    warned = (f"Check the ostia, names and FFR of mine: {doubts[0].clause}.", "Something else.")
    result = with_flow(replace(result, warnings=warned), reference=result.flow.prediction)
    assert [everything(result).count(each.clause) for each in doubts] == [1, 1, 1]
    assert sentences(result)[0].endswith(f"because {doubts[0].clause}.")
    assert cautions(result)[-1] == "Something else."


def test_a_case_that_lacks_an_artery_says_that_the_others_are_decided():
    assert sentences(decided(RCA=None))[:2] == [
        "Indeterminate, because no RCA was found, so it is occluded or was not segmented.",
        "The LAD and LCx are negative: lowest FFR 0.88 (0.80 to 0.97).",
    ]
    assert "As segmented: FFR 0.88 (0.80 to 0.97) in the LAD." in sentences(decided(Doubt("fusion", "LAD")))


def test_noise_comes_first_with_no_list_of_gaps():
    noise = Doubt("noise", None, {"pieces": 4000, "length_mm": 9000})
    result = replace(decided(Doubt("gap", "LAD"), noise, LAD=0.5), breaks=STORED.breaks)
    assert sentences(result) == [f"Indeterminate, because {noise.clause}."]
    assert "gap" not in everything(result)
    assert names_note(with_flow(result, prediction=replace(result.flow.prediction, dominance="left"))) == ""


def test_a_gap_that_the_reference_has_too_is_not_denied():
    result = decided(Doubt("gap", "LAD"))
    result = with_flow(result, reference=result.flow.prediction)
    assert "No vessel is cut off that the reference connects (Dice" in headline(result)


def test_the_calibrated_model_never_says_positive_or_negative():
    result = read_result(Path(__file__).parents[1] / "stored" / "0.2.0" / "result-with-reference" / "result.json")
    text = everything(result)
    assert "The calibrated FFR agrees with the reference's (0.70 against" in text
    assert "nothing about the patient" in text
    assert not re.search("positive|negative|indeterminate|grey zone", text, re.IGNORECASE)


def test_the_papers_agreement_stands_beside_the_decision():
    result = with_flow(decided(), paper=Paper(prediction=0.7, reference=0.85, agreement=False))
    assert "calibrated FFR disagrees with the reference's (0.70 against 0.85, on opposite sides" in flow_note(result)
    assert "0.70" not in headline(result)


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
    assert first.endswith("With a virtual stent here, the RCA's minimum FFR goes from 0.79 to 0.88, negative.")
    assert second.endswith("With stenting elsewhere, it drops by 0.07 here.")
    assert "After virtual stenting, FFR is lowest in the RCA: 0.88, negative." in sentences(result)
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

"""What a CT might show is written into a healthy phantom's result, at places that the tests choose."""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from CoronaryTopologyLib import evaluate, read_result
from CoronaryTopologyLib.evaluation.result import CtProfile
from CoronaryTopologyLib.findings.values import Mismatch, Unseen
from CoronaryTopologyLib.flow.values import Lesion, Region
from CoronaryTopologyLib.report.cad_rads import stenosis_category
from CoronaryTopologyLib.report.segment_table import segment_rows
from CoronaryTopologyLib.report.wording import format_region_ffr
from Testing.cases import damaged, phantom
from Testing.shared_data import ROOT

ARTERY_OF = {1: "RCA", 2: "RCA", 5: "LM", 6: "LAD", 7: "LAD", 8: "LAD", 9: "LAD", 11: "LCx", None: "RCA"}


@cache
def healthy():
    return evaluate(phantom().mask)


def middle_of(number):
    line = healthy().centrelines.prediction
    points = [point for point, each in zip(line.points_ras_mm, line.segment, strict=True) if each == number]
    return points[len(points) // 2]


def at(number, **values):
    return {"position_ras_mm": middle_of(number), "territory": ARTERY_OF[number], "length_mm": 5, **values}


def lesions_of(stenoses):
    return tuple(
        Lesion(**at(number), diameter_stenosis=share, ffr=0.9, ffr_drop=0.1) for number, share in stenoses.items()
    )


def mismatch(kind, number, mask=0.0, ct=0.0):
    ends = (middle_of(number),) * 2
    return Mismatch(
        **at(number, kind=kind, ends_ras_mm=ends),
        mask_diameter_mm=3,
        ct_diameter_mm=1,
        mask_stenosis=mask,
        ct_stenosis=ct,
    )


def checked(on_ct=None, in_mask=None, unread=(), doubts=(), **found):
    """The CT gives no radius in the `unread` segments."""
    result = healthy()
    line, flow = result.centrelines.prediction, result.flow.prediction
    radii = [None if each in unread else radius for radius, each in zip(line.radius_mm, line.segment, strict=True)]
    line = replace(line, ct=CtProfile(points_ras_mm=line.points_ras_mm, radius_mm=radii, error_mm=radii, ffr=line.ffr))
    mask, ct = (replace(flow, lesions=lesions_of(each or {}), doubt_codes=doubts) for each in (in_mask, on_ct))
    flows = replace(result.flow, prediction=mask, ct=ct)
    return replace(result, flow=flows, centrelines=replace(result.centrelines, prediction=line), **found)


def table(result):
    return {row.number: row.finding for row in segment_rows(result)}


def code(result):
    return stenosis_category(result, segment_rows(result)).code


def test_a_mask_alone_gives_its_lesion_and_its_gap_and_no_category():
    result = evaluate(damaged())
    rows = {row.number: row for row in segment_rows(result)}
    assert list(rows) == list(range(1, 19))
    assert rows[2].stenosis == pytest.approx(0.6, abs=0.06)  # drawn a third of the way down the RCA
    assert [number for number, row in rows.items() if row.grade] == [2]
    assert (rows[8].finding != "None seen", "gap" in rows[8].comment) == (True, True)
    assert (rows[17].finding, rows[17].comment, rows[6].finding) == ("Not assessed", "not in the mask", "None seen")
    assert stenosis_category(result, list(rows.values())) is None


def test_a_stenosis_is_the_cts_and_not_the_masks():
    found = mismatch("hidden stenosis", 6, ct=0.75), mismatch("false stenosis", 2, mask=0.7)
    result = checked(on_ct={6: 0.75}, in_mask={2: 0.7}, mismatches=found)
    rows = {row.number: (row.finding, row.comment) for row in segment_rows(result)}
    assert (rows[6], rows[2]) == (("75%, severe", "the mask has none"), ("None seen", "the mask has 70%"))


@pytest.mark.parametrize(
    ("stenoses", "expected"),
    [
        ({}, "0 or 1"),
        ({6: 0.25, 5: 0.494}, "2"),
        ({9: 0.496}, "3"),
        ({None: 0.69}, "3"),
        ({6: 0.7, 7: 0.8, 1: 0.999}, "4A"),
        ({5: 0.5}, "4B"),
        ({9: 0.7, 11: 0.7, 1: 0.7}, "4B"),
    ],
)
def test_the_category_follows_the_worst_stenosis(stenoses, expected):
    assert code(checked(stenoses)) == expected


def test_an_occlusion_is_category_5():
    result = checked({7: 0.997}, mismatches=(mismatch("hidden stenosis", 7, ct=1.0),))
    assert (table(result)[7], code(result)) == ("Occluded", "5")


def blinded(how, number):
    match how:
        case "unseen":
            return {"unseen": (Unseen(**at(number, ends_ras_mm=(middle_of(number),) * 2, reason="of calcium")),)}
        case "unread":
            return {"unread": [number]}
    return {"mismatches": (mismatch(how, number),)}


@given(
    st.sampled_from(["unseen", "unread", "runs on", "no vessel"]),
    st.sampled_from([1, 2, 5, 6, 7, 8, 9]),
    st.sampled_from([(0.3, "N"), (0.6, "3/N"), (0.8, "4A/N")]),
)
def test_what_the_ct_could_not_show_is_never_cleared(how, number, elsewhere):
    result = checked({11: elsewhere[0]}, **blinded(how, number))
    assert table(result)[number] in ("Not assessed", "Not fully assessed")
    assert code(result) == elsewhere[1]


def test_an_unseen_stretch_counts_in_each_segment_that_it_crosses():
    stretch = Unseen(**at(7, ends_ras_mm=(middle_of(6), middle_of(8)), reason="of motion"))
    rows = table(checked({6: 0.3}, unseen=(stretch,)))
    assert [rows[each] for each in (5, 6, 7, 9)] == [
        "None seen",
        "30%, mild, or more",
        "Not fully assessed",
        "None seen",
    ]


@pytest.mark.parametrize(("doubt", "expected"), [("short_artery", "N"), ("mirrored", "N"), ("no_lesion", "0 or 1")])
def test_a_doubt_that_the_tree_is_whole_makes_it_n(doubt, expected):
    assert code(checked(doubts=(doubt,))) == expected


def test_a_stored_result_with_no_segments_gets_no_table():
    assert segment_rows(read_result(ROOT / "Testing/stored/0.2.0/result-with-cta/result.json")) == []


@pytest.mark.parametrize(("lost", "text"), [(0.96, "mostly no flow"), (0.2, "0.99 where perfused"), (0, "0.99")])
def test_a_stumps_mean_ffr_is_not_its_regions(lost, text):
    region = Region(mass_g=40, share=0.3, ffr_prediction=0.99, ffr_reference=None, unperfused_share=lost)
    assert format_region_ffr(region) == text

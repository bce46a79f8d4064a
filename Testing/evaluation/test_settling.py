"""What a reader settles: stents of a size, lesions as measured, and dismissals."""

import json
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from CoronaryTopologyLib import Dismissal, InputError, Settings, Stretch, evaluate
from CoronaryTopologyLib.evaluation.case import compared, flow_of
from CoronaryTopologyLib.evaluation.result_json import from_json, to_json
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.phantom.heart import Stenosis, make_phantom
from CoronaryTopologyLib.report import kinds, wording
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing import cases
from Testing.benchmarks.stenoses import DOWN, FROM_THE_ORIGIN
from Testing.stenoses import FIRST_LESION_MM, narrowed_tube

WIDTH_MM = 3.5


@cache
def tube(*lesions):
    return TracedMask(narrowed_tube(WIDTH_MM, lesions, DOWN))


def on_tube(drawn, **given):
    return evaluate(tube(*drawn), settings=replace(FROM_THE_ORIGIN, **given))


def stretch(start_mm, length_mm, diameter_mm):
    return Stretch(tuple((FIRST_LESION_MM + start_mm + length_mm) * DOWN), length_mm, diameter_mm)


@cache
def hearts():
    """Healthy, and with a tight LAD."""
    return make_phantom(7), make_phantom(7, stenoses=[Stenosis("LAD", 0.7, at=0.3)])


def dismissing(kind, finding, **more):
    return Settings(dismissals=[Dismissal(kind, finding.position_ras_mm, "Motion")], **more)


def test_a_lesion_marked_in_a_healthy_vessel_costs_what_that_lesion_in_a_mask_does():
    drawn = on_tube([(0, 14, 0.6)]).flow.prediction
    marked = on_tube([], lesions=[stretch(0, 14, 0.4 * WIDTH_MM)]).flow.prediction
    assert drawn.min_ffr < on_tube([]).flow.prediction.min_ffr - 0.05
    assert marked.min_ffr == pytest.approx(drawn.min_ffr, abs=0.02)
    (lesion,) = marked.lesions
    assert (lesion.by_reader, lesion.length_mm, lesion.min_diameter_mm) == (True, 14, 1.4)
    assert lesion.diameter_stenosis == pytest.approx(0.6, abs=0.02)


def test_a_lesion_measured_as_it_was_found_changes_nothing():
    found = on_tube([(0, 14, 0.6)]).flow.prediction
    (lesion,) = found.lesions
    same = Stretch(lesion.ends_ras_mm[1], lesion.length_mm, lesion.min_diameter_mm)
    again = on_tube([(0, 14, 0.6)], lesions=[same]).flow.prediction
    assert again.min_ffr == pytest.approx(found.min_ffr, abs=0.002)
    assert again.lesions[0].diameter_stenosis == pytest.approx(lesion.diameter_stenosis, abs=0.003)


@settings(max_examples=8)
@given(st.floats(0.6, 2.2), st.floats(4, 30))
def test_a_lesion_measured_tighter_or_longer_never_costs_less(diameter_mm, length_mm):
    def ffr(length_mm, diameter_mm):
        result = on_tube([(0, 14, 0.6)], lesions=[stretch(7 - length_mm / 2, length_mm, diameter_mm)])
        assert [each.min_diameter_mm for each in kinds_of(result)] == [round(diameter_mm, 2)]
        return result.flow.prediction.min_ffr

    def kinds_of(result):
        return result.flow.prediction.lesions + result.flow.prediction.mild_lesions

    assert max(ffr(length_mm, 0.8 * diameter_mm), ffr(length_mm + 8, diameter_mm)) < ffr(length_mm, diameter_mm)


def test_a_stent_opens_what_it_covers_to_its_own_diameter():
    def stented(*stent):
        return on_tube([(0, 14, 0.65)], sized_stents=[stretch(*stent)])

    whole = stented(-3, 20, WIDTH_MM)
    assert whole.flow.stented.min_ffr == pytest.approx(on_tube([]).flow.prediction.min_ffr, abs=0.005)
    assert [(each.length_mm, each.diameter_mm) for each in whole.flow.stents] == [(20, WIDTH_MM)]
    line = whole.centrelines.prediction
    assert min(ffr for ffr, read in zip(line.stented_ffr, line.read, strict=True) if read) == pytest.approx(
        whole.flow.stented.min_ffr, abs=1e-4
    )
    assert stented(-3, 20, 1.8).flow.stented.lesions[0].min_diameter_mm == 1.8
    beside = stented(20, 10, WIDTH_MM).flow
    assert beside.stented.min_ffr == pytest.approx(beside.prediction.min_ffr, abs=0.005)


@pytest.mark.parametrize("setting", ["lesions", "sized_stents"])
def test_a_stretch_needs_a_vessel_and_the_physiological_model(setting):
    with pytest.raises(InputError, match="no perfused vessel within 3 mm"):
        on_tube([], **{setting: [Stretch((30, 0, 0), 10, 2)]})
    with pytest.raises(InputError, match="needs the physiological model"):
        evaluate(tube(), tube(), settings=Settings(flow_model="calibrated", **{setting: [stretch(0, 10, 2)]}))


def test_a_dismissed_gap_no_longer_holds_its_artery_in_doubt_and_the_rest_stand():
    for reference in (None, cases.phantom().mask):
        before = evaluate(cases.damaged(), reference)
        after = evaluate(cases.damaged(), reference, settings=dismissing("break", before.breaks[0]))
        decisions = [each.flow.prediction.territories["LAD"].decision for each in (before, after)]
        assert (decisions, after.breaks) == (["indeterminate", "negative"], ())
        assert after.flow.prediction.lesions == before.flow.prediction.lesions
        assert after.metrics == before.metrics
        assert "The reader has dismissed 1 finding" in wording.headline(after)
        assert "“Motion”" in kinds.listed(after)[-1].text
        assert from_json(to_json(after), "it") == after


def test_a_dismissal_that_finds_nothing_clears_nothing():
    before = evaluate(cases.damaged())
    after = evaluate(cases.damaged(), settings=dismissing("lesion", before.breaks[0]))
    assert (after.flow, after.dismissed) == (before.flow, ())
    assert "is left out" in after.warnings[0]


def test_a_hidden_stenosis_stands_until_it_is_measured_or_dismissed():
    healthy, narrowed = hearts()
    mask = TracedMask(healthy.mask)

    def lad(given):
        result = evaluate(mask, cta=narrowed.cta, settings=given)
        return result.flow.prediction.territories["LAD"].decision, [each.kind for each in result.mismatches]

    (hidden,) = evaluate(mask, cta=narrowed.cta).mismatches
    assert lad(dismissing("mismatch", hidden)) == ("negative", [])
    as_shown = Stretch(hidden.ends_ras_mm[1], hidden.length_mm, hidden.ct_diameter_mm)
    assert lad(Settings(lesions=[as_shown])) == ("positive", [])
    assert lad(Settings(lesions=[replace(as_shown, diameter_mm=2.4)])) == ("indeterminate", ["hidden stenosis"])


def test_dismissing_an_artery_that_runs_on_leaves_the_cts_lumen_alone_wherever_that_run_ends():
    healthy, narrowed = hearts()
    case = compared(healthy.mask, None, None, Settings(), cta=narrowed.cta)
    (hidden,) = case.check.mismatches
    ends = tuple(tuple(each.points_ras_mm[-1]) for each in healthy.vessels if each.name in ("LAD", "LCx"))
    run = replace(hidden, kind="runs on", position_ras_mm=ends[0], ends_ras_mm=ends, mask_stenosis=0, ct_stenosis=1)
    after = flow_of(replace(case, check=replace(case.check, mismatches=(run,))), dismissing("mismatch", run))
    assert after.ct.min_ffr == flow_of(case, Settings()).ct.min_ffr < 0.8


def test_dismissing_a_pinch_of_the_mask_answers_its_mismatch_too():
    healthy, narrowed = hearts()
    mask = TracedMask(narrowed.mask)
    before = evaluate(mask, cta=healthy.cta)
    after = evaluate(mask, cta=healthy.cta, settings=dismissing("lesion", before.flow.prediction.lesions[0]))
    assert (before.flow.prediction.decision, before.mismatches[0].kind) == ("indeterminate", "false stenosis")
    assert (after.flow.prediction.decision, after.mismatches, after.flow.prediction.lesions) == ("negative", (), ())
    truth = evaluate(healthy.mask).flow.prediction.territories["LAD"].min_ffr
    assert after.flow.prediction.territories["LAD"].min_ffr == pytest.approx(truth, abs=0.02)


def test_the_command_takes_them_and_every_file_says_whose_they_are(tmp_path):
    write_mask(cases.damaged(), path := tmp_path / "mask.nii.gz")
    found = evaluate(cases.damaged())
    gap, end = found.breaks[0].position_ras_mm, found.flow.prediction.lesions[0].ends_ras_mm[1]
    at_gap, at_end = (",".join(map(str, each)) for each in (gap, end))
    reason = "A vein: <b>é</b>"
    typed = ["--dismiss", f"Break:{at_gap}:{reason}", "--lesion", f"{at_end}:12:1.1", "--sized-stent", f"{at_end}:18:3"]
    outcome = cases.run("evaluate", path, "--out", tmp_path / "out", *typed)
    assert outcome.exit_code == 0, outcome.output
    given = Settings(
        dismissals=[Dismissal("break", gap, reason)],
        lesions=[Stretch(end, 12, 1.1)],
        sized_stents=[Stretch(end, 18, 3)],
    )
    written = json.loads((tmp_path / "out" / "result.json").read_text(encoding="utf-8"))
    cases.assert_same(cases.findings_of(written), cases.findings_of(evaluate(cases.damaged(), settings=given)))
    assert (written["dismissed"][0]["reason"], written["flow"]["prediction"]["lesions"][0]["by_reader"]) == (
        reason,
        True,
    )
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("A vein: &lt;b&gt;é", "as the reader measured it", "3 × 18 mm"))
    assert reason not in page
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(tmp_path / "out" / "centreline.vtp"))
    reader.Update()
    note = reader.GetOutput().GetFieldData().GetAbstractArray("notes").GetValue(0)
    assert note.startswith("The reader has dismissed 1 finding and measured 1 lesion")


@pytest.mark.parametrize(
    ("option", "typed", "said"),
    [
        ("--dismiss", "lesion:1,2,3", "is not KIND:R,A,S:REASON"),
        ("--dismiss", "lesion:1,2,3: ", "Give a reason"),
        ("--dismiss", "blob:1,2,3:why", "no kind of finding"),
        ("--lesion", "1,2,3:10", "is not R,A,S:LENGTH:DIAMETER"),
        ("--sized-stent", "1,2,3:10:nan", "must be between"),
        ("--lesion", "1,2:10:1", "is not a position"),
    ],
)
def test_a_slip_in_typing_is_explained(tmp_path, option, typed, said):
    outcome = cases.run("evaluate", tmp_path / "mask.nii", "--out", tmp_path / "out", option, typed)
    assert outcome.exit_code == 2
    assert said in " ".join(outcome.output.split())
    assert not any(tmp_path.iterdir())

"""A whole mask against its CT. The artery is 3 mm wide, and its lesion lies at S = 0."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import evaluate, read_cta, read_mask
from CoronaryTopologyLib.evaluation.result_json import from_json, to_json
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.lumen import lines
from CoronaryTopologyLib.report.kinds import listed
from CoronaryTopologyLib.report.wording import headline
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image
from Testing.lumen.artery import (
    FAT_HU,
    FROM_AXIS_MM,
    GRID,
    HEIGHT_MM,
    POINTS,
    RADIUS_MM,
    SETTINGS,
    axis,
    mask_of,
    narrowed,
    rod,
    scan,
)
from Testing.validation.ct_checks import check_real_scan
from Testing.validation.floors import FALSE_ALARMS, figures, shortfalls, tally
from Testing.validation.hearts import Outcome

WHOLE = TracedMask(mask_of(gaps=()))


def checked(mask, cta, **settings):
    """A lone artery is too short to be negative, so that doubt and the missing left tree's are left aside."""
    result = evaluate(mask, cta=cta, settings=replace(SETTINGS, **settings))
    return result, set(result.flow.prediction.territories["RCA"].doubt_codes) - {"short_artery", "unlike_a_heart"}


@pytest.mark.parametrize("seed", range(4))
def test_the_lumen_is_measured_whatever_the_masks_width_or_the_scanner(seed):
    random = np.random.default_rng(seed)
    true_mm, blur_mm, noise_hu, blood_hu = random.uniform([1, 0.3, 10, 300], [1.5, 0.6, 35, 1200])
    cta = scan(true_mm, blur_mm=blur_mm, noise_hu=noise_hu, blood_hu=blood_hu, seed=seed)
    result, doubts = checked(mask_of(true_mm + random.choice([-0.4, 0.4]), gaps=()), cta)
    ct = result.centrelines.prediction.ct
    inner = np.abs(np.array(result.centrelines.prediction.points_ras_mm)[:, 2]) < 22
    errors_mm = 2 * (np.array(ct.radius_mm, float)[inner] - true_mm)
    assert np.sqrt(np.mean(errors_mm**2)) < 0.2
    assert max(np.array(ct.error_mm, float)[inner]) < 0.2
    assert (result.mismatches, result.unseen, doubts) == ((), (), set())


@pytest.mark.parametrize(("stenosis", "length_mm"), [(0.7, 10), (0.8, 5), (1, 5)])
def test_a_lesion_that_the_mask_paints_over_is_listed_and_both_ffrs_are_given_first(stenosis, length_mm):
    result, _ = checked(WHOLE, scan(narrowed(stenosis, length_mm)))
    (found,) = result.mismatches
    assert (found.kind, found.ct_stenosis) == ("hidden stenosis", pytest.approx(stenosis, abs=0.1))
    assert found.mask_diameter_mm == pytest.approx(2 * RADIUS_MM, abs=0.15)
    assert found.ct_diameter_mm == pytest.approx(2 * RADIUS_MM * (1 - stenosis), abs=0.25)
    assert abs(found.position_ras_mm[2]) < 2.5
    drawn, shown = result.flow.prediction, result.flow.ct
    assert (drawn.min_ffr > 0.9, shown.min_ffr < 0.8, drawn.decision) == (True, True, "indeterminate")
    first = headline(result).split(". ")[0]
    assert f"{drawn.min_ffr:.2f} by the mask" in first
    assert f"{shown.min_ffr:.2f}" in first
    assert f"{found.mask_diameter_mm:.1f} mm wide in the mask" in first
    assert listed(result)[0].source == found
    assert from_json(to_json(result), "result.json") == result


def test_a_pinch_over_a_healthy_lumen_is_not_positive():
    pinched = TracedMask(mask_of(narrowed(0.72), gaps=()))
    result, doubts = checked(pinched, scan())
    assert evaluate(pinched, settings=SETTINGS).flow.prediction.decision == "positive"
    assert [each.kind for each in result.mismatches] == ["false stenosis"]
    assert (result.flow.prediction.decision, doubts) == ("indeterminate", {"ct_differs"})
    assert result.flow.ct.min_ffr > 0.9
    assert [each.kind for each in listed(result)] == ["mismatches"]
    assert "RCA is narrowed by" not in headline(result)


def test_a_lesion_that_both_show_is_positive_and_a_stent_opens_both():
    result, doubts = checked(mask_of(narrowed(0.72), gaps=()), scan(narrowed(0.72)), stents_ras_mm=((0, 0, 0),))
    assert (result.flow.prediction.decision, result.flow.ct.decision) == ("positive", "positive")
    assert (result.mismatches, doubts) == ((), set())
    assert "ct_differs" not in result.flow.stented.doubt_codes
    assert "by the CT" in headline(result)


def test_a_stent_clears_nothing_while_the_ct_shows_another_lesion():
    drawn = RADIUS_MM * (1 - 0.72 * np.cos(np.pi * ((HEIGHT_MM - 14) / 8).clip(-0.5, 0.5)) ** 2)
    cta = scan(np.minimum(drawn, narrowed(0.78, 8)))
    result, _ = checked(mask_of(drawn, gaps=()), cta, stents_ras_mm=(tuple(axis(14)),))
    assert "ct_differs" in result.flow.stented.doubt_codes


def test_calcium_is_a_mismatch_only_where_the_mask_takes_it_in():
    calcium = rod([0, -2.3, -2], [0, -2.3, 2], 0.9)
    cta = scan(RADIUS_MM, (calcium, 1200))
    assert checked(WHOLE, cta)[0].mismatches == ()
    bulging = mask_of(gaps=(), extra=calcium | rod([0, -1.8, -2], [0, -1.8, 2], 1.3))
    assert [each.kind for each in checked(bulging, cta)[0].mismatches] == ["calcium"]


def test_a_mask_that_ends_early_or_late_is_in_doubt():
    short, doubts = checked(mask_of(gaps=((-40, -5),)), scan())
    (found,) = short.mismatches
    assert (found.kind, found.length_mm, doubts) == ("runs on", pytest.approx(23, abs=4), {"runs_on"})
    assert short.metrics.ct_agreement == pytest.approx(0.58, abs=0.08)
    late, doubts = checked(WHOLE, scan(RADIUS_MM, (POINTS[..., 2] < -8, FAT_HU)))
    (found,) = late.mismatches
    assert (found.kind, found.length_mm, doubts) == ("no vessel", pytest.approx(19, abs=4), {"no_vessel"})


@pytest.mark.parametrize(("stenosis", "doubts"), [(0, set()), (0.7, {"late_start"}), (1, {"late_start"})])
def test_a_lesion_between_the_aorta_and_the_masks_start_is_not_cleared(stenosis, doubts):
    cta = scan(narrowed(stenosis, 5), (POINTS[..., 2] > 4, 420))
    result, found = checked(mask_of(gaps=((-4, 40),)), cta, right_ostium_ras_mm=tuple(axis(-4)))
    assert found == doubts
    assert [each.ct_stenosis for each in result.mismatches] == [pytest.approx(stenosis, abs=0.12)] * len(doubts)


def test_a_mild_lesion_that_the_ct_alone_shows_is_a_finding_and_no_mismatch():
    result, doubts = checked(WHOLE, scan(narrowed(0.37)))
    assert (result.mismatches, doubts) == ((), set())
    assert [each.title for each in listed(result)] == ["Mild stenosis on the CT alone"]


def test_what_the_ct_cannot_show_is_named_and_clears_nothing():
    result, doubts = checked(WHOLE, Image(Grid((50, 36, 110), GRID.affine), scan().values[:, :, :110]))
    (stretch,) = result.unseen
    assert (stretch.reason, stretch.length_mm) == ("the scan does not cover it", pytest.approx(13, abs=2))
    assert doubts == {"unseen"}
    assert checked(WHOLE, scan(blur_mm=1.3))[1] == {"ct_unread"}


@pytest.mark.parametrize("hu", [900, 1800])
def test_a_plug_of_calcium_is_never_cleared(hu):
    assert checked(WHOLE, scan(RADIUS_MM, ((np.abs(HEIGHT_MM) < 4) & (FROM_AXIS_MM < 1.7), hu)))[1]


def test_a_vessel_under_1_5_mm_counts_neither_way():
    cta = scan(narrowed(0.7) * 0.4)
    result, doubts = checked(mask_of(0.6, gaps=()), cta)
    assert (result.mismatches, result.unseen, result.metrics.ct_agreement) == ((), (), None)
    assert "ct_differs" not in doubts


def test_agreement_falls_as_the_mask_strays_from_the_lumen():
    cta = scan()
    scores = [checked(mask_of(RADIUS_MM + more, gaps=()), cta)[0].metrics.ct_agreement for more in (0, 0.35, 0.6, 1.1)]
    assert scores == sorted(scores, reverse=True)
    assert (scores[0], scores[-1]) == (pytest.approx(1, abs=0.02), pytest.approx(0, abs=0.05))


def test_with_no_cta_the_result_says_that_the_mask_was_not_checked():
    result = evaluate(mask_of(narrowed(0.72), gaps=()), settings=SETTINGS)
    assert "not checked" in result.flow.prediction.decision_reason
    assert "The mask was not checked against a CT." in headline(result)


def test_an_edit_reads_again_only_its_own_vessel_and_gives_what_a_fresh_reading_does(monkeypatch):
    branch = axis(12), [9, 4, -8], 0.9
    cta, lengths = scan(RADIUS_MM, (rod(*branch), 420)), []
    checked(mask_of(gaps=(), extra=rod(*branch)), cta)
    look = lines.look
    monkeypatch.setattr(lines, "look", lambda *given: lengths.append(len(given[2]) / 2) or look(*given))
    edited = mask_of(gaps=(), extra=rod(*branch) & (POINTS[..., 2] > -4))
    again = checked(edited, cta)[0]
    assert len(lengths) == 1
    assert lengths[0] < 30
    assert again == checked(edited, replace(cta))[0]


def test_a_scan_that_was_changed_in_place_is_read_again():
    cta = scan()
    assert checked(WHOLE, cta)[0].mismatches == ()
    cta.values[:] = scan(narrowed(0.7)).values
    assert [each.kind for each in checked(WHOLE, cta)[0].mismatches] == ["hidden stenosis"]


def test_the_calcium_that_once_hid_a_throat(data):
    mask = TracedMask(read_mask(data / "faults/files/healthy.nii.gz"))
    result = evaluate(mask, cta=read_cta(data / "faults/disease/calcium-in-mask-cta.nii.gz"))
    assert [(each.kind, each.territory) for each in result.mismatches] == [("calcium", "LAD")]
    assert result.flow.prediction.territories["LAD"].decision == "indeterminate"
    healthy = evaluate(mask, cta=read_cta(data / "faults/files/cta.nii.gz"))
    assert (healthy.mismatches, healthy.flow.prediction.territories["LAD"].decision) == ((), "negative")


def test_on_real_ct_lesions_are_found_and_few_are_invented(data):
    outcomes = [Outcome(*each) for each in check_real_scan(None, np.random.default_rng(0), rounds=1)]
    assert (shortfalls(outcomes, is_real=True), list(figures(outcomes))) == ([], [FALSE_ALARMS])
    assert [count > 4 for _, count in tally(outcomes).values()] == [True] * 3

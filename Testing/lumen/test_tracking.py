"""Following an artery on from the end of a mask."""

import numpy as np
import pytest

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.evaluation.ct import calibrated_on
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.findings.open_ends import find_open_ends
from Testing.lumen.artery import BLOOD_HU, FAT_HU, HEIGHT_MM, POINTS, RADIUS_MM, SETTINGS, axis, mask_of, rod, scan

CUT_SHORT = mask_of(gaps=((-30, 8),))
ENDS_AT_8 = ((HEIGHT_MM < 8) & (POINTS[..., 2] < 9), FAT_HU)


def open_ends(mask, cta):
    anatomy = TracedMask(mask).anatomy(SETTINGS)
    return list(find_open_ends(anatomy, cta, calibrated_on(cta, anatomy.tree.vessels)[0], anatomy.radius_mm).values())


@pytest.mark.parametrize("blood_hu", [250, 1600])
def test_an_artery_is_followed_to_its_end(blood_hu):
    (onward,) = open_ends(CUT_SHORT, scan(blood_hu=blood_hu))
    assert onward.length_mm == pytest.approx(8 + 27 + RADIUS_MM, abs=3)
    assert onward.radius_mm == pytest.approx(RADIUS_MM, abs=0.15)
    assert onward.run.points_ras_mm == pytest.approx(axis(onward.run.points_ras_mm[:, 2]), abs=0.6)
    assert not onward.occluded_mm


@pytest.mark.parametrize("occluded", [(0, 8), (-8, 0)], ids=["at the end", "further on"])
def test_the_vessel_is_found_beyond_an_occlusion(occluded):
    vein = rod([-4, 0, 28], [-4, 0, -28], 1.5), 0.5 * BLOOD_HU
    (onward,) = open_ends(CUT_SHORT, scan(RADIUS_MM * ((occluded[0] > HEIGHT_MM) | (occluded[1] < HEIGHT_MM)), vein))
    assert onward.occluded_mm == pytest.approx(8, abs=2.5)
    assert onward.length_mm == pytest.approx(8 + 27 + RADIUS_MM - 8, abs=3.5)


def test_a_main_artery_that_narrows_into_its_occlusion_is_not_negative():
    radii_mm = np.where(HEIGHT_MM > 0, np.interp(HEIGHT_MM, (4, 12, 20), (0.5, 0.6, 1.5)), RADIUS_MM)
    radii_mm *= np.abs(HEIGHT_MM) > 4
    result = evaluate(mask_of(radii_mm, gaps=((-30, 4),)), cta=scan(radii_mm), settings=SETTINGS)
    assert "runs_on" in result.flow.prediction.doubt_codes


def test_a_mask_that_stops_at_a_fork_has_no_tip_there():
    branch = rod(axis(8), [11, 0, 7], 1.2)
    (onward,) = open_ends(mask_of(gaps=((-30, 7),), extra=branch), scan(RADIUS_MM, (branch, BLOOD_HU)))
    assert onward.run.points_ras_mm[-1, 2] < -24


@pytest.mark.parametrize(
    "beyond",
    [
        (rod([0, 0, 0], [0, 0, 1], 0), 0),
        (rod(axis(8), [0, 0, -25], 1.8), 0.5 * BLOOD_HU),
        (POINTS[..., 2] < 6, BLOOD_HU),
        (rod([7, 0, 28], [4, 0, -28], 1.3), BLOOD_HU),
        (rod(axis(8), [0, 0, -25], 0.45), BLOOD_HU),
    ],
    ids=["fat", "a vein", "a chamber", "an artery that passes by", "a twig"],
)
def test_nothing_else_is_taken_for_the_artery(beyond):
    assert not open_ends(CUT_SHORT, scan(RADIUS_MM, ENDS_AT_8, beyond))


def test_what_the_mask_has_is_not_counted():
    assert not open_ends(mask_of(gaps=((-3, 3),)), scan())
    assert np.isclose(open_ends(mask_of(gaps=((-3, 3), (-30, -15))), scan())[0].length_mm, 13, atol=3)

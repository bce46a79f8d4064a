from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.stats import ncx2

from CoronaryTopologyLib import InputError, evaluate, read_mask
from CoronaryTopologyLib.evaluation.result_json import from_json, to_json
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.lumen.discs import disc
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.reading import read_cta
from Testing.lumen import artery
from Testing.lumen.artery import FROM_AXIS_MM, GRID, HEIGHT_MM, SETTINGS, axis, mask_of, narrowed, rod, scan

CUT = TracedMask(mask_of())
VEIN = rod([0.5, 3.6, -20], [0.5, 3.6, 20], 1.5), 220
CALCIUM = rod([0, -2.2, -1], [0, -2.2, 1], 0.9), 1100


def gap_on(cta, reference=None):
    (found,) = evaluate(CUT, reference, cta=cta, settings=SETTINGS).breaks
    return found


def moved(cta, by_mm):
    affine = GRID.affine.copy()
    affine[:3, 3] += by_mm
    return replace(cta, stored=Grid(GRID.shape, affine))


def test_a_blurred_disc_is_the_noncentral_chi_squared_distribution():
    radius, distance, blur = np.random.default_rng(0).uniform([0, 0, 0.2], [3, 4, 1], (200, 3)).T
    expected = ncx2.cdf((radius / blur) ** 2, 2, (distance / blur) ** 2)
    np.testing.assert_allclose(disc(radius, distance, blur), expected, atol=0.003)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("stenosis", "verdict"), [(0.2, "open"), (0.55, "narrowed"), (0.7, "narrowed"), (1, "no lumen")]
)
def test_a_gap_is_read_beside_a_vein_and_calcium_on_any_scanner(stenosis, verdict, seed):
    blur_mm, noise_hu, blood_hu = np.random.default_rng(seed).uniform([0.3, 10, 320], [0.55, 30, 550])
    radii_mm = narrowed(stenosis, 4 if stenosis == 1 else 10)
    found = gap_on(scan(radii_mm, VEIN, CALCIUM, blur_mm=blur_mm, noise_hu=noise_hu, blood_hu=blood_hu, seed=seed))
    assert found.ct == verdict
    assert found.ct_reading.diameter_stenosis == pytest.approx(stenosis, abs=0.1)
    assert found.ct_reading.healthy_diameter_mm == pytest.approx(2 * artery.RADIUS_MM, rel=0.1)
    assert found.ct_reading.before_hu == pytest.approx(blood_hu, rel=0.12)
    path = np.array(found.ct_reading.path_ras_mm)
    assert np.linalg.norm(path - axis(path[:, 2]), axis=1).max() < 0.6


@pytest.mark.parametrize(("stenosis", "verdict"), [(0, "open"), (0.7, "narrowed"), (1, "no lumen")])
def test_blood_as_bright_as_at_40_kev_is_read_alike(stenosis, verdict):
    found = gap_on(scan(narrowed(stenosis, 4 if stenosis == 1 else 10), blood_hu=1600, noise_hu=70))
    assert (found.ct, found.ct_reading.diameter_stenosis) == (verdict, pytest.approx(stenosis, abs=0.1))


def test_the_40_kev_scan_that_was_once_refused(data):
    cta = read_cta(data / "faults/files/blood-1600-open.nii.gz")
    assert cta.notes == ()
    assert [each.ct for each in evaluate(read_mask(data / "faults/files/cut.nii.gz"), cta=cta).breaks] == ["open"]


@pytest.mark.parametrize("hu", [700, 1300])
@pytest.mark.parametrize("inner_mm", [0, 1.2], ids=["plug", "stent"])
def test_calcium_or_a_stent_is_never_open(inner_mm, hu):
    bright = (np.abs(HEIGHT_MM) < 5) & (inner_mm <= FROM_AXIS_MM) & (1.5 + inner_mm / 2 > FROM_AXIS_MM)
    found = gap_on(scan(artery.RADIUS_MM, (bright, hu * (1.5 if inner_mm else 1))))
    assert found.ct in ("unclear", "no lumen")


@pytest.mark.parametrize("from_axis_mm", [0, 0.5, 1.0])
def test_a_speck_of_calcium_inside_the_lumen_is_never_open(from_axis_mm):
    speck = rod([0, -from_axis_mm, -0.5], [0, -from_axis_mm, 0.5], 0.7), 900
    assert gap_on(scan(artery.RADIUS_MM, speck)).ct in ("narrowed", "unclear")


@pytest.mark.parametrize(("length_mm", "hu"), [(8, 330), (4, 330), (4, 400)])
@pytest.mark.parametrize("aside_mm", [1.7, 2.0, 2.5, 3.0])
def test_a_vein_beside_an_occlusion_is_not_borrowed(aside_mm, length_mm, hu):
    vein = rod([0, aside_mm, -20], [0, aside_mm, 20], 1.3), hu
    assert gap_on(scan(narrowed(1, length_mm), vein)).ct in ("no lumen", "unclear")


def test_a_reading_is_the_same_on_another_grid_against_a_reference_and_once_stored():
    cta = scan(narrowed(0.6))
    result = evaluate(CUT, cta=cta, settings=SETTINGS)
    assert from_json(to_json(result), "result.json").breaks == result.breaks
    affine = GRID.affine @ np.diag([1.25, 1.25, 1.5, 1])
    coarse = ndimage.affine_transform(cta.values, [1.25, 1.25, 1.5], output_shape=(40, 29, 100), mode="nearest")
    turned = Image.from_array(coarse.transpose(2, 0, 1), affine[:, [2, 0, 1, 3]])
    for found in (result.breaks[0], gap_on(turned), gap_on(cta, mask_of(narrowed(0.6), gaps=()))):
        assert (found.ct, found.ct_reading.diameter_stenosis) == ("narrowed", pytest.approx(0.6, abs=0.07))


def test_a_mask_off_the_vessels_is_noticed_and_no_gap_is_read():
    result = evaluate(CUT, cta=moved(scan(), [0, 3, 0]), settings=SETTINGS)
    assert result.breaks[0].ct == "unclear"
    assert any("does not lie on the vessels of the scan" in warning for warning in result.warnings)


def test_a_scan_that_stops_short_of_the_gap_or_is_too_blurred_reads_unclear():
    cropped = Image(Grid((50, 36, 60), GRID.affine), scan().values[:, :, :60])
    assert gap_on(cropped).ct_reading.reason == "the CT does not cover the gap"
    assert gap_on(scan(narrowed(0.7, 4), blur_mm=1.3)).ct == "unclear"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda cta: moved(cta, [300, 0, 0]), "do not overlap in space"),
        (lambda cta: replace(cta, values=(cta.values + 200) / 1000), "not in Hounsfield"),
        (lambda cta: replace(cta, values=cta.values + 1024), "Hounsfield"),
    ],
)
def test_the_wrong_image_is_refused(spoil, message):
    with pytest.raises(InputError, match=message):
        evaluate(CUT, cta=spoil(scan()), settings=SETTINGS)


def test_wide_veins_in_the_mask_do_not_set_the_level_of_blood():
    veins = np.any([rod([x, y, s], [x, y, s + 20], 1.9) for x, y in ((8, 3), (8, -3)) for s in (-25, 3)], axis=0)
    cut = mask_of(gaps=((-16, -10),), extra=veins)
    found = evaluate(cut, cta=scan(artery.RADIUS_MM, (veins, 200)), settings=SETTINGS).breaks
    assert [each.ct for each in found if abs(each.position_ras_mm[0]) < 2.5] == ["open"]

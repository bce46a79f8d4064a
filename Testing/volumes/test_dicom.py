import zipfile

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from CoronaryTopologyLib import InputError, errors, read_mask
from CoronaryTopologyLib.volumes.reading import open_volume, read_cta
from Testing.volumes.dicom_files import ct_slices, enhanced, saved

SCAN = np.random.default_rng(0).integers(-1000, 1500, (7, 5, 8))
OTHER = SCAN[::-1]
AFFINE = np.array([[-0.4, 0, 0, 20], [0, -0.6, 0, 30], [0, 0, 0.5, -100], [0, 0, 0, 1]])
FORMS = pytest.mark.parametrize("form", [list, enhanced], ids=["plain", "enhanced"])


def assert_read(path, expected=SCAN, affine=AFFINE, series=None):
    volume = open_volume(path, series=series)
    assert np.array_equal(volume.dense(), expected)
    assert volume.grid.affine == pytest.approx(affine, abs=1e-4)
    return volume.notes


def moved(shift_mm):
    slices = ct_slices(SCAN, AFFINE)
    for plane, one in enumerate(slices):
        one.ImagePositionPatient = np.add(one.ImagePositionPatient, shift_mm(plane)).round(4).tolist()
    return slices


@FORMS
@pytest.mark.parametrize("seed", range(3))
def test_every_voxel_lies_where_its_tags_put_it_in_any_plane_and_order(form, seed, tmp_path):
    affine = AFFINE.copy()
    affine[:3] = Rotation.random(random_state=seed).as_matrix() @ affine[:3]
    slices = ct_slices(SCAN, affine)
    saved(tmp_path / "patient" / "冠状 é", form([slices[at] for at in np.random.default_rng(seed).permutation(8)]))
    (tmp_path / "README.txt").write_text("not an image")
    assert assert_read(tmp_path, affine=affine) == ()


def test_a_plain_series_needs_no_extra_and_an_enhanced_one_names_it(tmp_path, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    assert_read(saved(tmp_path / "plain", ct_slices(SCAN, AFFINE)))
    with pytest.raises(InputError, match=r"\[dicom\]"):
        open_volume(saved(tmp_path / "enhanced", enhanced(ct_slices(SCAN, AFFINE))))


def test_positions_rounded_to_a_tenth_are_even_enough(tmp_path):
    volume = open_volume(saved(tmp_path, moved(lambda plane: (0, 0, round(plane * 0.625, 1) - plane * 0.5))))
    assert volume.grid.spacing_mm[2] == pytest.approx(0.625, abs=0.01)


@FORMS
@pytest.mark.parametrize(
    ("slices", "cause"),
    [
        (lambda: moved(lambda plane: (0, plane * 0.5 * np.tan(np.radians(20)), 0)), "tilt of 20°"),
        (lambda: moved(lambda plane: (0, 0, 0.25 * max(0, plane - 4))), "uneven slice spacing.* 0.5 to 0.75 mm"),
        (lambda: [one for one in ct_slices(SCAN, AFFINE) if one.InstanceNumber != 4], "missing slices"),
        (lambda: ct_slices(SCAN, AFFINE) + ct_slices(OTHER, AFFINE)[:3], "not whole"),
    ],
)
def test_slices_that_no_grid_holds_are_refused_with_the_cause(form, slices, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        open_volume(saved(tmp_path, form(slices())))


@pytest.mark.parametrize(
    ("keyword", "value", "cause"),
    [
        ("ImagePositionPatient", None, r"ImagePositionPatient \(0020,0032\)"),
        ("ImageOrientationPatient", None, "ImageOrientationPatient"),
        ("PixelSpacing", [0.7, 0.7], "differ in orientation or pixel size"),
    ],
)
def test_one_bad_slice_is_named(keyword, value, cause, tmp_path):
    slices = ct_slices(SCAN, AFFINE)
    setattr(slices[1], keyword, value)
    with pytest.raises(InputError, match=cause) as error:
        open_volume(saved(tmp_path, slices))
    assert "IM37_1" in str(error.value)


@FORMS
def test_a_truncated_file_is_refused(form, tmp_path):
    file = sorted(saved(tmp_path, form(ct_slices(SCAN, AFFINE))).iterdir())[-1]
    file.write_bytes(file.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"truncated|missing slices"):
        open_volume(tmp_path).dense()


def test_localisers_and_copies_are_left_out_with_a_note(tmp_path):
    slices = ct_slices(SCAN, AFFINE)
    scouts = ct_slices(SCAN[:, :, :2], AFFINE, 1, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    coronal = ct_slices(SCAN[:, :, :1], AFFINE[:, [0, 2, 1, 3]])
    sent_again = ct_slices(SCAN, AFFINE)[5]
    (note,) = assert_read(saved(tmp_path, [*scouts, *coronal, *slices, slices[2], sent_again]))
    assert "3 × localiser" in note
    assert "2 × duplicate" in note


def test_a_folders_own_series_comes_before_those_below_it(tmp_path):
    saved(saved(tmp_path, ct_slices(SCAN, AFFINE, 4)) / "older", ct_slices(OTHER, AFFINE, 7))
    assert_read(tmp_path)
    assert_read(tmp_path, OTHER, series="7")


def test_several_series_are_listed_and_one_is_picked(tmp_path):
    saved(tmp_path, ct_slices(SCAN, AFFINE, 4) + ct_slices(OTHER[:, :, :5], AFFINE, 7))
    for wrong in (None, "9"):
        with pytest.raises(InputError, match=r"(?s)--series.*4 scan 4 \(8 slices.*7 scan 7 \(5 slices"):
            open_volume(tmp_path, series=wrong)
    assert_read(tmp_path, series="scan 4")
    assert_read(tmp_path, OTHER[:, :, :5], series="7")


@pytest.mark.parametrize(
    ("form", "keyword", "name"),
    [
        (list, "NominalPercentageOfCardiacPhase", "75%"),
        (enhanced, "NominalPercentageOfCardiacPhase", "75%"),
        (list, "TemporalPositionIdentifier", "75"),
        (list, "InstanceNumber", "2"),
        (list, "ScanOptions", "75%"),
        (list, "ImageComments", "75%"),
    ],
)
def test_phases_are_listed_and_one_is_picked(form, keyword, name, tmp_path):
    first, second = ct_slices(OTHER, AFFINE), ct_slices(SCAN, AFFINE)
    for phase, value in ((first, 40), (second, 75)):
        for one in phase:
            beat = one.InstanceNumber // 3
            texts = {"ScanOptions": ["XOP", f"TP{value}PC0{value}{beat}"], "ImageComments": f"6{beat} bpm, {value} %"}
            setattr(one, keyword, texts.get(keyword, value))
    saved(tmp_path, form(second + first))
    with pytest.raises(InputError, match=rf"(?s)several phases.*3:{name} \(8 slices"):
        open_volume(tmp_path)
    assert assert_read(tmp_path, series=f"3:{name}") == assert_read(tmp_path, series=name) == ()


def test_what_is_no_scan_or_no_mask_says_so(tmp_path):
    with pytest.raises(InputError, match="no DICOM images"):
        read_cta(tmp_path)
    one = next(saved(tmp_path, ct_slices(SCAN, AFFINE)).iterdir())
    with pytest.raises(InputError, match="folder with all the slices"):
        read_cta(one)
    with pytest.raises(InputError, match="DICOM CT and not a mask"):
        read_mask(one)


def test_the_series_that_once_went_wrong(data, tmp_path):
    with zipfile.ZipFile(data / "faults/ct/dicom.zip") as archive:
        archive.extractall(tmp_path)
    clean = read_cta(data / "faults/ct/clean.nii.gz")
    notes = {"clean": "", "enhanced": "", "enhanced/0000.dcm": "", "localiser": "localiser", "duplicate": "duplicate"}
    for name, note in (notes | {"two-phases": ""}).items():
        image = read_cta(tmp_path / name, series="75%" if name == "two-phases" else None)
        assert np.array_equal(image.values, clean.values)
        assert image.grid.affine == pytest.approx(clean.grid.affine)
        assert [f"× {note}" in each for each in image.notes] == [True] * bool(note)
    causes = {"tilted": "tilt of 15°", "uneven": "0.5 to 0.625", "two-phases": "5:40%", "blank-position": "0020,0032"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_cta(tmp_path / name)
    with pytest.raises(InputError, match=r"offset.*1024"):
        read_cta(data / "faults/ct/intercept-not-applied.nii.gz")

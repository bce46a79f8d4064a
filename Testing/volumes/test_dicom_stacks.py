"""Phases, slabs, and what a series comes in."""

import shutil
import tempfile
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom.fileset import FileSet

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.export.source import read_source
from CoronaryTopologyLib.volumes.reading import open_volume, read_cta
from Testing.volumes.dicom_files import ct_slices, saved
from Testing.volumes.test_dicom import AFFINE, FORMS, OTHER, SCAN, assert_read


def numbered(slices, numbers):
    for one, number in zip(slices, numbers, strict=True):
        one.InstanceNumber = int(number)
    return slices


def at_percent(array, percent, affine=AFFINE):
    return ct_slices(array, affine, NominalPercentageOfCardiacPhase=percent)


@given(st.sampled_from(["restarting", "running", "alternating", "shuffled"]), st.integers(0, 99), st.integers(0, 3))
def test_phases_with_no_tag_are_read_whole_or_refused(tmp_path_factory, numbering, seed, lost):
    rng, plane = np.random.default_rng(seed), np.arange(8)
    first, second = {
        "restarting": (plane, plane),
        "running": (plane, plane + 8),
        "alternating": (2 * plane, 2 * plane + 1),
        "shuffled": rng.permutation(16).reshape(2, 8),
    }[numbering]
    slices = numbered(ct_slices(SCAN, AFFINE), first) + numbered(ct_slices(OTHER, AFFINE), second)[lost:]
    folder = saved(tmp_path_factory.mktemp("phases"), [slices[at] for at in rng.permutation(len(slices))])
    if numbering in ("running", "alternating") and not lost:
        assert_read(folder, SCAN, series="3:1")
        assert_read(folder, OTHER, series="3:2")
    else:
        with pytest.raises(InputError, match="Export one whole phase"):
            open_volume(folder, series="3:1")


def test_phases_whose_slices_lie_between_each_others_are_not_interleaved(tmp_path):
    between = AFFINE.copy()
    between[2, 3] += 0.25
    saved(tmp_path, at_percent(SCAN, 75) + at_percent(OTHER, 70, between))
    assert_read(tmp_path, series="75%")
    assert_read(tmp_path, OTHER, between, series="70%")


@pytest.mark.parametrize("shared", [0, 1])
def test_half_of_systole_and_half_of_diastole_are_no_scan(shared, tmp_path):
    slices = numbered(at_percent(OTHER, 40)[: 4 + shared] + at_percent(SCAN, 75)[4:], range(8 + shared))
    with pytest.raises(InputError, match=r"40% of the heartbeat and some from 75%"):
        open_volume(saved(tmp_path, slices))


def test_one_phase_may_drift_from_beat_to_beat(tmp_path):
    slices = [at_percent(SCAN, 74 + plane // 2 % 2)[plane] for plane in range(8)]
    assert assert_read(saved(tmp_path, slices)) == ()


@pytest.mark.parametrize("told_by", ["AcquisitionNumber", "numbers upwards", "numbers downwards"])
def test_of_slabs_that_overlap_each_gives_its_nearer_half(told_by, tmp_path):
    lower, upper = ct_slices(OTHER, AFFINE)[:5], ct_slices(SCAN, AFFINE)[3:]
    if told_by == "AcquisitionNumber":
        for one in upper:
            one.AcquisitionNumber = 2
    else:
        numbered(lower + upper, range(10) if told_by == "numbers upwards" else range(10, 0, -1))
    (note,) = assert_read(saved(tmp_path, upper + lower), np.dstack([OTHER[..., :4], SCAN[..., 4:]]))
    assert "2 × slice where slabs overlap" in note


def test_each_phase_may_come_in_slabs(tmp_path):
    for array, percent in ((OTHER, 40), (SCAN, 75)):
        saved(tmp_path, numbered(at_percent(array, percent)[:5] + at_percent(array + 1, percent)[4:], range(9)))
    assert_read(tmp_path, np.dstack([SCAN[..., :4], SCAN[..., 4:] + 1]), series="75%")


@FORMS
def test_a_zip_is_read_as_its_folder_and_leaves_no_copy(form, tmp_path, monkeypatch):
    folder = saved(tmp_path / "export" / "冠状", form(ct_slices(SCAN, AFFINE))).parent
    (folder / "viewer.exe").write_bytes(b"MZ")
    archive = tmp_path / "study.ZIP"
    shutil.move(shutil.make_archive(tmp_path / "study", "zip", folder), archive)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert assert_read(archive) == ()
    assert {each.PatientID for each in read_source(archive).images} == {"007"}
    assert not list(scratch.iterdir())


def test_a_broken_zip_and_a_broken_member_are_named(tmp_path):
    files = sorted(saved(tmp_path / "series", ct_slices(SCAN, AFFINE)).iterdir())
    with zipfile.ZipFile(archive := tmp_path / "study.zip", "w") as packed:
        for file in files:
            packed.writestr(f"../{file.name}", file.read_bytes())
    assert_read(archive)
    whole = archive.read_bytes()
    archive.write_bytes(whole.replace(b"Phant", b"Elant", 1))
    with pytest.raises(InputError, match=rf"Cannot unzip .*study\.zip.*{files[0].name}"):
        open_volume(archive)
    archive.write_bytes(whole[:-200])
    with pytest.raises(InputError, match=r"Cannot unzip .*study\.zip"):
        open_volume(archive)


@pytest.mark.parametrize("index", ["DICOMDIR", "dicomdir"])
def test_a_discs_index_stands_for_the_disc(index, tmp_path):
    disc = FileSet()
    for one in ct_slices(SCAN, AFFINE, PatientName="Phantom"):
        disc.add(one)
    disc.write(tmp_path)
    assert assert_read((tmp_path / "DICOMDIR").rename(tmp_path / index)) == ()


def test_the_series_that_the_second_release_misread(data, tmp_path):
    files = data / "faults" / "files"
    clean = read_cta(files / "cta.nii.gz")
    for name in ("dicom-phases-restarting", "dicom-phases-running", "dicom-slabs", "dicom-disc", "enhanced-jpeg.dcm"):
        shutil.unpack_archive(files / f"{name}.zip", tmp_path)
    for name in ("restarting", "running"):
        with pytest.raises(InputError, match=r"5:40% \(199 slices\)\s+5:70% \(199 slices\)"):
            read_cta(tmp_path / f"dicom-phases-{name}", series="5:2")
    for path, series, notes in [
        (tmp_path / "dicom-phases-restarting", "5:70%", []),
        (tmp_path / "dicom-slabs", None, ["1 × slice where slabs overlap."]),
        (tmp_path / "dicom-disc" / "DICOMDIR", None, []),
        (tmp_path / "enhanced-jpeg.dcm", None, []),
        (files / "dicom-zipped.zip", None, []),
    ]:
        image = read_cta(path, series=series)
        same = np.s_[..., : 99 if notes else None]  # the upper slab is of another beat
        assert image.values.shape == clean.values.shape
        assert np.array_equal(image.values[same], clean.values[same]), path.name
        assert image.grid.affine == pytest.approx(clean.grid.affine, abs=0.01)
        assert [each.rpartition(": ")[2] for each in image.notes] == notes

"""Named segments: which are taken, and the ways in which other programs write a SEG."""

import copy
import zipfile
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from CoronaryTopologyLib import InputError, Mask, read_mask
from CoronaryTopologyLib.export.seg import write_seg
from CoronaryTopologyLib.export.source import read_source
from CoronaryTopologyLib.names import BRANCHES
from CoronaryTopologyLib.volumes.alignment import aligned
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.label_map import LabelMap
from CoronaryTopologyLib.volumes.reading import open_volume, read_label_map, read_myocardium
from CoronaryTopologyLib.volumes.tissues import arteries_among
from Testing.cases import run
from Testing.volumes.dicom_files import ct_slices, saved
from Testing.volumes.user_files import itk

AFFINE = np.array([[-0.4, 0, 0, 20], [0, -0.6, 0, 30], [0, 0, 0.625, -100.03], [0, 0, 0, 1]])
LABELS = np.random.default_rng(0).choice(4, (13, 9, 40), p=[0.7, 0.1, 0.1, 0.1]).astype(np.uint8)
LABELS[:, :, :3] = LABELS[:, :, 12:31] = 0
NAMES = {1: "Calcified plaque", 2: "Lumen", 3: "LV myocardium"}


def assert_same_voxels(mask, expected):
    expected = expected if isinstance(expected, Mask) else Mask.from_array(expected, AFFINE)
    assert np.array_equal(aligned(mask, expected).voxels.keys, expected.voxels.keys)


@pytest.mark.parametrize(
    ("taken", "left_out"),
    [
        (["Lumen"], ["Vessel wall", "Segment_3", "Aorta", "LV lumen", "Aortic lumen", "Lumen + plaque"]),
        (["LAD lumen", "rca_lumen", "Lumen without calcium"], ["LAD", "non-calcified", "Stent", "thrombus"]),
        (["coronary_arteries"], ["aorta", "liver", "heart_myocardium", "heart_atrium_left"]),
        (["Left coronary artery", "Segment_2", "Aorta"], ["Coronary calcium", "Coronary sinus", "Pulmonary artery"]),
        (["Right ventricular branch", "Sinoatrial artery", "Posterior left ventricular"], ["Left ventricle", "RA"]),
        (list(BRANCHES), ["Papillary muscle", "Great cardiac vein", "Epicardial fat", "Heart", "Pericardium"]),
    ],
)
def test_only_what_may_be_an_arterys_lumen_is_taken(taken, left_out):
    assert list(arteries_among(dict(enumerate(left_out + taken))).values()) == taken


def seg_nrrd(path, names=NAMES):
    """With no IDs, and numbered from 1, as scripts write them."""
    fields = {f"Segment{label}_Name": name for label, name in names.items()}
    return itk(path, LABELS, AFFINE, fields | {f"Segment{label}_LabelValue": label for label in names})


def seg(folder, change=lambda seg: None, slices=None):
    slices = slices or ct_slices(LABELS.astype(int), AFFINE)
    source = read_source(saved(folder / "ct", slices))
    found = LabelMap.from_array(LABELS, AFFINE)
    write_seg(LabelMap(found.mask, found.labels, NAMES), source, folder / "ours.dcm")
    change(dataset := pydicom.dcmread(folder / "ours.dcm"))
    dataset.save_as(folder / "seg.dcm")
    return folder / "seg.dcm"


@pytest.mark.parametrize("make", [lambda folder: seg_nrrd(folder / "m.seg.nrrd"), seg], ids=["nrrd", "dicom"])
def test_each_role_takes_its_own_segment_unless_the_user_picks(make, tmp_path):
    path = make(tmp_path)
    assert_same_voxels(lumen := read_mask(path), LABELS == 2)
    assert "Lumen is taken by its name. Left out: Calcified plaque, LV myocardium." in lumen.notes[0]
    assert_same_voxels(read_myocardium(path), LABELS == 3)
    assert_same_voxels(read_mask(path, segment="Calcified plaque"), LABELS == 1)
    assert_same_voxels(read_mask(path, labels=(1, 2)), np.isin(LABELS, (1, 2)))
    assert read_label_map(path, by_name=dict).present == [1, 2, 3]


def test_a_file_with_no_artery_in_it_is_doubted(tmp_path):
    mask = read_mask(seg_nrrd(tmp_path / "m.seg.nrrd", NAMES | {2: "Vessel wall"}))
    assert "no segment" in mask.doubts[0]


def measures(spacing):
    def change(seg):
        shared = seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]
        shared.SliceThickness = shared.SpacingBetweenSlices = spacing

    return change


def two_series(seg):
    seg.ReferencedSeriesSequence.append(copy.deepcopy(seg.ReferencedSeriesSequence[0]))
    seg.ReferencedSeriesSequence[1].SeriesInstanceUID = "1.2.3"


def frames_padded(seg):
    bits = np.unpackbits(np.frombuffer(seg.PixelData, np.uint8), bitorder="little")
    frames = bits[: seg.NumberOfFrames * 13 * 9].reshape(-1, 13 * 9)
    seg.PixelData = np.packbits(frames, axis=1, bitorder="little").tobytes()


def no_labels(seg):
    for each in seg.SegmentSequence:
        each.SegmentDescription = each.SegmentLabel
        del each.SegmentLabel


def positions(move):
    def change(seg):
        for frame in seg.PerFrameFunctionalGroupsSequence:
            place = frame.PlanePositionSequence[0]
            place.ImagePositionPatient = [f"{each:.4f}" for each in move(*map(float, place.ImagePositionPatient))]

    return change


ORDINARY = {
    "two series": two_series,
    "frames padded": frames_padded,
    "no labels": no_labels,
    **{f"spacing {each}": measures(each) for each in (None, 0, 0.3125, 0.75, 1.25, -0.625)},
    "rounded": positions(lambda x, y, z: (x, y, round(z, 1))),
}


@pytest.mark.parametrize("change", ORDINARY.values(), ids=ORDINARY)
def test_a_seg_reads_the_same_however_it_was_written(change, tmp_path):
    assert_same_voxels(read_mask(seg(tmp_path, change)), LABELS == 2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (positions(lambda x, y, z: (x, y + z / 4, z)), "tilted"),
        (positions(lambda x, y, z: (x, y, z + 0.3 * (z > -96))), "unevenly spaced"),
        (lambda seg: setattr(seg, "PixelData", seg.PixelData + bytes(100)), "oddly padded"),
    ],
)
def test_frames_that_cannot_be_placed_are_refused(change, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_mask(seg(tmp_path, change))


@settings(max_examples=8)
@given(step_mm=st.sampled_from([0.45, 0.625, 0.75, 0.9375]), start_mm=st.floats(-200, 200))
def test_our_seg_of_a_series_with_rounded_positions_lies_on_that_series(step_mm, start_mm, tmp_path_factory):
    folder, slices = tmp_path_factory.mktemp("seg"), ct_slices(LABELS[:, :, :14].astype(int), AFFINE)
    for plane, one in enumerate(slices):
        one.ImagePositionPatient[2] = f"{start_mm + plane * step_mm:.1f}"
    mask = Mask.from_array(LABELS[:, :, :14], open_volume(saved(folder / "ct", slices)).grid.affine)
    write_seg(mask, read_source(folder / "ct"), folder / "seg.dcm")
    back = read_mask(folder / "seg.dcm")
    assert back.stored.affine == pytest.approx(mask.stored.affine, abs=1e-4)
    assert np.array_equal(back.voxels.keys, mask.voxels.keys)


@pytest.fixture
def faults(data):
    return data / "faults" / "files"


def unzipped(archive, folder):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    return folder / archive.stem


@pytest.mark.parametrize("name", ["lumen-and-plaque", "lumen-in-wall-layers", "no-segment-ids"])
def test_the_segmentations_that_once_went_wrong(name, faults):
    for segment in (None, "Lumen"):
        mask = read_mask(faults / f"{name}.seg.nrrd", segment=segment)
        assert_same_voxels(mask, read_mask(faults / "narrow.nii.gz"))
        assert ("Lumen is taken" in str(mask.notes)) == (segment is None)


@pytest.mark.parametrize(
    "name",
    [
        *("references-two-series", "spacing-is-thickness", "spacing-zero"),
        *("no-segment-label", "frames-padded", "positions-rounded"),
    ],
)
def test_the_segs_that_once_went_wrong(name, faults, tmp_path):
    expected = read_mask(faults / "narrow.nii.gz")
    if "rounded" in name:  # its slices are 0.625 mm apart, from the same first one
        expected = replace(expected, stored=Grid(expected.stored.shape, expected.stored.affine * [1, 1, 1.25, 1]))
    assert_same_voxels(read_mask(unzipped(faults / f"seg-{name}.dcm.zip", tmp_path)), expected)


def test_our_seg_of_the_rounded_series(faults, tmp_path):
    mask, series = faults / "narrow-0.625.nii.gz", unzipped(faults / "dicom-rounded-1.zip", tmp_path)
    assert run("export", mask, "--cta", series, "--seg", tmp_path / "seg.dcm").exit_code == 0
    assert_same_voxels(read_mask(tmp_path / "seg.dcm"), read_mask(mask))

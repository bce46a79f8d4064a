"""Our SEG and report against dcmqi, which shares no code with highdicom, and against dicom3tools' validator."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from CoronaryTopologyLib import Dismissal, InputError, Mask, Settings, Stretch, evaluate, read_mask
from CoronaryTopologyLib.export.seg import write_seg
from CoronaryTopologyLib.export.source import read_source
from CoronaryTopologyLib.export.sr import write_sr
from CoronaryTopologyLib.findings.values import Mismatch
from CoronaryTopologyLib.volumes.alignment import aligned
from CoronaryTopologyLib.volumes.label_map import LabelMap
from CoronaryTopologyLib.volumes.reading import read_label_map
from Testing.cases import damaged, phantom
from Testing.volumes.dicom_files import ct_slices, enhanced, saved
from Testing.volumes.user_files import itk

AFFINE = np.array([[-0.4, 0, 0, 20], [0, -0.6, 0, 30], [0, 0, 0.5, -100], [0, 0, 0, 1]])
LABELS = np.zeros((13, 9, 10), np.uint8)  # a frame's bits do not fill whole bytes
LABELS[1:5, 2:8, 2:4], LABELS[6:12, 1:3, 3], LABELS[8, 5:8, 6:8] = 2, 2, 9
NAMES = {2: "LAD", 9: "RCA"}


def tool(name, *arguments):
    done = subprocess.run([Path(sys.executable).with_name(name), *arguments], capture_output=True, check=False)
    return (done.stdout + done.stderr).decode(errors="replace")


def validator_errors(path):
    said = tool("dciodvfy", path).splitlines()
    assert {"Segmentation", "Comprehensive3DSR"}.intersection(said), said
    return [line for line in said if line.startswith("Error")]


def on_the_scan(path):
    """An image that dcmqi wrote, which may lack the empty slices."""
    scan = sitk.ReadImage(itk(path.with_name("scan.nrrd"), LABELS, AFFINE))
    return sitk.GetArrayFromImage(sitk.Resample(sitk.ReadImage(path), scan, interpolator=sitk.sitkNearestNeighbor)).T


@pytest.fixture
def series(tmp_path):
    return saved(tmp_path / "series", ct_slices(100 * LABELS.astype(int), AFFINE))


@pytest.mark.parametrize("form", [list, enhanced], ids=["plain", "enhanced"])
@pytest.mark.parametrize("named", [False, True], ids=["mask", "branches"])
def test_our_seg_is_valid_and_dcmqi_reads_it_voxel_for_voxel(named, form, tmp_path):
    slices = form(ct_slices(100 * LABELS.astype(int), AFFINE)[::-1])
    found = LabelMap.from_array(LABELS.transpose(2, 0, 1), AFFINE[:, [2, 0, 1, 3]])
    segments = LabelMap(found.mask, found.labels, NAMES) if named else found.mask
    assert write_seg(segments, read_source(saved(tmp_path / "series", slices)), tmp_path / "seg.dcm") == ()
    expected = np.searchsorted([0, 2, 9], LABELS) if named else LABELS > 0

    tool("segimage2itkimage", "--inputDICOM", tmp_path / "seg.dcm", "--outputDirectory", tmp_path, "--mergeSegments")
    assert np.array_equal(on_the_scan(tmp_path / "1.nrrd"), expected)
    (described,) = json.loads((tmp_path / "meta.json").read_text())["segmentAttributes"]
    types = [each["SegmentedPropertyTypeCodeSequence"]["CodeValue"] for each in described]
    assert types == (["59438005", "13647002"] if named else ["41801008"])
    assert validator_errors(tmp_path / "seg.dcm") == []

    seg = pydicom.dcmread(tmp_path / "seg.dcm")
    referred = {each.ReferencedSOPInstanceUID for each in seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence}
    assert referred == {each.SOPInstanceUID for each in slices}
    assert (seg.PatientName, "research" in seg.SeriesDescription) == ("Phantöm^冠状", True)

    back = read_label_map(tmp_path / "seg.dcm")
    assert np.array_equal(aligned(back.mask, found.mask).voxels.keys, found.mask.voxels.keys)
    assert list(back.names.values()) == (["LAD", "RCA"] if named else ["Coronary arteries"])
    assert (back.mask.stored.shape == LABELS.shape, "full grid" in str(back.mask.notes)) == (not named, named)


@pytest.mark.parametrize("skip_empty", ["0", "1"])
def test_a_seg_from_dcmqi_reads_here(skip_empty, series, tmp_path):
    code = {"CodeValue": "41801008", "CodingSchemeDesignator": "SCT", "CodeMeaning": "Coronary artery"}
    shared = {
        "SegmentAlgorithmType": "MANUAL",
        "SegmentedPropertyCategoryCodeSequence": code,
        "SegmentedPropertyTypeCodeSequence": code,
    }
    segments = [
        {"labelID": label, "SegmentLabel": name, "SegmentDescription": name} | shared for label, name in NAMES.items()
    ]
    meta = {"ContentCreatorName": "test", "SeriesNumber": "9", "InstanceNumber": "1", "segmentAttributes": [segments]}
    (tmp_path / "meta.json").write_text(json.dumps(meta))
    given = ["--inputImageList", itk(tmp_path / "m.nrrd", LABELS, AFFINE), "--inputMetadata", tmp_path / "meta.json"]
    tool(
        "itkimage2segimage",
        *given,
        "--inputDICOMDirectory",
        series,
        "--skip",
        skip_empty,
        "--outputDICOM",
        tmp_path / "SEG1",
    )
    for options, expected in (({}, LABELS > 0), ({"segment": "RCA"}, LABELS == 9), ({"labels": [1]}, LABELS == 2)):
        wanted = Mask.from_array(expected, AFFINE)
        assert np.array_equal(aligned(read_mask(tmp_path / "SEG1", **options), wanted).voxels.keys, wanted.voxels.keys)
    with pytest.raises(InputError, match="Its segments are: LAD, RCA"):
        read_mask(tmp_path / "SEG1", segment="LCx")
    (tmp_path / "SEG1").write_bytes((tmp_path / "SEG1").read_bytes()[:-40])
    with pytest.raises(InputError, match="SEG1 is truncated"):
        read_mask(tmp_path / "SEG1")


@pytest.mark.parametrize("kind", ["FRACTIONAL", "LABELMAP"])
def test_the_other_kinds_of_seg_read_too(kind, series, tmp_path):
    source = read_source(series)
    write_seg(LabelMap.from_array(LABELS, AFFINE), source, tmp_path / "binary.dcm")
    described = highdicom.seg.segread(tmp_path / "binary.dcm").SegmentSequence
    shares = np.stack([0.1 + 0.7 * (label == LABELS.T) for label in NAMES], -1)
    pixels = shares if kind == "FRACTIONAL" else shares > 0.5
    uid = highdicom.UID
    highdicom.seg.Segmentation(
        source.images, pixels, kind, described, uid(), 1, uid(), 1, *"abcd", omit_empty_frames=False
    ).save_as(tmp_path / "seg.dcm")
    found = read_label_map(tmp_path / "seg.dcm")
    assert np.array_equal(
        found.to_stored_array(),
        np.searchsorted([0, 2, 9], LABELS)[:, :, :: int(np.sign(found.mask.stored.affine[2, 2]))],
    )
    assert (found.mask.probability is None) == (kind == "LABELMAP")


def test_a_mask_of_another_scan_or_an_empty_one_is_refused(series, tmp_path):
    with pytest.raises(InputError, match="lies outside"):
        write_seg(Mask.from_array(LABELS, AFFINE + np.eye(4, k=3) * 2), read_source(series), tmp_path / "seg.dcm")
    with pytest.raises(InputError, match="is empty"):
        write_seg(Mask.from_array(0 * LABELS, AFFINE), read_source(series), tmp_path / "seg.dcm")
    with pytest.raises(InputError, match="DICOM series is needed"):
        read_source(itk(tmp_path / "cta.nrrd", LABELS, AFFINE))


@cache
def result():
    return evaluate(damaged())


@pytest.fixture(scope="module")
def heart_series(tmp_path_factory):
    """A dozen thick slices hold the heart as well as two hundred would."""
    shape, affine = phantom().mask.grid.shape, phantom().mask.grid.affine * [-8, 8, 12, 1]
    affine[:3, 3] = phantom().mask.grid.to_ras([shape[0], 0, 0])
    affine[:, 1] *= -1
    affine[:3, 3] += phantom().mask.grid.affine[:3, 1] * shape[1]
    slices = ct_slices(np.zeros(np.array(shape) // (8, 8, 12) + 2, int), affine)
    return read_source(saved(tmp_path_factory.mktemp("series"), slices))


def test_the_report_is_valid_and_reads_back_with_its_values(heart_series, tmp_path):
    write_sr(result(), heart_series, tmp_path / "sr.dcm")
    assert validator_errors(tmp_path / "sr.dcm") == []
    flow, gap = result().flow.prediction, result().breaks[0]
    lesion = flow.lesions[0]

    tool("tid1500reader", "--inputDICOM", tmp_path / "sr.dcm", "--outputMetadata", tmp_path / "sr.json")
    read = json.loads((tmp_path / "sr.json").read_text())
    values = {
        (group["TrackingIdentifier"], item["quantity"]["CodeValue"]): float(item["value"])
        for group in read["Measurements"]
        for item in group.get("measurementItems") or ()
    }
    assert values["Coronary arteries", "371842003"] == pytest.approx(flow.min_ffr, abs=1e-3)
    assert values["RCA", "371842003"] == pytest.approx(flow.territories["RCA"].min_ffr, abs=1e-3)
    rca = flow.territories["RCA"]
    assert [values["RCA", code] for code in ("FFRLOW", "FFRHIGH", "FFRCHANCE")] == pytest.approx(
        [*rca.min_ffr_range, 100 * rca.probability_positive], abs=1e-3
    )
    assert values["Lesion 1", "408715008"] == pytest.approx(100 * lesion.diameter_stenosis, abs=1e-3)
    assert values["Lesion 1", "408716009"] == lesion.length_mm
    assert values["Break 1", "CUTOFF"] == gap.cut_off_mm

    report = highdicom.sr.srread(tmp_path / "sr.dcm")
    points = {
        each.tracking_identifier: each.roi.value[0] for each in report.content.get_planar_roi_measurement_groups()
    }
    assert points["Lesion 1"] * [-1, -1, 1] == pytest.approx(lesion.position_ras_mm, abs=1e-3)
    assert points["Break 1"] * [-1, -1, 1] == pytest.approx(gap.position_ras_mm, abs=1e-3)
    assert {each[2] for each in report.get_evidence()} == {each.SOPInstanceUID for each in heart_series.images}
    text = tool("dcsrdump", tmp_path / "sr.dcm")
    lad = text[text.index('"LAD"') :]
    assert lad.index("Indeterminate, because") < lad.index("Fractional flow reserve")
    assert "Research result, not for clinical use" in text


@pytest.mark.parametrize(("ffr", "decision"), [(0.75, "10828004"), (0.76, "GREYZONE"), (0.8, "GREYZONE")])
def test_the_grey_zone_and_the_distal_lcx_are_not_coded_as_more_than_they_are(ffr, decision, heart_series, tmp_path):
    flow = result().flow.prediction
    place = replace(flow.lesions[0].place, branch="LCx", segment_number=13, unsure=False)
    lesions = (replace(flow.lesions[0], territory="LCx", place=place),)
    flow = replace(flow, min_ffr=ffr, decision="positive", lesions=lesions)
    write_sr(replace(result(), flow=replace(result().flow, prediction=flow)), heart_series, tmp_path / "sr.dcm")
    report = highdicom.sr.srread(tmp_path / "sr.dcm").content
    (coded,) = report.get_image_measurement_groups()[0].get_qualitative_evaluations()
    assert coded.value.value == decision
    assert report.get_planar_roi_measurement_groups()[0].finding_sites[0].value.value == "57396003"


def test_a_report_is_refused_for_a_calibrated_ffr_or_another_scan(heart_series, series, tmp_path):
    with pytest.raises(InputError, match="physiological"):
        write_sr(
            evaluate(damaged(), damaged(), settings=Settings(flow_model="calibrated")),
            heart_series,
            tmp_path / "sr.dcm",
        )
    with pytest.raises(InputError, match="lies outside"):
        write_sr(result(), read_source(series), tmp_path / "sr.dcm")


def test_a_mismatch_with_the_ct_is_in_the_report_and_its_lesion_says_so(heart_series, tmp_path):
    lesion = result().flow.prediction.lesions[0]
    where = {key: getattr(lesion, key) for key in ("position_ras_mm", "territory", "length_mm", "ends_ras_mm")}
    sizes = {"mask_diameter_mm": 1.1, "ct_diameter_mm": 3.2, "mask_stenosis": 0.7, "ct_stenosis": 0.05}
    denied = replace(result(), mismatches=(Mismatch(kind="false stenosis", **where, **sizes),))
    write_sr(denied, heart_series, tmp_path / "sr.dcm")
    assert validator_errors(tmp_path / "sr.dcm") == []
    group = highdicom.sr.srread(tmp_path / "sr.dcm").content.get_planar_roi_measurement_groups()[-1]
    assert (group.finding_type.value, [each.value for each in group.get_measurements()]) == (
        "FALSE STENOSIS",
        [1.1, 3.2, 5],
    )
    assert "The CT does not show this." in tool("dcsrdump", tmp_path / "sr.dcm")


def test_what_the_reader_settled_is_marked_in_the_report(heart_series, tmp_path):
    settled = Settings(
        dismissals=[Dismissal("break", result().breaks[0].position_ras_mm, "A vein")],
        lesions=[Stretch(result().flow.prediction.lesions[0].ends_ras_mm[1], 10, 1.2)],
    )
    write_sr(evaluate(damaged(), settings=settled), heart_series, tmp_path / "sr.dcm")
    assert validator_errors(tmp_path / "sr.dcm") == []
    dump = tool("dcsrdump", tmp_path / "sr.dcm")
    assert all(words in dump for words in ("The reader dismissed this break", "A vein", "The reader measured this."))

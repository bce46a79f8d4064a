"""Each series is a small block, whose blood has a value of its own, so the pixels say which was read."""

import random

import numpy as np
import pytest

from CoronaryTopologyLib import InputError, read_cta
from CoronaryTopologyLib.volumes.study import Study
from Testing.volumes.dicom_files import ct_slices, saved


def series(number, blood_hu, slice_mm=1.0, length_mm=21, pixel_mm=3.0, percent=None, **tags):
    values = np.full((16, 16, round(length_mm / slice_mm)), -80, np.int16)
    values[2:14, 2:14] = blood_hu
    if percent is not None:
        tags["NominalPercentageOfCardiacPhase"] = percent
    return ct_slices(values, np.diag([-pixel_mm, -pixel_mm, slice_mm, 1]), number, **tags)


WANTED = 400
STUDIES = {
    "phases as series": ([(5, 310, {"percent": 40}), (6, WANTED, {"percent": 70})], "is in diastole"),
    "phases in one series": (
        [(5, hu, {"percent": percent}) for percent, hu in ((40, 310), (60, 320), (75, WANTED), (80, 330))],
        "nearest to 75%",
    ),
    "phases in words": (
        [(5, 310, {"SeriesDescription": "BestSyst 280ms"}), (6, WANTED, {"SeriesDescription": "BestDiast 700ms"})],
        "is in diastole",
    ),
    "a thin scan with no contrast": ([(2, 45, {"percent": 75}), (3, WANTED, {"slice_mm": 1.5})], "1.5 mm apart"),
    "a calcium scan with bright bone": (
        [(2, 250, {"percent": 75, "SeriesDescription": "CaScore 75%"}), (3, WANTED, {"percent": 40})],
        "At 40%, it is not in diastole",
    ),
    "thick slices": ([(4, 310, {"slice_mm": 3, "percent": 75}), (5, WANTED, {"percent": 70})], "has thin slices"),
    "a short stack": ([(4, 310, {"percent": 75}), (5, WANTED, {"length_mm": 61})], "long enough"),
    "a reformat": ([(4, 310, {"ImageType": ["DERIVED", "PRIMARY", "MIP"]}), (5, WANTED, {})], "is no reformat"),
    "a wide field": ([(4, 310, {"percent": 75, "pixel_mm": 4}), (5, WANTED, {"percent": 75})], "finest voxels"),
    "two kernels": ([(10, 310, {"percent": 75}), (9, WANTED, {"percent": 75})], "first of 2 reconstructions"),
}
UNCLEAR = {
    "two series": ([(4, 310, {}), (5, WANTED, {})], "Nothing says"),
    "unnamed phases": ([(5, 310, {"AcquisitionNumber": 1}), (5, WANTED, {"AcquisitionNumber": 2})], "Nothing says"),
    "systole alone": ([(4, 310, {"percent": 30}), (5, WANTED, {"percent": 40})], "Nothing says"),
    "two patients": ([(4, 310, {"percent": 75, "PatientID": "008"}), (5, WANTED, {"percent": 40})], "several studies"),
    "two scans with one number": (
        [
            (5, 310, {"percent": 75, "SeriesInstanceUID": "1.2.3", "FrameOfReferenceUID": "1.2"}),
            (5, WANTED, {"percent": 75}),
        ],
        "Several series",
    ),
}


def study_of(folder, parts):
    slices = [one for number, blood_hu, options in parts for one in series(number, blood_hu, **options)]
    random.Random(0).shuffle(slices)
    return saved(folder, slices)


@pytest.mark.parametrize("name", STUDIES)
def test_the_coronary_series_is_chosen_with_its_reason(name, tmp_path):
    parts, reason = STUDIES[name]
    study = Study.at(study_of(tmp_path, parts))
    assert (study.cta.values.max(), reason in study.why) == (WANTED, True), study.why
    assert np.array_equal(read_cta(tmp_path, series=study.series).values, study.cta.values)


@pytest.mark.parametrize("name", UNCLEAR)
def test_where_it_cannot_tell_each_line_of_its_list_picks_one(name, tmp_path):
    parts, cause = UNCLEAR[name]
    with pytest.raises(InputError, match=cause) as refusal:
        Study.at(study_of(tmp_path, parts))
    typed = [line.split()[0] for line in str(refusal.value).splitlines()[1:]]
    assert sorted(Study.at(tmp_path, each).cta.values.max() for each in typed) == [310, WANTED]


def test_a_study_with_no_contrast_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"No series .* shows contrast"):
        Study.at(saved(tmp_path, series(2, 45, percent=75)))


def test_a_series_that_cannot_be_read_is_mentioned(tmp_path):
    diastole = series(6, 310, percent=75)
    del diastole[5:8]
    assert "1 more series could not be read" in Study.at(saved(tmp_path, series(5, WANTED, percent=40) + diastole)).why

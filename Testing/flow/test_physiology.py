"""What a narrowing or a bend costs, and what a stent gives back."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import InputError, Settings, evaluate
from CoronaryTopologyLib.evaluation.result_json import from_json, to_json
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.flow.jets import speed_up_coefficients
from Testing.benchmarks import stenoses
from Testing.benchmarks.stenoses import DOWN, FROM_THE_ORIGIN, ffr_on_exact_radii
from Testing.shapes import mask, tube
from Testing.stenoses import FIRST_LESION_MM, narrowed_tube, width_left


def test_ffr_has_no_step_as_a_stenosis_tightens():
    falls = -np.diff([ffr_on_exact_radii(3, [(0, 10, percent / 100)]) for percent in range(5, 86)])
    assert (falls > 0).all()
    assert (falls[1:-1] <= 1.5 * (falls[:-2] + falls[2:]) / 2).all()


@pytest.mark.usefixtures("data")
def test_ffr_follows_navier_stokes():
    errors = stenoses.ffr_errors(1)
    assert abs(errors["exact radii, not fitted"]).max() <= 0.01
    assert abs(errors["voxels, 1.2 mm or more"]).mean() <= 0.02
    assert abs(errors["voxels, 1.2 mm or more"]).max() <= 0.035


@pytest.mark.parametrize(
    ("stenosis", "grade", "listed"),
    [(0.15, None, ""), (0.32, "mild", "mild_lesions"), (0.6, "moderate", "lesions"), (0.74, "severe", "lesions")],
)
def test_a_lesion_is_graded_and_measured(stenosis, grade, listed):
    flow = evaluate(narrowed_tube(4.5, [(0, 12, stenosis)], DOWN), settings=FROM_THE_ORIGIN).flow.prediction
    assert [each.grade for each in flow.lesions + flow.mild_lesions] == [grade] * bool(grade)
    for lesion in getattr(flow, listed, ()):
        assert lesion.min_diameter_mm == pytest.approx(4.5 * (1 - stenosis), abs=0.12)
        assert lesion.min_area_mm2 == pytest.approx(np.pi * (2.25 * (1 - stenosis)) ** 2, rel=0.15)


SERIAL = [(0, 10, 0.65), (25, 10, 0.45)]
THROATS = [tuple((FIRST_LESION_MM + start + 5) * DOWN) for start, _, _ in SERIAL]


@pytest.mark.parametrize("opened", [(0,), (1,), (0, 1)])
def test_a_stent_gives_the_ffr_of_the_vessel_without_that_lesion(opened):
    settings = replace(FROM_THE_ORIGIN, stents_ras_mm=tuple(THROATS[each] for each in opened))
    result = evaluate(narrowed_tube(3, SERIAL, DOWN), settings=settings)
    others = [lesion for number, lesion in enumerate(SERIAL) if number not in opened]
    without = evaluate(narrowed_tube(3, others, DOWN), settings=FROM_THE_ORIGIN).flow.prediction
    assert result.flow.prediction.decision == "positive"
    assert result.flow.stented.min_ffr == pytest.approx(without.min_ffr, abs=0.005)
    assert (result.flow.stented.decision, len(result.flow.stented.lesions)) == (without.decision, len(others))
    assert from_json(to_json(result), "result") == result


def test_a_stent_needs_a_lesion_and_the_physiological_model():
    vessel = narrowed_tube(3, SERIAL[:1], DOWN)
    with pytest.raises(InputError, match=r"no perfused lesion within 6 mm.*Its lesions are at"):
        evaluate(vessel, settings=replace(FROM_THE_ORIGIN, stents_ras_mm=(THROATS[1],)))
    with pytest.raises(InputError, match="A stent needs the physiological model"):
        evaluate(vessel, vessel, settings=Settings(flow_model="calibrated", stents_ras_mm=(THROATS[0],)))
    assert evaluate(vessel, vessel, settings=replace(FROM_THE_ORIGIN, stents_ras_mm=(THROATS[0],))).flow.stented


@pytest.mark.parametrize(("coil_mm", "demand_ml_s"), [(25, 1.5), (12, 3)])
def test_a_coil_loses_what_white_measured(coil_mm, demand_ml_s):
    """A 3 mm helix, at Dean numbers of 46 and 130."""
    angle = np.linspace(0, 150 / coil_mm, 76)
    helix = coil_mm * np.column_stack([np.cos(angle) - 1, np.sin(angle), -0.25 * angle])
    settings = replace(FROM_THE_ORIGIN, demand_ml_s=demand_ml_s)
    flow = evaluate(mask(tube(helix, 1.5)), settings=settings).flow.prediction
    dean = 4 * 1.06 * demand_ml_s / (np.pi * 0.3 * 0.035) * np.sqrt(1.5 / (coil_mm * (1 + 0.25**2)))
    white = 1 / (1 - (1 - (11.6 / dean) ** 0.45) ** (1 / 0.45))
    poiseuille = 8 * 0.035 * 15 * np.hypot(1, 0.25) * demand_ml_s / (np.pi * 0.15**4) / (90 * 1333.22)
    assert (1 - flow.min_ffr) / poiseuille == pytest.approx(white, rel=0.07)
    assert flow.total_flow_ml_s == pytest.approx(demand_ml_s, rel=0.005)


def test_a_jet_in_a_bend_loses_its_whole_head():
    """A 50% lesion on an arc of radius 25 mm, against the same arc with none."""
    along = np.arange(0, 70.1, 0.5)
    arc = 25 * np.column_stack([np.cos(along / 25) - 1, 0.6 * np.sin(along / 25), -0.8 * np.sin(along / 25)])
    radii_mm = 1.8 * width_left(along, [(25, 10, 0.5)])
    healthy, narrowed = (
        evaluate(mask(tube(arc, each)), settings=FROM_THE_ORIGIN).flow.prediction for each in (1.8, radii_mm)
    )
    flow = narrowed.total_flow_ml_s
    friction = np.sum(8 * 0.035 * 0.05 / np.pi * ((radii_mm / 10) ** -4 - 0.18**-4)) * flow
    head = 1.06 / 2 * flow**2 * ((np.pi * 0.09**2) ** -2 - (np.pi * 0.18**2) ** -2)
    lost = (1 - narrowed.min_ffr) - (1 - healthy.min_ffr) * flow / 3
    assert lost == pytest.approx((friction + head) / (90 * 1333.22), rel=0.1)


def test_blood_that_speeds_up_pays_bernoullis_head_once():
    tree = TracedMask(narrowed_tube(3, [], DOWN)).anatomy(FROM_THE_ORIGIN).tree
    radius_mm = np.interp(tree.depth_mm, [10, 20, 30, 40, 50, 60], [2, 1, 1, 1.5, 1, 1])
    lost = speed_up_coefficients(tree, radius_mm, np.full(len(radius_mm), 3.0)).sum() * 3**2
    assert lost == pytest.approx(1.06 / 2 * ((3 / (np.pi * 0.1**2)) ** 2 - 1.1 * (3 / (np.pi * 0.2**2)) ** 2))

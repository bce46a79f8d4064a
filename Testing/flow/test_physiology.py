"""Where healthy flow goes, what a narrowing costs, and what a stent gives back."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import InputError, Settings, evaluate
from CoronaryTopologyLib.evaluation.result_json import from_json, to_json
from Testing.benchmarks import stenoses
from Testing.benchmarks.stenoses import DOWN, FROM_THE_ORIGIN, ffr_on_exact_radii
from Testing.shapes import line, mask, tube
from Testing.stenoses import FIRST_LESION_MM, narrowed_tube


def flow_near(result, position):
    tree = result.centrelines.prediction
    return tree.flow_ml_s[np.linalg.norm(np.subtract(tree.points_ras_mm, position), axis=1).argmin()]


@pytest.mark.parametrize("diameter_mm", [2, 3, 4.5])
def test_a_vessel_of_constant_calibre_leaks_nothing(diameter_mm):
    tree = evaluate(narrowed_tube(diameter_mm, [], DOWN), settings=FROM_THE_ORIGIN).centrelines.prediction
    assert np.count_nonzero(tree.drained_ml_s) == 1
    assert tree.flow_ml_s == pytest.approx([3] * len(tree.flow_ml_s), rel=0.005)


@pytest.mark.parametrize("exponent", [7 / 3, 3])
def test_a_tapering_vessel_drains_as_it_narrows(exponent):
    along = np.arange(0, 121, 4.0)
    vessel = mask(tube(along[:, None] * DOWN * 0.8, np.interp(along, [20, 100], [2, 1])))
    result = evaluate(vessel, settings=replace(FROM_THE_ORIGIN, murray_exponent=exponent))
    assert result.flow.prediction.total_flow_ml_s == pytest.approx(3, rel=0.005)
    assert flow_near(result, 96 * DOWN) == pytest.approx(3 * 0.5**exponent * 1.08, rel=0.08)  # with the headroom


def test_the_default_demand_suits_the_inlet():
    demands = [
        evaluate(
            narrowed_tube(each, [], DOWN), settings=replace(FROM_THE_ORIGIN, demand_ml_s=None)
        ).settings.demand_ml_s
        for each in (2, 3, 6)
    ]
    assert demands == pytest.approx([2.4 * (2 / 3) ** 3, 2.4, 12], rel=0.04)


def test_short_thick_side_branches_do_not_starve_the_artery():
    def heart(stenosis):
        artery = narrowed_tube(4.4, [(28, 10, stenosis)], DOWN).voxels | tube(
            line(80 * DOWN, (-30, 70, -70), (-30, 70, 0)), 2.2
        )
        for depth, aside in ((12, (25, 0, 0)), (21, (-25, 0, -8)), (30, (0, 25, -5))):
            artery |= tube(line(depth * DOWN, depth * DOWN + aside), 2.1)
        return evaluate(mask(artery), settings=replace(FROM_THE_ORIGIN, demand_ml_s=6))

    assert flow_near(heart(0), 40 * DOWN) > 0.65 * 6  # by calibre alone, a seventh
    assert heart(0.75).flow.prediction.decision == "positive"


def test_a_long_artery_does_not_starve_a_short_thin_branch():
    artery = tube(line((0, 0, 0), 80 * DOWN, (-30, 70, -70), (-30, 70, 0)), 2.2)
    branch = tube(line(20 * DOWN, 20 * DOWN + (30, 0, 0)), 1.0)
    result = evaluate(mask(artery | branch), settings=replace(FROM_THE_ORIGIN, demand_ml_s=6))
    suits_ml_s = 6 * (1.0 / 2.2) ** 3  # by what lies downstream alone, it would get a sixth of this
    assert flow_near(result, 20 * DOWN + (15, 0, 0)) == pytest.approx(0.8 * suits_ml_s, rel=0.15)


def test_a_short_wide_piece_beyond_a_tip_does_not_lower_the_arterys_ffr():
    along = np.arange(0, 81, 4.0)
    artery = tube(along[:, None] * DOWN, np.interp(along, [20, 60], [1.5, 0.8]))
    vein = tube(line(86 * DOWN, 104 * DOWN), 1.4)
    alone, beside = (evaluate(mask(each), settings=FROM_THE_ORIGIN) for each in (artery, artery | vein))
    assert len(beside.breaks) == 1
    assert beside.flow.prediction.min_ffr == pytest.approx(alone.flow.prediction.min_ffr, abs=0.01)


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

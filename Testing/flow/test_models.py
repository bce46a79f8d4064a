"""The flow models against hand calculations in SI units."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import InputError, Settings, evaluate
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.phantom.vessels import Stenosis
from Testing.cases import damaged, phantom
from Testing.shapes import grid_of, line, mask, tube

AORTIC_PA = 90 * 133.322
FINE = grid_of((0.2, 0.2, 0.25))
DOWN = np.array([0.3, 0.2, -1]) / np.linalg.norm([0.3, 0.2, -1])
TOP = Settings(right_ostium_ras_mm=(0, 0, 0), flow_model="physiological", demand_ml_s=4)


def vessel(radius_at, grid=FINE, length_mm=80):
    along = np.arange(0, length_mm + 0.1, 0.5)
    return mask(tube(along[:, None] * DOWN, radius_at(along), grid), grid)


def narrowed(stenosis):
    """A radius of 1.8 mm, with a 12 mm lesion whose throat is 30 mm down."""
    return lambda along: 1.8 * (1 - stenosis * np.cos(np.pi * ((along - 30) / 12).clip(-0.5, 0.5)) ** 2)


def resistance(radius_at):
    along = np.arange(0.005, 80, 0.01)
    return np.sum(8 * 3.5e-3 * 1e-5 / (np.pi * (radius_at(along) / 1000) ** 4))


def ffr_by_hand(stenosis, demand=4e-6):
    outlet = AORTIC_PA / demand - resistance(narrowed(0))
    healthy_area = np.pi * 1.8e-3**2
    jet = 1060 / 2 / healthy_area**2 * max(1 / (1 - stenosis) ** 2 - 1.3, 0) ** 2
    flow = np.roots([jet, resistance(narrowed(stenosis)) + outlet, -AORTIC_PA]).max()
    return flow * outlet / AORTIC_PA, flow * 1e6


@pytest.mark.parametrize("stenosis", [0, 0.5, 0.6, 0.7])
def test_one_vessel_matches_the_hand_calculation(stenosis):
    flow = evaluate(vessel(narrowed(stenosis)), settings=TOP).flow.prediction
    ffr, flow_ml_s = ffr_by_hand(stenosis)
    assert flow.min_ffr == pytest.approx(ffr, abs=0.002 + 0.08 * (1 - ffr))
    assert flow.total_flow_ml_s == pytest.approx(flow_ml_s, abs=0.01 + 0.5 * (1 - ffr))
    assert [each.diameter_stenosis for each in flow.lesions] == pytest.approx([stenosis] * bool(stenosis), abs=0.025)


def test_a_lesion_has_its_place_length_and_drop():
    flow = evaluate(vessel(narrowed(0.6)), settings=TOP).flow.prediction
    (lesion,) = flow.lesions
    assert lesion.position_ras_mm == pytest.approx(30 * DOWN, abs=0.7)
    assert lesion.length_mm == pytest.approx(8, abs=1)  # cos² ≥ 0.15 / 0.6 over two thirds of 12 mm
    assert lesion.ffr_drop == pytest.approx(ffr_by_hand(0)[0] - ffr_by_hand(0.6)[0], abs=0.03)
    assert flow.min_ffr < lesion.ffr < 1 - lesion.ffr_drop


def test_the_range_holds_the_minimum_and_says_when_it_crosses_the_threshold():
    mild, borderline = (evaluate(vessel(narrowed(each)), settings=TOP) for each in (0.3, 0.63))
    for result, crosses in ((mild, False), (borderline, True)):
        flow = result.flow.prediction
        assert flow.min_ffr_range[0] < flow.min_ffr < flow.min_ffr_range[1]
        assert flow.range_crosses_threshold is crosses


def test_calibrated_freezes_the_references_outlet():
    wide, thin = (vessel(lambda along, r=radius: r + 0 * along) for radius in (1.8, 1.5))
    flow = evaluate(thin, wide, settings=replace(TOP, flow_model="calibrated")).flow
    assert (flow.model, flow.reference.min_ffr) == ("calibrated", pytest.approx(0.85, abs=1e-9))
    assert flow.reference.total_flow_ml_s == pytest.approx(0.15 * AORTIC_PA / resistance(narrowed(0)) * 1e6, rel=0.04)
    assert flow.prediction.min_ffr == pytest.approx(0.85 / (0.85 + 0.15 * (1.8 / 1.5) ** 4), abs=0.01)
    assert (flow.prediction.positive, flow.agreement) == (True, False)


def test_calibrated_needs_a_reference():
    with pytest.raises(InputError, match="needs a reference"):
        evaluate(damaged(), settings=Settings(flow_model="calibrated"))


def test_ffr_falls_steadily_as_a_phantoms_stenosis_tightens():
    hearts = [
        make_phantom(1, spacing_mm=0.35, stenoses=[Stenosis("LAD", each / 100, at=0.15)]) for each in range(20, 81, 10)
    ]
    ffrs = [evaluate(heart.mask).flow.prediction.territories["LAD"].min_ffr for heart in hearts]
    assert (np.diff(ffrs) < 0).all(), ffrs
    assert ffrs[0] > 0.8 > ffrs[-1]


def test_a_twig_does_not_set_the_minimum():
    plain = vessel(narrowed(0))
    twig = tube(line(40 * DOWN, 40 * DOWN + [40, 0, 0]), 0.25, FINE)
    result = evaluate(mask(plain.voxels | twig, FINE), settings=TOP)
    assert min(result.centrelines.prediction.ffr) < 0.8
    assert result.flow.prediction.min_ffr == pytest.approx(ffr_by_hand(0)[0], abs=0.01)


def test_the_myocardium_sets_the_demand_and_shows_what_is_cut_off():
    heart = phantom()
    result = evaluate(damaged(), heart.mask, myocardium=heart.myocardium, settings=Settings(flow_model="physiological"))
    mass_g = heart.myocardium.to_array().sum() * 0.7 * 0.7 * 0.9 * 1.05e-3
    assert result.flow.reference.total_flow_ml_s == pytest.approx(mass_g * 3.6 / 60, rel=0.02)
    regions = result.flow.regions
    assert regions["LAD"].unperfused_share > 0.05
    assert regions["RCA"].ffr_prediction < regions["RCA"].ffr_reference - 0.02
    assert regions["LCx"].ffr_prediction == pytest.approx(regions["LCx"].ffr_reference, abs=0.02)


def test_a_myocardium_of_no_plausible_mass_sets_no_demand():
    result = evaluate(damaged(), myocardium=damaged())
    assert result.settings.demand_ml_s == evaluate(damaged()).settings.demand_ml_s
    assert "unlike a left ventricle" in result.warnings[0]


def test_territories_never_alter_the_papers_decision():
    with_wall, plain = (evaluate(damaged(), phantom().mask, myocardium=wall) for wall in (phantom().myocardium, None))
    assert with_wall.flow.paper == plain.flow.paper

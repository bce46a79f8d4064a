"""What the pictures show, read back from the figures."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.text import Text
from scipy.spatial import KDTree

from CoronaryTopologyLib import Settings, evaluate, read_result
from CoronaryTopologyLib.evaluation.walks import named_points
from CoronaryTopologyLib.findings.breaks import TIP_EROSION_MM
from CoronaryTopologyLib.findings.values import FalseJoin
from CoronaryTopologyLib.geometry.lines import arc_mm
from CoronaryTopologyLib.lumen.straightening import Frames, values_at
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.report.courses import Courses
from CoronaryTopologyLib.report.finding_figure import finding_figure, stations_mm
from CoronaryTopologyLib.report.kinds import listed
from CoronaryTopologyLib.report.palette import CT_OUTLINE_COLOUR, OUTLINE_COLOUR, ct_window
from CoronaryTopologyLib.report.scan_views import Scan
from CoronaryTopologyLib.report.tree_figures import ffr_figure, overlay_figure
from CoronaryTopologyLib.report.vessel_figure import vessel_figure
from CoronaryTopologyLib.volumes.cta import blood_hu as blood_of
from Testing.cases import damaged, phantom, point_on
from Testing.cuts import erase_ball
from Testing.shapes import line, mask, tube
from Testing.shared_data import ROOT

LAD = next(each for each in phantom().vessels if each.name == "LAD")


@pytest.fixture(scope="module")
def alone():
    return evaluate(damaged(), cta=phantom().cta)


def legend_of(figure):
    return [each.get_text() for each in figure.legends[0].texts]


def gap_of(result):
    return next(each for each in listed(result) if each.kind == "breaks")


def test_the_course_through_a_gap_is_its_arterys_though_a_branch_lies_nearer():
    heart = make_phantom(7)
    site = point_on(heart, "LAD", 0.3)
    courses = Courses(evaluate(erase_ball(heart.mask, site, 3)))
    assert courses.through(site, "mid LAD") is courses.main["LAD"]


@pytest.mark.parametrize("with_reference", [False, True])
def test_a_course_runs_on_across_a_gap(alone, with_reference):
    result = evaluate(damaged(), phantom().mask) if with_reference else alone
    courses = Courses(result)
    course = courses.of(gap_of(result))
    assert course is courses.main["LAD"]
    assert np.linalg.norm(course.points_ras_mm[-1] - LAD.points_ras_mm[-1]) < 5
    true_mm = arc_mm(phantom().vessels[0].points_ras_mm)[-1] + arc_mm(LAD.points_ras_mm)[-1]
    assert Frames.along(course.points_ras_mm).distance_mm[-1] == pytest.approx(true_mm, abs=6)
    gap = np.linalg.norm(course.points_ras_mm - point_on(phantom(), "LAD", 0.7), axis=1).argmin()
    around = np.searchsorted(course.distance_mm, course.distance_mm[gap] + np.array([-8, 0, 8]))
    assert np.isnan(course.prediction.diameter_mm[around]).tolist() == [False, True, False]
    assert np.isnan(course.prediction.ffr[around]).tolist() == [False, True, True]


def test_a_main_artery_keeps_to_its_own_course_past_a_larger_branch(alone):
    lcx = next(each for each in phantom().vessels if each.name == "LCx")
    assert np.linalg.norm(Courses(alone).main["LCx"].points_ras_mm[-1] - lcx.points_ras_mm[-1]) < 5


@pytest.mark.parametrize("source", ["alone", "compared", "result-format-1.json", "0.2.0/result-with-cta/result.json"])
def test_the_pullback_the_straightened_view_and_the_name_follow_one_vessel(alone, source):
    fresh = {"alone": lambda: alone, "compared": lambda: evaluate(damaged(), phantom().mask)}
    result = fresh[source]() if source in fresh else read_result(ROOT / "Testing" / "stored" / source)
    courses, tree = Courses(result), result.centrelines.prediction
    assert list(courses.main) == ["LAD", "LCx", "RCA"]
    for artery, pullback in courses.main.items():
        named = np.array(tree.points_ras_mm)[named_points(tree)[artery]]
        assert KDTree(pullback.points_ras_mm).query(named)[0].max() < 1.5  # a reference has its own centreline
        assert np.linalg.norm(pullback.points_ras_mm[-1] - named[-1]) < TIP_EROSION_MM
        assert courses.through(named[len(named) // 2]) is pullback
    (gap,) = result.breaks
    assert courses.of(gap_of(result)) is courses.main[gap.territory]


@pytest.mark.parametrize("gain", [1, 3.5])
def test_the_window_keeps_blood_grey_at_any_kev(alone, gain):
    cta = replace(alone.cta, values=alone.cta.values * gain)
    blood_hu = values_at(cta, LAD.points_ras_mm[:20]).mean()
    for black, white in (Scan.of(replace(alone, cta=cta)).window, ct_window(blood_of(cta.values, cta.grid))):
        assert 0.5 < (blood_hu - black) / (white - black) < 0.9


def test_a_branch_gets_a_course_of_its_own(alone):
    branch = next(each for each in phantom().vessels if each.name == "D1")
    course = Courses(alone).through(branch.points_ras_mm[branch.sample_at(0.5)], "a diagonal")
    assert course.name == "a diagonal"
    assert np.linalg.norm(course.points_ras_mm[-1] - branch.points_ras_mm[-1]) < 5


def lines_of(figure, colour):
    return [each for each in figure.artists if isinstance(each, Line2D) and each.get_color() == colour]


def test_the_cross_sections_show_the_lumen_that_the_mask_lacks(alone):
    gap = gap_of(alone)
    frames = Frames.along(Courses(alone).of(gap).points_ras_mm)
    assert list(stations_mm(gap, frames)) == ["Before", "At", "After"]
    figure = finding_figure(gap, frames, Scan.of(alone))
    sections = figure.findobj(BboxImage)[2:]
    outlines = [each.get_window_extent() for each in lines_of(figure, OUTLINE_COLOUR)]
    assert [each.get_window_extent().count_overlaps(outlines) for each in sections] == [1, 0, 1]
    for each in sections:
        assert each.get_array()[17:24, 17:24].max() > 200


def test_where_the_mask_is_pinched_the_cts_outline_and_curves_are_those_of_the_true_lumen(alone):
    rca = next(each for each in phantom().vessels if each.name == "RCA")
    true_mm, course = rca.radii_mm[rca.sample_at(0.33)], Courses(alone).main["RCA"]
    frames, scan = Frames.along(course.points_ras_mm), Scan.of(alone)
    at_mm = frames.distance_of(point_on(phantom(), "RCA", 0.33))
    along = vessel_figure(course, frames, scan, [], "physiological")
    pressure, width = along.axes
    scan.along(course).draw_across(across := Figure(), (0, 0, 1, 1), frames, at_mm, 5)

    def there(lines):
        return [np.interp(at_mm, *each.get_data()) for each in lines[:2]]

    assert there(width.lines) == pytest.approx([0.4 * 2 * true_mm, 2 * true_mm], abs=0.4)
    assert there(lines_of(along, CT_OUTLINE_COLOUR)) == pytest.approx([-true_mm, true_mm], abs=0.5)
    assert np.hypot(*lines_of(across, CT_OUTLINE_COLOUR)[0].get_data()) == pytest.approx(true_mm, abs=0.5)
    by_mask, by_ct = (np.nanmin(each.get_ydata()) for each in pressure.lines[:2])
    assert by_ct > by_mask + 0.05


def test_a_pullback_marks_where_reading_stops():
    corners = line((0, 0, 40), (-20, 20, -40))
    result = evaluate(mask(tube(corners, np.linspace(1.8, 0.5, len(corners)))), settings=Settings(demand_ml_s=3))
    (course,) = Courses(result).main.values()
    figure = vessel_figure(course, Frames.along(course.points_ras_mm), None, [], "physiological")
    lines = {each.get_label(): each for each in figure.axes[0].lines}
    stated = pytest.approx(result.flow.prediction.min_ffr, abs=1e-4)
    assert np.nanmin(lines["Prediction"].get_ydata()) == stated
    assert lines["Last reading"].get_ydata()[0] == stated
    assert np.nanmin(lines["Too small to read"].get_ydata()) < result.flow.prediction.min_ffr
    assert lines["Last reading"].get_xdata()[0] == pytest.approx(85 * 1.05 / 1.3, abs=8)  # where it is 1.5 mm wide
    assert legend_of(ffr_figure(result)) == ["Too small to read"]


def test_labels_cover_no_marker_nor_each_other_and_nothing_is_clipped(alone):
    crowd = [tuple(point_on(phantom(), "LAD", at)) for at in np.linspace(0.3, 0.45, 8)]
    result = replace(alone, false_joins=tuple(FalseJoin(position_ras_mm=p, territories=("LAD", "LCx")) for p in crowd))
    figure = overlay_figure(result, listed(result))
    FigureCanvasAgg(figure).draw()
    for axes in figure.axes:
        boxes = [Text.get_window_extent(each) for each in axes.texts]
        markers = axes.transData.transform(np.concatenate([each.get_offsets() for each in axes.collections[1:]]))
        assert not any(box.padded(4).count_contains(markers) for box in boxes)
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
        for box in (*boxes, axes.title.get_window_extent()):
            assert figure.bbox.count_contains(box.corners()) == 4


def test_vessel_without_flow_is_in_the_legend(alone):
    assert "No flow" in legend_of(ffr_figure(alone))

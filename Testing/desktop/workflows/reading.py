"""Going down any vessel by clicks and keys, among few findings or hundreds."""

import time
from dataclasses import replace

import numpy as np
import qt
import slicer
from CoronaryTopologyUI.overlays import markers, names, pins, straightened
from CoronaryTopologyUI.scene import nodes, records, straight_views
from CoronaryTopologyUI.scene.straight_views import ACROSS, LENGTHWISE

from CoronaryTopologyLib.evaluation.result_json import to_json

from .. import cases, views
from .evaluating import assert_results_in_sight


def check_any_vessel_by_clicks_and_keys(user):
    user.evaluate_example()
    tree = user.case.result.centrelines.prediction
    place = tree.points_ras_mm[tree.main_paths["LAD"][120]]
    user.click_in_3d(place, drag_pixels=30)
    assert user.panel.straightening.vessel is None, "a drag only turns the view"
    user.click_in_3d(place)
    user.screenshot("vessel-from-the-tree")
    assert _open_vessel() == "LAD"
    assert np.linalg.norm(views.crossing_of_slices() - place) < 2
    assert float(_labels(pins.KEY)[0].split()[0]) > 0.9

    start_mm = straight_views.distance_mm()
    for key in (qt.Qt.Key_D, qt.Qt.Key_D, qt.Qt.Key_A):
        user.key(key)
    user.key(qt.Qt.Key_D, qt.Qt.ShiftModifier)
    assert np.isclose(straight_views.distance_mm(), start_mm + 5.5)
    there = straight_views.to_ras(start_mm + 25, 3)
    user.drag_in_slice(LENGTHWISE, there, there, steps=1)
    assert abs(straight_views.distance_mm() - start_mm - 25) < 0.5
    assert np.linalg.norm(tree.points_ras_mm - views.crossing_of_slices(), axis=1).min() < 1
    assert 15 < np.linalg.norm(views.crossing_of_slices() - place) < 27
    user.key(qt.Qt.Key_P)
    user.screenshot("vessel-pinned")
    assert len(_labels(pins.KEY)) == 2
    user.click_in_3d(place)
    assert len(_labels(pins.KEY)) == 1

    user.click_in_3d(views.markers(names.KEY)[_labels(names.KEY).index("OM2")], beside_pixels=(14, 6))
    assert _open_vessel() == "OM2"
    user.panel.logic.evaluate()
    table = user.results.summary.table.widget
    user.click(table.viewport(), table.visualItemRect(table.item(2, 0)).center())
    assert (_open_vessel(), user.panel.logic.work.busy) == ("LCx", True), "it waited for the evaluation"
    user.wait()
    user.key(qt.Qt.Key_J)
    assert (_open_vessel(), user.findings.list.currentRow) == ("RCA", 0)

    user.open_tab("Export")
    user.press(user.results.exports.curve)
    curve = slicer.util.getNode("RCA centreline")
    reference = user.case.result.centrelines.reference
    rca = np.array(reference.points_ras_mm)[reference.main_vessels["RCA"]]
    assert np.isclose(curve.GetCurveLengthWorld(), np.linalg.norm(np.diff(rca, axis=0), axis=1).sum(), rtol=0.06)


def check_a_vessel_with_no_cta(user):
    cases.open_case(user, mask=cases.narrowed().mask)
    scroller = user.layouts.sliceWidget("Red").sliceController().sliceOffsetSlider()
    assert scroller.maximum - scroller.minimum > 50
    user.click_finding(0)
    user.screenshot("vessel-with-no-cta")
    assert np.linalg.norm(views.crossing_of_slices() - views.markers("lesions")[0]) < 1
    assert min(views.lit_share(ACROSS), views.lit_share(LENGTHWISE)) > 0.005


def check_three_hundred_findings(user):
    heart = cases.narrowed()
    cases.open_case(user, heart.cta, heart.mask)
    lit, result = views.lit_share(views.THREE_D), user.case.result
    flow, tree = result.flow.prediction, result.centrelines.prediction
    many = [
        replace(flow.lesions[0], position_ras_mm=tree.points_ras_mm[node], territory=tree.artery[node], place=None)
        for node in np.linspace(20, len(tree.parent) - 1, 300).astype(int)
    ]
    flow = replace(flow, lesions=tuple(many[::2]), mild_lesions=tuple(many[1::2]))
    records.result_of(user.case.inputs["prediction"]).node.SetParameter(
        "result", to_json(replace(result, flow=replace(result.flow, prediction=flow)))
    )
    user.screenshot("many-findings")
    assert len(user.listed) >= 300
    assert sum(bool(label) for key in ("lesions", "mild_lesions") for label in _labels(key)) <= markers.MOST_LABELS
    assert views.lit_share(views.THREE_D) < 3 * lit
    user.choose(user.findings.filter.box, "Mild lesions (150)")
    assert len(user.listed) == 150
    started = time.process_time()
    with user.not_looking():
        for _ in range(5):
            user.key(qt.Qt.Key_J)
    user.notes.append(f"({(time.process_time() - started) / 5:.2f} CPU-seconds from finding to finding)")
    user.screenshot("many-findings-chosen")
    assert np.allclose(views.markers(markers.CHOSEN), many[9].position_ras_mm)
    assert_results_in_sight(user)


def _open_vessel():
    return nodes.find(straightened.CT).GetName().removeprefix("Straightened ")


def _labels(key):
    node = nodes.find(key)
    return [node.GetNthControlPointLabel(number).strip() for number in range(node.GetNumberOfControlPoints())]

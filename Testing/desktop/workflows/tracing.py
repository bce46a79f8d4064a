"""From a CTA alone to three arteries and their FFR."""

import json

import numpy as np
import slicer

from CoronaryTopologyLib import Settings, evaluate, read_mask
from Testing.shared_data import DATA

from .. import cases, views


def check_tracing_three_arteries(user):
    heart = cases.narrowed()
    cases.open_case(user, heart.cta)
    user.screenshot("cta-alone")
    tips = {each.name: each.points_ras_mm[each.sample_at(0.9)] for each in heart.vessels}
    user.clicks = 0
    for side, arteries in (("left", ("LAD", "LCx")), ("right", ("RCA",))):
        user.press(user.panel.evaluating.trace)
        for point in (heart.ostia_ras_mm[side], *map(tips.get, arteries)):
            user.click_in_slice("Red", point)
        user.wait()
        user.screenshot(f"traced-{side}")
    user.press(user.panel.progress.done)
    user.screenshot("traced")
    assert user.clicks <= 10
    user.notes.append(f"({user.clicks} clicks)")
    arteries = user.case.result.flow.prediction.territories
    assert arteries["LAD"].min_ffr < 0.8 < min(arteries["LCx"].min_ffr, arteries["RCA"].min_ffr)
    views.assert_the_tree_is_framed(user.case.result)
    user.press(user.panel.evaluating.undo)
    assert user.case.result.flow.prediction.territories["RCA"].status == "absent"


def check_tracing_a_real_scan(user):
    folder = DATA / "mesenteric"
    if not folder.is_dir():
        user.notes.append("(not run: the test data are missing)")
        return
    root = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["root_ras_mm"]
    display = slicer.util.loadVolume(str(folder / "ct.nii.gz")).GetDisplayNode()
    user.wait_until(lambda: user.case.cta)
    assert display.GetWindowLevelMin() == -250 < 650 <= display.GetWindowLevelMax() < 800
    tree = evaluate(read_mask(folder / "arteries.nii.gz"), settings=Settings(right_ostium_ras_mm=root)).centrelines
    course = np.array(tree.prediction.points_ras_mm)[tree.prediction.main_paths["RCA"]]
    user.press(user.panel.evaluating.trace)
    for point in (root, course[int(0.85 * len(course))]):
        user.click_in_slice("Red", point)
    user.wait()
    user.press(user.panel.progress.done)
    traced = user.case.result.centrelines.prediction
    user.click_in_3d(traced.points_ras_mm[len(traced.parent) // 3])
    user.screenshot("real-scan")
    assert np.linalg.norm(course - views.crossing_of_slices(), axis=1).min() < 2
    away_mm = np.linalg.norm(np.array(traced.points_ras_mm)[:, None] - course, axis=2).min(axis=1)
    assert np.mean(away_mm < 2) > 0.9
    assert np.linalg.norm(np.subtract(traced.points_ras_mm[0], root)) < 8, "the tree starts elsewhere"

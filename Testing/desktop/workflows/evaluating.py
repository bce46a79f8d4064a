"""A first visit: the example, its finding, its plot, and a user's own files."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import slicer
import vtk
from CoronaryTopologyUI.self_test import check_phantom as self_test

from .. import views
from ..files import save_example


def check_the_example(user):
    user.screenshot("empty")
    user.press(user.panel.phantom)
    user.screenshot("inputs")
    user.press(user.panel.evaluating.evaluate)
    user.screenshot("results")
    assert [(each.kind, each.territory) for each in user.case.result.breaks] == [("gap", "RCA")]
    assert "RCA" in user.results.headline.text
    assert "RCA" in user.listed[0]
    assert_results_in_sight(user)
    views.assert_the_tree_is_framed(user.case.result)
    assert all(views.lit_share(name) > 0.2 for name in views.SLICES)
    for title in ("Correct", "Export", "Details"):
        user.open_tab(title)
        user.screenshot(f"tab-{title.lower()}")
    slicer.mrmlScene.Clear()
    user.pause()
    user.evaluate_example()
    assert user.sees(user.findings.list), "a new case opens on the last one's tab"


def check_a_finding_and_the_plot(user):
    user.evaluate_example()
    user.click_finding(0)
    user.screenshot("finding")
    (gap,) = views.markers("breaks")
    assert all(views.distance_from_slice_mm(name, gap) < 3 for name in views.SLICES)
    assert np.abs(views.in_3d_view([gap])).max() < 0.1
    assert_results_in_sight(user)

    user.open_tab("Details")
    user.press(user.results.details.plot)
    user.screenshot("plot")
    plot = user.layouts.plotWidget(0)
    assert plot.visible
    assert plot.plotView().chart().GetNumberOfPlots() == 4  # predicted, CT, reference and the threshold
    assert user.layouts.threeDWidget(0).visible
    views.assert_the_legend_hides_no_curve()
    table = user.results.details.flow.widget
    assert table.horizontalHeader().length() <= table.viewport().width, "a column is cut off"


def check_the_calibrated_model(user):
    user.evaluate_example()
    user.click_finding(0)
    assert "Calibrated" not in user.panel.navigating.legend.text
    user.choose(user.panel.advanced.choices["flow_model"].box, "calibrated")
    user.screenshot("calibrated")
    user.open_tab("Details")
    assert user.results.details.flow_title.text == "Calibrated FFR"
    assert "Calibrated FFR" in user.panel.navigating.legend.text
    header = user.results.details.regions.widget.horizontalHeader()
    assert all(header.sectionSize(n) >= header.sectionSizeHint(n) for n in (2, 3)), "a heading is cut off"
    user.press(user.results.details.plot)
    user.screenshot("calibrated-plot")
    assert user.layouts.plotWidget(0).plotView().chart().GetAxis(vtk.vtkAxis.LEFT).GetTitle() == "Calibrated FFR"


def check_leaving_and_coming_back(user):
    user.evaluate_example()
    heights = [user.panel.widget.height, user.results.widget.height]
    slicer.util.selectModule("Data")
    user.screenshot("data-module")
    slicer.util.selectModule("CoronaryTopology")
    user.screenshot("back")
    assert np.allclose([user.panel.widget.height, user.results.widget.height], heights, atol=30)
    user.click_finding(0)  # its description needs more room than there was on the return
    user.screenshot("back-finding")
    assert_results_in_sight(user)


def check_opening_a_cta_and_a_mask(user):
    with TemporaryDirectory() as folder:
        files = save_example(user, Path(folder))
        cta, mask = (slicer.util.loadVolume(str(files[role])) for role in ("cta", "prediction"))
        user.pause()
        assert user.case.choices.source("cta").node is cta
        assert user.case.inputs["prediction"].node is mask
        user.press(user.panel.evaluating.evaluate)
        user.screenshot("own-files")
    assert user.layouts.sliceWidget("Red").mrmlSliceCompositeNode().GetBackgroundVolumeID() == cta.GetID()
    assert views.shows_green("Red")
    # Blood of 400 HU is a grey of 184 in the coronary window, and half that under a mask.
    assert (views.pixels("Red").min(axis=1) > 170).mean() > 0.05, "the mask dims the CTA"
    assert [(each.kind, each.territory) for each in user.case.result.breaks] == [("suspected", "RCA")]
    assert_results_in_sight(user)


def check_the_self_test(user):
    self_test()


def assert_results_in_sight(user):
    assert user.sees(user.results.headline), "the leading sentence needs scrolling"
    assert user.sees(user.findings.list), "the findings need scrolling"
    assert user.sees(user.results.summary.table.widget), "the FFR table needs scrolling"
    assert user.sees(user.results.summary.junctions), "the junctions need scrolling"
    assert user.sees(user.findings.detail.label), "what is said of the finding needs scrolling"
    assert user.sees(user.results.treating.widget), "the finding's controls need scrolling"

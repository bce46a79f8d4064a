"""A finding on the straightened CT."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import qt
import slicer
from CoronaryTopologyUI.overlays import straightened
from CoronaryTopologyUI.scene import nodes
from CoronaryTopologyUI.scene.straight_views import ACROSS, LENGTHWISE

from .. import views


def check_the_straightened_view(user):
    user.evaluate_example()
    user.click_finding(0)
    user.screenshot("straightened")
    assert user.layouts.threeDWidget(0).visible
    assert min(views.lit_share(ACROSS), views.lit_share(LENGTHWISE)) > 0.2
    assert "not in the mask" in nodes.find(straightened.READOUT).GetNthControlPointLabel(0)

    slider, before = user.panel.navigating.spin, views.pixels(LENGTHWISE)
    user.click(slider, qt.QPoint(slider.width - 5, slider.height // 2))
    assert slider.value > 0
    assert (views.pixels(LENGTHWISE) != before).mean() > 0.1

    scroller = user.layouts.sliceWidget(ACROSS).sliceController().sliceOffsetSlider()
    scroller.value -= 15
    user.screenshot("straightened-scrolled")
    assert "mm wide" in nodes.find(straightened.READOUT).GetNthControlPointLabel(0)
    (gap,), crossing = views.markers("breaks"), views.crossing_of_slices()
    assert 12 < np.linalg.norm(crossing - gap) < 18
    assert np.linalg.norm(user.case.result.centrelines.prediction.points_ras_mm - crossing, axis=1).min() < 1

    with TemporaryDirectory() as folder:
        path = str(Path(folder, "straightened.mrb"))
        assert slicer.util.saveScene(path)
        slicer.mrmlScene.Clear()
        user.pause()
        assert not user.layouts.sliceWidget(ACROSS).visible
        slicer.util.loadScene(path)
    user.screenshot("straightened-reopened")
    assert min(views.lit_share(ACROSS), views.lit_share(LENGTHWISE)) > 0.2
    assert "Diameter" in user.panel.navigating.legend.text
    assert views.lit_share(views.THREE_D) > 0.05
    scroller.value += 15
    user.pause()
    assert np.linalg.norm(views.crossing_of_slices() - gap) < 3

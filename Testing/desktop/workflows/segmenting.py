"""From a CTA to a result."""

from importlib.util import find_spec


def check_segmenting(user):
    if not find_spec("torch"):
        user.notes.append("(not run: this Slicer has no torch)")
        return
    user.press(user.panel.phantom)
    before = user.case.inputs["prediction"]
    user.press(user.panel.segmenting.segment)
    user.screenshot("segmented")
    assert user.case.inputs["prediction"] != before
    assert not before.node.GetDisplayVisibility()
    user.press(user.panel.evaluating.evaluate)
    user.screenshot("segmented-results")
    assert user.case.result.metrics.dice > 0.7

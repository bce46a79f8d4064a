"""From a CTA to a result."""

from importlib.util import find_spec


def check_segmenting(user):
    if not find_spec("torch"):
        user.notes.append("(not run: this Slicer has no torch)")
        return
    section = user.panel.segmenting
    user.press(user.panel.phantom)
    before = user.case.inputs["prediction"]
    if user.options.models:
        user.press_and_pick(section.browse, user.options.models)
    user.notes.append(f"({' '.join(each.box.currentText for each in section.selectors)})")
    user.press(section.segment)
    user.screenshot("segmented")
    assert user.case.inputs["prediction"] != before
    assert not before.node.GetDisplayVisibility()
    user.press(user.panel.evaluating.evaluate)
    user.screenshot("segmented-results")
    user.notes.append(f"(Dice {user.case.result.metrics.dice:.2f})")
    assert user.options.models or user.case.result.metrics.dice > 0.7

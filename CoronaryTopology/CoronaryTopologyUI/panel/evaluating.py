"""The row that is always at hand: Evaluate, Trace, Undo, and the switch that renews the results after each edit."""

from collections.abc import Callable
from typing import Any

import qt

from .. import history
from ..live import Live
from ..logic import Logic
from ..scene.case import SceneCase
from ..tracing import Tracing
from . import controls
from .controls import Act, Action


def live_switch(live: Live, act: Act) -> Any:
    box = qt.QCheckBox("Live")
    box.toolTip = "Renew the results by themselves after each stroke in Segment Editor, correction or setting."
    box.connect("clicked(bool)", act(live.switch))
    return box


class EvaluateRow:
    def __init__(self, logic: Logic, act: Act, evaluate: Callable[[], None], live: Live, tracing: Tracing) -> None:
        self._live = live
        self.evaluate = Action("Evaluate", act(evaluate), "Finds breaks and lesions, computes FFR, and scores.")
        self.evaluate.button.styleSheet = "font-weight: bold;"
        self.trace = Action("Trace", act(tracing.start), "Draws an artery on the CTA: click its ostium, then its tip.")
        self.undo = Action("Undo", act(lambda: history.undo(logic)), "Takes back the last step (Ctrl+Z).")
        self.live = live_switch(live, act)
        buttons = self.evaluate.button, self.trace.button, self.undo.button
        self.widget = controls.row(controls.row(*buttons, shares=(5, 2, 4)), self.live, stretch=(1, 0))

    def refresh(self, case: SceneCase, running: str | None) -> None:
        missing = None
        if "prediction" not in case.inputs:
            missing = "a prediction"
        elif "reference" not in case.inputs and case.changed_settings.get("flow_model") == "calibrated":
            missing = "a reference to calibrate on"
        text = "Updating…" if self._live.renewing else "Update the results" if case.changes else None
        self.evaluate.needs(running or missing, text)
        self.trace.needs(None if case.cta else "a CTA")
        last = history.last_title(case)
        self.undo.needs(running or (None if last else "a step"), last and f"Undo {last}")
        self.live.checked = self._live.on

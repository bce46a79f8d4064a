"""Renewing the results by themselves after an edit."""

from typing import Any

import slicer

from CoronaryTopologyLib import InputError

from .logic import Logic
from .scene import records
from .scene.case import SceneCase

SETTING = "CoronaryTopology/Live"


class Live:
    """Only an edit made in sight renews: opening a scene or choosing another input never replaces a result."""

    def __init__(self, logic: Logic) -> None:
        self._logic = logic
        self._inputs: object = None
        self._content: object = None
        self._due = False

    @property
    def on(self) -> bool:
        return slicer.app.userSettings().value(SETTING) != "off"

    @property
    def renewing(self) -> bool:
        return self._logic.work.renewing

    def switch(self, on: bool) -> None:
        slicer.app.userSettings().setValue(SETTING, "on" if on else "off")
        self._inputs, self._content, self._due = SceneCase.now().inputs, None, on
        self._logic.work.drop_renewal()

    def follow(self, case: SceneCase) -> None:
        work = self._logic.work
        if not (self.on and (case.stored or work.busy)):
            self._inputs = None
            work.drop_renewal()
            return
        content = _content(case)
        if (case.inputs, content) != (self._inputs, self._content):
            self._due = case.inputs == self._inputs
            self._inputs, self._content = case.inputs, content
            work.drop_renewal()
            if work.failed and self._due:
                work.report("")
        if not self._due or work.busy or work.renewing or work.failed:
            return
        if case.stored and case.stored.inputs == case.inputs and case.changes:
            with work.reporting_errors():
                self._logic.renew(case)
        else:
            self._due = False


def _content(case: SceneCase) -> Any:
    if case.frame is None:
        return None
    try:
        cta = records.cta_fingerprint(case.cta, case.frame)
        return records.fingerprints(case.inputs, case.frame), cta, case.changed_settings
    except InputError as error:  # renewing says it in the panel
        return str(error)

"""The whole panel. The scene is the only truth: an action changes the scene, and the panel then shows the scene."""

from collections.abc import Callable
from typing import Any

import slicer

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.report.wording import DISCLAIMER

from ..case import Case
from ..logic import Logic
from ..overlays import corrections, nodes
from ..scene.watch import Watch
from . import controls
from .advanced import AdvancedSection
from .controls import Action
from .inputs import InputSection
from .progress import ProgressSection
from .results import ResultSection
from .segmenting import SegmentSection


class Panel:
    def __init__(self) -> None:
        self.progress = ProgressSection(self._on_work)
        self.logic = Logic(self.progress.work)
        self.load_phantom = self.act(self.logic.load_phantom)
        self.phantom = Action("Load the phantom example", self.load_phantom, "A synthetic CTA with its masks.")
        self.refusal = controls.label(style=controls.FAILURE)
        self.segmenting = SegmentSection(self.logic, self.act)
        self.inputs = InputSection(self.logic, self.act)
        self.results = ResultSection(self.logic, self.act)
        self.advanced = AdvancedSection(self.act)
        self._sections = (self.segmenting, self.inputs, self.results, self.advanced)
        self._body = controls.column(
            self.phantom.button,
            self.segmenting.widget,
            self.inputs.widget,
            self.progress.running,
            self.progress.status,
            self.results.widget,
            self.advanced.widget,
            self.progress.log_box,
            controls.label(DISCLAIMER, controls.QUIET),
            margin=0,
        )
        self.widget = controls.column(self.refusal, self._body, margin=0)
        self._was_busy, self._entered = False, True
        self._watch = Watch(self.refresh)
        self._closing = slicer.mrmlScene.AddObserver(slicer.mrmlScene.StartCloseEvent, self._on_scene_closing)
        self.refresh()

    def act(self, action: Callable[..., object]) -> Callable[..., None]:
        def slot(*arguments: Any) -> None:
            try:
                action(*arguments)
            except InputError as error:
                self.logic.work.report(str(error), failed=True)
            self.refresh()

        return slot

    def enter(self) -> None:
        self._entered = True
        self.segmenting.rescan()
        self.refresh()

    def exit(self) -> None:
        self._entered = False

    def close(self) -> None:
        self.logic.work.cancel()
        self._watch.observe([])
        slicer.mrmlScene.RemoveObserver(self._closing)

    def refresh(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():  # its end is an event, and brings another refresh
            return
        try:
            watched, refusal = self._show(Case.now()), ""
        except InputError as error:  # a newer release saved the scene
            watched, refusal = [], str(error)
        controls.say(self.refusal, refusal)
        self._body.visible = not refusal
        self.progress.refresh()
        self._watch.observe([slicer.mrmlScene, *watched])

    def _show(self, case: Case) -> list[Any]:
        """Returns the nodes that what is shown depends on."""
        running = "the work in progress" if self.logic.work.busy else None
        self.logic.display.show(case)
        self.phantom.wait_for(running)
        # While the user is in Segment Editor, checking the voxels after each stroke would slow the brush.
        for section in self._sections if self._entered else ():
            section.refresh(case, running)
        sources = [*case.masks.values(), *(run.source("prediction") for run in case.comparable_runs())]
        return list(filter(None, {case.choices.node, nodes.find(corrections.KEY), *(s and s.node for s in sources)}))

    def _on_work(self) -> None:
        was_busy, self._was_busy = self._was_busy, self.logic.work.busy
        if was_busy == self._was_busy:
            self.progress.refresh()
        else:
            self.refresh()

    def _on_scene_closing(self, *_: object) -> None:
        self.logic.work.cancel()
        self.logic.work.report("")

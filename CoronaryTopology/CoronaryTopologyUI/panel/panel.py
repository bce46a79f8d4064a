"""The whole panel. The scene is the only truth: an action changes the scene, and the panel then shows the scene."""

from collections.abc import Callable
from typing import Any

import qt
import slicer

from CoronaryTopologyLib import InputError

from .. import heap, history
from ..live import Live
from ..logic import Logic
from ..scene import corrections, editor, nodes, records
from ..scene.case import SceneCase
from ..scene.watch import Watch
from ..straightening import Straightening
from ..tracing import Tracing
from ..worker import Worker
from . import controls
from .advanced import AdvancedSection
from .banner import Banner
from .evaluating import EvaluateRow
from .inputs import InputSection
from .navigating import Navigating
from .progress import ProgressSection
from .results import CHOOSE, READ, ResultPages
from .segmenting import SegmentSection
from .worklist import WorklistSection

WIDTH_IN_LETTERS, LEAST_HEIGHT = 62, 250


class Panel:
    def __init__(self) -> None:
        self.progress = ProgressSection(self._on_work, self.act(lambda: self.tracing.stop()))
        self.logic = Logic(self.progress.work)
        self._live = Live(self.logic)
        self.straightening = Straightening()
        self.tracing = Tracing(self.logic, self.straightening.in_patient)
        self.tracing.on_click = self.refresh
        self.load_phantom = self.act(self.logic.load_phantom)
        self.refusal = controls.label(style=controls.FAILURE)
        self.inputs = InputSection(self.logic, self.act)
        self.phantom = self.inputs.phantom
        self.segmenting = SegmentSection(self.logic, self.act)
        self.advanced = AdvancedSection(self.act)
        self.worklist = WorklistSection(self.logic, self.act)
        self.worklist.reviewing.on_shown = self._turn_to_reading
        choosing = (self.worklist, self.inputs, self.segmenting, self.advanced)
        first_page = controls.column(*(each.widget for each in choosing), self.progress.log_box, margin=0)
        self.evaluating = EvaluateRow(self.logic, self.act, self._evaluate, self._live, self.tracing)
        self.results = ResultPages(self.logic, self.act, self.straightening, first_page)
        self.navigating = Navigating(self.act, self.straightening, self.results.findings)
        self.banner = Banner(self.logic.work, self._live, self.act)
        self._sections = (*choosing, self.evaluating, self.results)
        tabs = self.results.tabs
        self._body = controls.stack(
            self.worklist.bar, self.evaluating.widget, tabs, self.progress.widget, stretching=tabs
        )
        self.widget = controls.scrolling(controls.stack(self.refusal, self._body, stretching=self._body))
        self.widget.minimumWidth = WIDTH_IN_LETTERS * qt.QFontMetrics(self.widget.font).averageCharWidth()
        self.widget.minimumHeight = LEAST_HEIGHT
        self.navigating.bind_keys(self._body, self.evaluating.undo.button.click)
        self._entered, self._refreshing = True, False
        self._work_state: object = None
        self._scene_was_closed = False
        self._watch = Watch(self.refresh)
        if selector := slicer.util.mainWindow() and slicer.util.moduleSelector():
            selector.connect("moduleSelected(QString)", self._watch.postpone)
        self._closing = slicer.mrmlScene.AddObserver(slicer.mrmlScene.StartCloseEvent, self._on_scene_closing)
        self.refresh()

    def act(self, action: Callable[..., object]) -> Callable[..., None]:
        def slot(*arguments: Any) -> None:
            with self.logic.work.reporting_errors():
                action(*arguments)
            self.refresh()

        return slot

    def enter(self) -> None:
        self._entered = True
        self.segmenting.rescan()
        self.refresh()

    def exit(self) -> None:
        self._entered = False
        self.tracing.stop()
        self.navigating.pointing.close()

    def close(self) -> None:
        self.logic.work.cancel()
        self.worklist.reviewing.close()
        self._watch.close()
        slicer.mrmlScene.RemoveObserver(self._closing)
        self.straightening.close()
        self.banner.widget.deleteLater()
        self.navigating.close()
        self.results.treating.close()

    def refresh(self) -> None:
        # The end of batch processing is an event, and brings another refresh.
        if self._refreshing or slicer.mrmlScene.IsBatchProcessing():
            return
        self._refreshing, watched, refusal = True, [], ""
        try:
            with self.logic.work.reporting_errors():
                try:
                    watched = self._show()
                except InputError as error:  # a newer release saved the scene
                    refusal = str(error)
        finally:
            self._refreshing = False
        controls.say(self.refusal, refusal)
        self._body.visible = not refusal
        self.progress.refresh()
        self._work_state = self._state_of_work()
        application = slicer.app.applicationLogic()
        self._watch.observe(
            [slicer.mrmlScene, application.GetSelectionNode(), application.GetInteractionNode(), *watched]
        )
        if self._scene_was_closed:  # only now has the panel let go of its nodes
            self._scene_was_closed = False
            heap.release()

    def _show(self) -> list[Any]:
        """Returns the nodes that what is shown depends on."""
        if self._entered:
            self.logic.guess_inputs()
        case = SceneCase.now()
        self.logic.display.show(case)
        history.follow(case)
        self.tracing.follow(case)
        self._live.follow(case)
        self.results.treating.mending.follow(case)
        self.straightening.follow(case)
        self.navigating.refresh(case, entered=self._entered)
        self.progress.follow(case, self.tracing.prompt)
        if self._entered:
            for section in self._sections:
                section.refresh(case, "the work in progress" if self.logic.work.busy else None)
        if not self._entered and editor.is_open():
            self.banner.refresh(case)
        else:
            self.banner.hide()
        sources = [case.cta, *case.inputs.values(), *(each.source("prediction") for each in case.comparable_results())]
        watched = {each.node for each in (case.choices, case.stored, *sources) if each} | {nodes.find(corrections.KEY)}
        return list(filter(None, watched))

    def _evaluate(self) -> None:
        def turn_to_the_result() -> None:
            if self.results.tabs.currentIndex == CHOOSE:
                self._turn_to_reading()

        self.logic.evaluate(turn_to_the_result)

    def _turn_to_reading(self) -> None:
        self.refresh()
        self.results.show(READ)

    def _state_of_work(self) -> object:
        work = self.logic.work
        return work.busy, work.renewing, work.failed

    def _on_work(self) -> None:
        if self._state_of_work() == self._work_state:
            self.progress.refresh()
        else:
            self.refresh()

    def _on_scene_closing(self, *_: object) -> None:
        self.logic.work.cancel()
        self.logic.work.report("")
        self.straightening.close()
        self.tracing.forget()
        self.logic.display.forget()
        Worker.empty_shared()
        records.forget()
        self._scene_was_closed = True

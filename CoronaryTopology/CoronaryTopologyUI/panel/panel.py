"""The whole panel. The scene is the only truth: an action changes the scene, and the panel then shows the scene."""

from collections.abc import Callable
from typing import Any

import qt
import slicer

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.report.wording import DISCLAIMER

from .. import heap
from ..live import Live
from ..logic import Logic
from ..scene import corrections, editor, nodes, records
from ..scene.case import SceneCase
from ..scene.watch import Watch
from ..straightening import SPIN, Straightening
from ..worker import Worker
from . import controls
from .advanced import AdvancedSection
from .banner import Banner
from .evaluating import EvaluateRow
from .inputs import InputSection
from .progress import ProgressSection
from .results import ResultSection
from .segmenting import SegmentSection
from .spin import SpinSlider

WIDTH_IN_LETTERS = 62


class Panel:
    def __init__(self) -> None:
        self.progress = ProgressSection(self._on_work)
        self.logic = Logic(self.progress.work)
        self._live = Live(self.logic)
        self.load_phantom = self.act(self.logic.load_phantom)
        self.refusal = controls.label(style=controls.FAILURE)
        self.inputs = InputSection(self.logic, self.act)
        self.phantom = self.inputs.phantom
        self.evaluating = EvaluateRow(self._evaluate, self._live, self.act)
        self.straightening = Straightening(self.logic)
        self.spin = SpinSlider(self.straightening.spin)
        self.results = ResultSection(self.logic, self.act)
        self.results.findings.on_chosen = self.straightening.show
        self.segmenting = SegmentSection(self.logic, self.act)
        self.advanced = AdvancedSection(self.act)
        self.banner = Banner(self.logic.work, self._live, self.act)
        self._sections = (self.inputs, self.evaluating, self.results, self.segmenting, self.advanced)
        self._body = controls.column(
            self.inputs.widget,
            self.evaluating.widget,
            self.progress.running,
            self.progress.status,
            self.results.widget,
            self.segmenting.widget,
            self.advanced.widget,
            self.progress.log_box,
            controls.label(DISCLAIMER, controls.QUIET + controls.INSET),
            margin=0,
        )
        self.widget = controls.scrolling(controls.column(self.refusal, self._body, margin=0))
        self.widget.minimumWidth = WIDTH_IN_LETTERS * qt.QFontMetrics(self.widget.font).averageCharWidth()
        self._entered, self._folded, self._refreshing = True, False, False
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

    def close(self) -> None:
        self.logic.work.cancel()
        self._watch.close()
        slicer.mrmlScene.RemoveObserver(self._closing)
        self.straightening.close()
        self.banner.widget.deleteLater()
        self.spin.widget.deleteLater()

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
        self._follow_work()
        self._watch.observe([slicer.mrmlScene, slicer.app.applicationLogic().GetSelectionNode(), *watched])
        if self._scene_was_closed:  # only now has the panel let go of its nodes
            self._scene_was_closed = False
            heap.release()

    def _show(self) -> list[Any]:
        """Returns the nodes that what is shown depends on."""
        if self._entered:
            self.logic.guess_inputs()
        case = SceneCase.now()
        self.logic.display.show(case)
        self._live.follow(case)
        self.results.findings.treating.mending.follow(case)
        self.straightening.follow(case)
        self.spin.refresh(case.choices.value(SPIN, 0))
        if self._entered:
            for section in self._sections:
                section.refresh(case, "the work in progress" if self.logic.work.busy else None)
            self._fold(case.stored is not None)
        if not self._entered and editor.is_open():
            self.banner.refresh(case)
        else:
            self.banner.hide()
        sources = [case.cta, *case.inputs.values(), *(each.source("prediction") for each in case.comparable_results())]
        watched = {each.node for each in (case.choices, case.stored, *sources) if each} | {nodes.find(corrections.KEY)}
        return list(filter(None, watched))

    def _evaluate(self) -> None:
        self.logic.evaluate()
        self._folded = False  # so that the inputs make way again, if the user has opened them

    def _fold(self, for_results: bool) -> None:
        """Only when a result comes or goes: otherwise the sections are the user's to open."""
        if for_results != self._folded:
            self._folded = self.inputs.widget.collapsed = self.segmenting.widget.collapsed = for_results
            self._body.layout().activate()  # or the room that they left stays blank while the views draw

    def _follow_work(self) -> None:
        """Progress and refusals stand under Evaluate, which is out of sight from Export or Segment."""
        before, self._work_state = self._work_state, self._state_of_work()
        if self._work_state != before and (self.logic.work.busy or self.logic.work.failed):
            self.widget.ensureWidgetVisible(self.evaluating.widget)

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
        self.logic.display.forget()
        Worker.empty_shared()
        records.forget()
        self._scene_was_closed = True

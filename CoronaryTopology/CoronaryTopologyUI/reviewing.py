"""Stepping through a cohort's worklist. The scene holds one case, and each verdict is on disk before the next opens."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import slicer

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.cohort.files import listing
from CoronaryTopologyLib.cohort.reviews import VERDICTS, Review, Standing, Verdict, save_review
from CoronaryTopologyLib.cohort.store import review_folder
from CoronaryTopologyLib.cohort.worklist import Entry, Worklist, read_worklist
from CoronaryTopologyLib.settings import FLOW, SETTINGS

from . import install
from .case_loader import CaseLoader
from .child import export_tasks, worklist_tasks
from .logic import Logic
from .scene import corrections, nodes
from .scene.case import SceneCase
from .scene.sources import Source

DATA = ("vtkMRMLVolumeNode", "vtkMRMLSegmentationNode")
DAMAGED = "damaged review"
MASK_FILE = "corrected.nii.gz"


@dataclass(frozen=True)
class Opened:
    """A case as it was put before the reader."""

    standing: Standing
    inputs: dict[str, Source]
    content: object


class Reviewing:
    def __init__(self, logic: Logic, act: Callable[[Callable[[], None]], Callable[[], None]]) -> None:
        self._logic = logic
        self.loader = CaseLoader(act(self._show_if_ready))
        self.on_shown: Callable[[], None] = lambda: None
        self.worklist: Worklist | None = None
        self.verdicts: list[str] = []
        """Of each entry, as last read."""
        self.index = 0
        self.last_saved: Review | None = None
        self.hints: list[Path] = []
        """Folders under which moved inputs are looked for."""
        self._awaited: Standing | None = None
        self._opened: Opened | None = None
        self._in_scene: list[Source] = []
        """What is on disk too, and so is not lost with the scene."""

    @property
    def entry(self) -> Entry:
        assert self.worklist is not None
        return self.worklist.entries[self.index]

    @property
    def is_loading(self) -> bool:
        return self._awaited is not None

    def opened(self, case: SceneCase) -> Opened | None:
        """None once the scene no longer shows it, so that no verdict falls on another patient."""
        opened = self._opened
        if not (opened and "prediction" in case.inputs and all(each.exists for each in opened.inputs.values())):
            return None
        beside = (case.choices.source(role) == opened.inputs.get(role) for role in ("cta", "reference"))
        return opened if all(beside) else None

    def is_edited(self, case: SceneCase) -> bool:
        opened = self.opened(case)
        return opened is not None and _content(case) != opened.content

    def open(self, folder: Path) -> None:
        """At the first case that is still to be reviewed."""
        worklist = read_worklist(folder)
        self._logic.require(install.scoring_needs(worklist.scoring.settings))
        if self._may_close_the_scene():
            self.close()
            self.worklist, self.verdicts = worklist, [_verdict(worklist, each) for each in worklist.entries]
            self._load(self._next_to_review(-1) or 0)

    def close(self) -> None:
        """The scene stays as it is."""
        self.loader.close()
        self.worklist = self._awaited = self._opened = None

    def go_to(self, index: int) -> None:
        if self._may_close_the_scene():
            self._load(index)

    def decide(self, verdict: Verdict, note: str, reader: str) -> None:
        """Saves it, and goes on to the next case that nobody has settled."""
        case = SceneCase.now()
        opened = self.opened(case)
        assert opened is not None
        assert self.worklist is not None
        if not reader:
            raise InputError("Give your name as Reader, under Choose. It goes with each verdict.")
        save = partial(
            save_review,
            review_folder(self.worklist.folder, self.entry.pair),
            mask_digest=self.entry.inputs["prediction"].digest,
            reader=reader,
            note=note,
            follows=opened.standing.current,
        )
        content, settings, earlier = _content(case), _corrections(case), opened.standing.correction
        if verdict == "corrected":

            def apply(made: export_tasks.Exported) -> str:
                return self._go_on(save(verdict, mask=made.files[MASK_FILE], settings=settings), content)

            task = partial(export_tasks.mask, MASK_FILE, case.inputs["prediction"].packed(case.frame))
            self._logic.work.start("Saving the correction", task, apply)
        elif verdict == "accepted" and earlier:  # what is accepted is what is shown
            saved = save("corrected", mask=earlier.corrected_mask, settings=earlier.settings)
            self._logic.work.report(self._go_on(saved, content))
        else:
            self._logic.work.report(self._go_on(save(verdict), content))

    def _go_on(self, saved: Review, content: object) -> str:
        """Returns what to tell the reader. `content` is what the verdict was on."""
        assert self.worklist is not None
        case, self.last_saved = SceneCase.now(), saved
        self.verdicts[self.index] = _verdict(self.worklist, self.entry)
        said = f"Case {self.entry.pair} is saved as {saved.verdict}."
        if self.verdicts[self.index] == "disputed":
            said += " Another reader judged it otherwise meanwhile. Both are kept, and it stays on the list."
        if self.opened(case) and _content(case) == content:
            self._opened, self._in_scene = None, [*self._in_scene, case.inputs["prediction"]]
        if (following := self._next_to_review(self.index)) is None:
            said += " That was the last. Run the cohort again to take the reviews into its tables."
        self.go_to(self.index if following is None else following)
        return said

    def _next_to_review(self, after: int) -> int | None:
        """Round the list, by what is on disk now: another reader may have been there."""
        assert self.worklist is not None
        count = len(self.verdicts)
        for index in (each % count for each in range(after + 1, after + count + (after < 0))):
            if self.verdicts[index] not in VERDICTS:
                self.verdicts[index] = _verdict(self.worklist, self.worklist.entries[index])
            if self.verdicts[index] not in (*VERDICTS, DAMAGED):
                return index
        return None

    def _load(self, index: int) -> None:
        assert self.worklist is not None
        self.index, self._opened, self._awaited, self._in_scene = index, None, None, []
        slicer.mrmlScene.Clear()
        self._awaited = self.worklist.standing(self.entry)
        self.verdicts[index] = self._awaited.verdict
        self._want(index, self._awaited.correction)
        self._show_if_ready()

    def _want(self, index: int, correction: Review | None) -> None:
        assert self.worklist is not None
        given = self.worklist.folder, self.worklist.scoring, self.worklist.entries[index], correction, tuple(self.hints)
        self.loader.want((index, correction, tuple(self.hints)), partial(worklist_tasks.prepare, *given))

    def _show_if_ready(self) -> None:
        if self._awaited is None or not (ending := self.loader.take()):
            return
        assert self.worklist is not None
        standing, self._awaited = self._awaited, None
        if ending.error is not None:
            raise InputError(ending.error)
        inputs = self._show(ending.value, standing.correction)
        self._opened, self._in_scene = Opened(standing, inputs, _content(SceneCase.now())), list(inputs.values())
        self.on_shown()
        if (following := self._next_to_review(self.index)) is not None:
            self._want(following, self.worklist.standing(self.worklist.entries[following]).correction)

    def _show(self, prepared: worklist_tasks.Prepared, correction: Review | None) -> dict[str, Source]:
        assert self.worklist is not None
        for name in (name for name, each in SETTINGS.items() if not each.of_one_case):
            SceneCase.now().set_setting(name, getattr(self.worklist.scoring.settings, name))
        inputs = self._logic.add(prepared.snapshots)
        self._logic.storing(SceneCase.now())(prepared.evaluated)
        case = SceneCase.now()
        assert case.stored is not None
        placed = corrections.as_settings(case.frame)  # showing the result has put these back as points
        for name, value in correction.settings.items() if correction else ():
            if name not in placed:
                case.set_own(name, value)
        case.stored.set_value("settings", SceneCase.now().changed_settings)
        return inputs

    def _may_close_the_scene(self) -> bool:
        """It asks only if something would be lost."""
        case = SceneCase.now()
        ours = [*self._in_scene, case.stored and case.stored.territories]
        if self.opened(case):
            ours.append(case.inputs["prediction"])
        own_nodes = [each.node for each in ours if each]
        found = (node for kind in DATA for node in slicer.util.getNodesByClass(kind))
        others = [node.GetName() for node in found if node not in own_nodes and not _is_overlay(node)]
        lost = [f"your unsaved correction of case {self.entry.pair}"] if self.is_edited(case) else []
        if not (lost := lost + others):
            return True
        return slicer.util.confirmOkCancelDisplay(f"Opening a case closes the scene, with {listing(lost)}.")


def _is_overlay(node: Any) -> bool:
    return bool(node.GetHideFromEditors() or node.GetAttribute(nodes.KEY_ATTRIBUTE))


def _verdict(worklist: Worklist, entry: Entry) -> str:
    try:
        return worklist.standing(entry).verdict
    except InputError:  # opening that case says why
        return DAMAGED


def _corrections(case: SceneCase) -> dict[str, Any]:
    """A stent is a question about the case, and corrects nothing."""
    own = {name: value for name, value in case.changed_settings.items() if SETTINGS[name].of_one_case}
    return {name: value for name, value in own.items() if SETTINGS[name].group != FLOW}


def _content(case: SceneCase) -> object:
    assert case.frame is not None
    return case.inputs["prediction"].fingerprint(case.frame), _corrections(case)

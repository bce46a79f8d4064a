"""The worklist: a section that opens a cohort, and a bar above the tabs with the case and its verdict."""

import getpass
from contextlib import suppress
from functools import partial
from pathlib import Path

import qt
import slicer

from CoronaryTopologyLib.cohort.reviews import VERDICTS, Standing, Verdict

from ..logic import Logic
from ..reviewing import Reviewing
from ..scene.case import SceneCase
from . import controls, words
from .controls import Act, Action, Choice, Paragraph

READER, LAST_FOLDER, MOVED_TO = (f"CoronaryTopology/Worklist{name}" for name in ("Reader", "Folder", "MovedTo"))
KEPT_HINTS = 8
BUTTONS: dict[Verdict, tuple[str, str]] = {
    "accepted": ("Accept", "The mask is right as it is shown."),
    "corrected": (
        "Save correction",
        "Saves the mask as you have edited it, with what you have settled. The original stays.",
    ),
    "rejected": ("Reject", "The mask is of no use, so nothing is decided from it."),
}


class WorklistSection:
    def __init__(self, logic: Logic, act: Act) -> None:
        self.reviewing = reviewing = Reviewing(logic, act)
        reviewing.hints = [Path(each) for each in _setting(MOVED_TO).splitlines()]
        self.open = Action("Open a cohort…", act(self._open), "The --out folder of coronary-topology cohort or run.")
        self.locate = Action("Locate…", act(self._locate), "Shows where masks or CTAs are, if they have moved.")
        self.leave = Action("Close", act(reviewing.close), "Closes the worklist. Each verdict is saved already.")
        self.reader = qt.QLineEdit(_setting(READER) or _login())
        self.reader.toolTip = "Your name, which is saved with each verdict."
        self.reader.connect("textEdited(QString)", lambda name: slicer.app.userSettings().setValue(READER, name))
        self.widget, form = controls.section("Review a cohort", collapsed=True)
        form.addRow(controls.row(self.open.button, self.locate.button, self.leave.button, shares=(2, 1, 1)))
        form.addRow("Reader:", self.reader)

        self.previous = Action("Previous", act(lambda: reviewing.go_to(reviewing.index - 1)))
        self.next = Action("Next", act(lambda: reviewing.go_to(reviewing.index + 1)), "Goes on with no verdict.")
        self.cases = Choice(act(reviewing.go_to), "The cases, in the order for review.")
        self.about = Paragraph(2)
        self.note = qt.QLineEdit()
        self.note.placeholderText = "Note"
        self.verdicts = {
            verdict: Action(text, act(partial(self._decide, verdict)), tip) for verdict, (text, tip) in BUTTONS.items()
        }
        self.bar = controls.stack(
            controls.row(self.previous.button, self.cases.box, self.next.button, shares=(1, 4, 1)),
            self.about.widget,
            controls.row(self.note, *(each.button for each in self.verdicts.values()), shares=(5, 2, 4, 2)),
        )
        self.bar.visible = False
        self._noted: object = None

    def refresh(self, case: SceneCase, running: str | None) -> None:
        reviewing, worklist = self.reviewing, self.reviewing.worklist
        self.open.needs(running)
        self.locate.needs(running or (None if worklist else "a cohort"))
        self.leave.needs(running or (None if worklist else "a cohort"))
        self.bar.visible = worklist is not None
        if worklist is None:
            return
        index, count, opened = reviewing.index, len(worklist.entries), reviewing.opened(case)
        if (noted := (reviewing.entry, reviewing.last_saved)) != self._noted:  # a note belongs to one verdict
            self._noted, self.note.text = noted, ""
        titles = (
            f"{at} of {count}: {entry.pair}" + f" – {verdict}" * bool(verdict)
            for at, (entry, verdict) in enumerate(zip(worklist.entries, reviewing.verdicts, strict=True), 1)
        )
        self.cases.show(dict(enumerate(titles)), index)
        self.cases.box.enabled = not running
        self.previous.needs(running or (None if index else "an earlier case"))
        self.next.needs(running or (None if index + 1 < count else "a later case"))
        waiting, edited = running or (None if opened else "the case"), reviewing.is_edited(case)
        self.verdicts["accepted"].needs(
            waiting or ("an unedited mask; press Save correction, or Undo" if edited else None)
        )
        self.verdicts["corrected"].needs(waiting or (None if edited else "an edit of the mask or its findings"))
        self.verdicts["rejected"].needs(waiting)
        done = f"{sum(each in VERDICTS for each in reviewing.verdicts)} of {count} reviewed."
        self.about.say(f"{done} {words.plain(self._about(opened.standing if opened else None), case.result)}")

    def _about(self, standing: Standing | None) -> str:
        if self.reviewing.is_loading:
            return "Loading the case…"
        if standing is None:
            return "The scene does not show this case. Choose it above to open it."
        said = (
            f"{each.verdict.capitalize()} by {each.reader}{': ' * bool(each.note)}{each.note}"
            for each in standing.current
        )
        return "; ".join(said) or f"Why look: {self.reviewing.entry.reason}."

    def _decide(self, verdict: Verdict) -> None:
        self.reviewing.decide(verdict, self.note.text.strip(), self.reader.text.strip())

    def _open(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.widget, "Open a cohort", _setting(LAST_FOLDER)):
            self.reviewing.open(Path(folder))
            slicer.app.userSettings().setValue(LAST_FOLDER, folder)

    def _locate(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.widget, "Choose a folder above the missing file", ""):
            hints = self.reviewing.hints = list(dict.fromkeys([Path(folder), *self.reviewing.hints]))[:KEPT_HINTS]
            slicer.app.userSettings().setValue(MOVED_TO, "\n".join(map(str, hints)))
            self.reviewing.go_to(self.reviewing.index)


def _setting(key: str) -> str:
    return slicer.app.userSettings().value(key) or ""


def _login() -> str:
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return ""

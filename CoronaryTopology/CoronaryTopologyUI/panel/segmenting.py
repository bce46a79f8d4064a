"""Choosing a model, and segmenting."""

from collections import Counter
from functools import partial

import qt

from CoronaryTopologyLib.segmentation.named import DEFAULT_MODEL

from .. import install, models
from ..logic import PHANTOM_ATTRIBUTE, Logic
from ..models import ListedModel
from ..scene.case import SceneCase
from . import controls
from .controls import Act, Action, Choice

LEVELS = ("The network", "Its loss, or its data set", "The run")
UNFIT = "This model has seen only synthetic phantoms. On any other CTA its output is unfit for patients."


class SegmentSection:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self._found, self._problems = models.find()
        self.folder = qt.QLineEdit()
        self.folder.readOnly = True
        self.folder.placeholderText = "Of your own models"
        tip = "A folder of checkpoints, nnU-Nets or CAS-Net, zipped or not. It is remembered."
        self.browse = Action("Choose…", act(self._browse), tip)
        self.selectors = [Choice(act(partial(self._pick, level)), tip) for level, tip in enumerate(LEVELS)]
        self.origin = controls.label(style=controls.QUIET)
        self.warning = controls.label(style=controls.CAUTION)
        self.where_from = controls.label(f"{models.CAS_NET.notice} {models.UNTRIED}", controls.QUIET)
        self.where_from.textInteractionFlags = qt.Qt.TextSelectableByMouse
        tip = "Adds a segment, and makes it the prediction."
        self.cas_net = Action("Segment with CAS-Net", act(lambda: logic.segment(DEFAULT_MODEL, "CAS-Net")), tip)
        self.segment = Action("Segment", act(self._segment), tip)

        self.widget, form = controls.section("Segment the CTA")
        for widget in (self.cas_net.button, self.where_from, controls.heading("Or with another model")):
            form.addRow(widget)
        form.addRow("Folder:", controls.row(self.folder, self.browse.button))
        form.addRow("Model:", controls.row(*(each.box for each in self.selectors), stretch=(1, 1, 1)))
        for widget in (self.origin, self.warning, self.segment.button):
            form.addRow(widget)

    def rescan(self) -> None:
        self._found, self._problems = models.find()

    def refresh(self, case: SceneCase, running: str | None) -> None:
        chosen = self._chosen(case)
        self.folder.text, self.origin.text = models.folder(), chosen.origin
        self._show_selectors(chosen)
        warnings = self._problems[:1] + [f"{len(self._problems) - 1} more cannot be used."] * (len(self._problems) > 1)
        if chosen.info.phantom_only and case.cta and not case.cta.node.GetAttribute(PHANTOM_ATTRIBUTE):
            warnings.insert(0, UNFIT)
        controls.say(self.warning, install.why_no_torch() or "\n".join(warnings))
        for action in (self.cas_net, self.segment):
            action.wait_for(running or (None if case.cta else "a CTA"))

    def _chosen(self, case: SceneCase) -> ListedModel:
        path = case.choices.value("checkpoint")
        return next((each for each in self._found if str(each.info.path) == path), self._found[0])

    def _candidates(self, level: int, chosen: ListedModel) -> list[ListedModel]:
        """Each selector lists what the selectors before it leave."""
        return [each for each in self._found if each.titles[:level] == chosen.titles[:level]]

    def _show_selectors(self, chosen: ListedModel) -> None:
        for level, selector in enumerate(self.selectors):
            listed = {_key(each, level): each for each in self._candidates(level, chosen)}
            counts = Counter(each.titles[level] for each in listed.values())
            titles = {
                key: each.titles[level]
                + f" ({each.info.path.parent.name}/{each.info.path.name})" * (counts[each.titles[level]] > 1)
                for key, each in listed.items()
            }
            selector.show(titles, _key(chosen, level))
            selector.box.visible = bool(chosen.titles[level])

    def _pick(self, level: int, key: str) -> None:
        """Keeps the loss and the seed where it can, so that one click swaps one thing."""
        case = SceneCase.now()
        before = self._chosen(case)
        matching = [each for each in self._candidates(level, before) if _key(each, level) == key]
        picked = max(matching, key=lambda each: [a == b for a, b in zip(each.titles, before.titles, strict=True)])
        case.choices.set_value("checkpoint", str(picked.info.path))

    def _browse(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.widget, "Folder of models", models.folder()):
            models.remember(folder)
            SceneCase.now().choices.set_value("checkpoint", None)
            self.rescan()

    def _segment(self) -> None:
        chosen = self._chosen(SceneCase.now())
        self._logic.segment(chosen.info.path, chosen.segment_name)


def _key(model: ListedModel, level: int) -> str:
    """The last selector picks a path, since two files may have one seed."""
    return str(model.info.path) if level == len(LEVELS) - 1 else model.titles[level]

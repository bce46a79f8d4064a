"""Choosing a checkpoint, and segmenting."""

from functools import partial

import qt

from .. import checkpoints, install
from ..checkpoints import Checkpoint
from ..logic import PHANTOM_ATTRIBUTE, Logic
from ..scene.case import SceneCase
from . import controls
from .controls import Act, Action, Choice

FIELDS = ("backbone", "loss", "seed")
UNFIT = "This checkpoint has seen only synthetic phantoms. On any other CTA its output is unfit for patients."


class SegmentSection:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self._found, self._problems = checkpoints.find()
        self.folder = qt.QLineEdit()
        self.folder.readOnly = True
        self.folder.placeholderText = "Only the phantom checkpoint"
        self.browse = Action("Choose…", act(self._browse), "A folder of .safetensors checkpoints. It is remembered.")
        self.selectors = {field: Choice(act(partial(self._pick, field)), field.capitalize()) for field in FIELDS}
        self.origin = controls.label(style=controls.QUIET)
        self.warning = controls.label(style=controls.CAUTION)
        self.segment = Action("Segment", act(self._segment), "Adds a segment, and makes it the prediction.")

        self.widget, form = controls.section("Segment the CTA")
        form.addRow("Checkpoints:", controls.row(self.folder, self.browse.button))
        form.addRow("Model:", controls.row(*(each.box for each in self.selectors.values()), stretch=(1, 1, 1)))
        for widget in (self.origin, self.warning, self.segment.button):
            form.addRow(widget)

    def rescan(self) -> None:
        self._found, self._problems = checkpoints.find()

    def refresh(self, case: SceneCase, running: str | None) -> None:
        cta, chosen = case.choices.source("cta"), self._chosen(case)
        self.folder.text = checkpoints.folder()
        warnings = self._problems[:1] + [f"{len(self._problems) - 1} more cannot be used."] * (len(self._problems) > 1)
        if chosen:
            self._show_selectors(chosen)
            self.origin.text = f"Trained on {chosen.info.trained_on}."
            if chosen.info.phantom_only and cta and not cta.node.GetAttribute(PHANTOM_ATTRIBUTE):
                warnings.insert(0, UNFIT)
        controls.say(self.warning, install.why_no_torch() or "\n".join(warnings))
        self.segment.wait_for(running or ("a CTA" if not cta else None) or ("a checkpoint" if not chosen else None))

    def _chosen(self, case: SceneCase) -> Checkpoint | None:
        path = case.choices.value("checkpoint")
        return next((each for each in self._found if str(each.path) == path), next(iter(self._found), None))

    def _candidates(self, field: str, chosen: Checkpoint) -> list[Checkpoint]:
        """Each selector lists what the selectors before it leave."""
        earlier = FIELDS[: FIELDS.index(field)]
        return [each for each in self._found if all(_key(each, name) == _key(chosen, name) for name in earlier)]

    def _show_selectors(self, chosen: Checkpoint) -> None:
        for field in FIELDS[:-1]:
            names = [_key(each, field) for each in self._candidates(field, chosen)]
            self.selectors[field].show({name: name for name in names}, _key(chosen, field))
        files = self._candidates("seed", chosen)
        seeds = [each.info.seed for each in files]
        titles = {
            _key(each, "seed"): f"seed {seed}"
            + f" ({each.path.parent.name}/{each.path.name})" * (seeds.count(seed) > 1)
            for each, seed in zip(files, seeds, strict=True)
        }
        self.selectors["seed"].show(titles, _key(chosen, "seed"))

    def _pick(self, field: str, value: str) -> None:
        """Keeps the loss and the seed where it can, so that one click swaps one thing."""
        case = SceneCase.now()
        before = self._chosen(case)
        assert before is not None
        matching = [each for each in self._candidates(field, before) if _key(each, field) == value]
        picked = max(
            matching, key=lambda each: (each.info.loss == before.info.loss, each.info.seed == before.info.seed)
        )
        case.choices.set_value("checkpoint", str(picked.path))

    def _browse(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.widget, "Folder of checkpoints", checkpoints.folder()):
            checkpoints.remember(folder)
            SceneCase.now().choices.set_value("checkpoint", None)
            self.rescan()

    def _segment(self) -> None:
        if chosen := self._chosen(SceneCase.now()):
            self._logic.segment(chosen.path)


def _key(checkpoint: Checkpoint, field: str) -> str:
    """The last selector picks a file, since two files may have one seed."""
    return str(checkpoint.path if field == "seed" else getattr(checkpoint.info, field))

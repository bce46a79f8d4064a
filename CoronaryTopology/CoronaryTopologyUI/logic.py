"""What the module can do. The panel, the batch script and the self-test all act through this."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.outputs import FileSet, writing
from CoronaryTopologyLib.segmentation.models import describe_model

from . import install
from .child import export_tasks, tasks
from .child.packed import Packed
from .child.snapshot import Snapshot
from .overlays import territories
from .overlays.display import Display
from .scene import corrections, editor, nodes, records, views, volumes
from .scene.case import SceneCase
from .scene.guess import Guesser, coronaries_in
from .scene.sources import Source
from .work import Apply, Work
from .worker import Listener, Task, Worker

PHANTOM_ATTRIBUTE = f"{records.MODULE}.phantom"
DISPLACED_ATTRIBUTE = f"{records.MODULE}.displaced"


class Logic:
    """Each action starts a task and returns; `work.wait()` waits for it."""

    def __init__(self, work: Work, consent: install.Consent = install.ask_user) -> None:
        self.work, self._consent = work, consent
        self.display = Display()
        self._guesser = Guesser()

    def choose(self, role: str, source: Source | None) -> None:
        self._guesser.confirm(role)
        _set_input(role, source)

    def guess_inputs(self) -> None:
        for role, source in self._guesser.guesses(SceneCase.now()).items():
            _set_input(role, source)
        case = SceneCase.now()
        # A mask that is opened as a volume takes the CTA's place in the views. If the user puts it back, it stays.
        for mask in (source.node for source in case.inputs.values()):
            if case.cta and views.is_shown(mask) and not mask.GetAttribute(DISPLACED_ATTRIBUTE):
                mask.SetAttribute(DISPLACED_ATTRIBUTE, "true")
                views.show_volume(case.cta)
                volumes.show_instead(None, case.inputs.get("prediction"), list(case.inputs.values()))

    def load_phantom(self) -> None:
        def apply(snapshots: dict[str, Snapshot]) -> str:
            self.add(snapshots)["cta"].node.SetAttribute(PHANTOM_ATTRIBUTE, "true")
            return "The phantom is loaded. Evaluate its cut tree, or segment its CTA first."

        self.work.start("Loading the phantom", tasks.phantom, apply)

    def open_files(self, readers: dict[str, tasks.Reader]) -> None:
        self.require(install.SCORING)

        def apply(snapshots: dict[str, Snapshot]) -> str:
            self.add(snapshots)
            return " ".join(note for snapshot in snapshots.values() for note in snapshot.notes)

        self.work.start("Reading", partial(tasks.read_files, readers), apply)

    def require(self, requirements: tuple[str, ...]) -> None:
        install.ensure(requirements, self._consent)

    def segment(self, model: Path | str, name: str) -> None:
        """`model` is a path, or the name of a published one."""
        needs = install.segmenting_needs(describe_model(model)) if isinstance(model, Path) else install.SEGMENTING
        self.require(install.SCORING + needs)
        cta = SceneCase.now().cta
        assert cta is not None

        def apply(found: tuple[Snapshot, list[str]]) -> str:
            check_still_there([cta])
            snapshot, labels = found
            if len(labels) > 1:
                added = coronaries_in(volumes.add_labelled(snapshot, labels, cta)).keep_notes(snapshot)
                said = f"Added the segmentation {added.node.GetName()}. Check which of its segments is the prediction."
            else:
                added = volumes.add_segmented(snapshot, cta)
                said = f"Added the segment {added.parts()[added.part]}."
            self.choose("prediction", added)
            return " ".join([said, *snapshot.notes])

        self.work.start(f"Segmenting {cta.name}", partial(tasks.segment, cta.volume(), model, name), apply, alone=True)

    def evaluate(self, then: Callable[[], str | None] = lambda: None) -> None:
        """`then` is called once the result is shown, and may give a status."""
        self.require(install.scoring_needs(SceneCase.now().settings))
        task, store = self._evaluation(SceneCase.now())

        def apply(outcome: tasks.Evaluated) -> str | None:
            store(outcome)
            return then()

        self.work.start("Evaluating", task, apply)

    def renew(self, case: SceneCase) -> None:
        """As `evaluate`, but it asks nothing and keeps no one waiting."""
        install.ensure(install.scoring_needs(case.settings), install.refuse)
        self.work.renew(*self._evaluation(case))

    def send_cta(self, cta: Source | None, frame: Source) -> None:
        """Tasks then find it in `tasks.held_cta`, in the frame's coordinates."""
        worker = Worker.shared()
        key = (cta.name, *cta.cta_fingerprint(frame)) if cta else None
        if key != worker.cta_key:
            worker.submit(partial(tasks.hold_cta, cta.as_cta(frame) if cta else None), Listener())
            worker.cta_key = key

    def storing(self, case: SceneCase, *, read_on_cta: bool = True) -> Callable[[tasks.Evaluated], None]:
        """What stores and shows the result of the case as it is now."""
        inputs, frame, settings = case.inputs, case.frame, case.changed_settings
        assert frame is not None
        evaluated = records.fingerprints(inputs, frame)
        if read_on_cta:
            evaluated["cta"] = records.cta_fingerprint(case.cta, frame)

        @views.drawing_once()
        def apply(outcome: tasks.Evaluated) -> None:
            check_still_there(inputs.values())
            first = not case.comparable_results()
            stored = records.store_result(inputs, evaluated, settings, outcome.json)
            territories.store(stored, outcome.territories)
            self.display.show(SceneCase.now(), anew=True)
            if first:
                if not views.shows_a_volume():  # the slices would not scroll
                    views.show_volume(Source(editor.blank_volume(frame)), fit=False)
                views.clear_the_stage()
                self.display.show_whole_tree(stored, in_slices=not nodes.is_placing())

        return apply

    def with_editable_prediction(self, then: Callable[[], object]) -> None:
        """Only a segment can be edited, so a volume is first copied into one, which takes over its result."""
        before = SceneCase.now().inputs["prediction"]
        if before.is_segmentation:
            then()
            return

        def apply(snapshot: Snapshot) -> str:
            check_still_there([before])
            copy = volumes.add_mask(snapshot, "prediction")
            copy.node.SetAndObserveTransformNodeID(before.node.GetTransformNodeID())
            copy.came_from(*before.files)
            records.hand_over(before, copy)
            corrections.hand_over(before, copy)
            self.choose("prediction", copy)
            then()
            return f"The prediction is now the segmentation {copy.name}, a copy of the volume."

        self.require(install.SCORING)
        self.work.start("Copying the prediction", partial(tasks.as_segment, before.packed()), apply)

    def export(self, write: export_tasks.Writer, files: FileSet) -> None:
        case = SceneCase.now()
        assert case.stored is not None
        self.require(install.scoring_needs(case.settings))
        self._write(partial(export_tasks.export, write, case.stored.json, self._sent(case), case.settings), files)

    def save_mask(self, path: Path) -> None:
        case = SceneCase.now()
        self.require(install.SCORING)
        task = partial(export_tasks.mask, path.name, case.inputs["prediction"].packed(case.frame))
        self._write(task, FileSet(path, named_by_user=True))

    def _write(self, task: Task, files: FileSet) -> None:
        """No file that an input came from is replaced."""
        case = SceneCase.now()
        files = replace(
            files, inputs=[file for each in (*case.inputs.values(), case.cta) if each for file in each.files]
        )

        def apply(exported: export_tasks.Exported) -> str:
            with writing(files) as (scratch,):
                for name, content in exported.files.items():
                    (scratch / name).write_bytes(content)
            return " ".join([f"Wrote {', '.join(sorted(exported.files))} to {files.folder}.", *exported.notes])

        self.work.start("Exporting", task, apply)

    def _evaluation(self, case: SceneCase) -> tuple[Task, Apply]:
        return partial(tasks.evaluate, self._sent(case), case.settings), self.storing(case)

    def _sent(self, case: SceneCase) -> dict[str, Packed]:
        """The masks, to go with a task. The CTA goes ahead of it."""
        packed = {role: source.packed(case.frame) for role, source in case.inputs.items()}
        assert case.frame is not None
        self.send_cta(case.cta, case.frame)
        return packed

    @views.drawing_once()
    def add(self, snapshots: dict[str, Snapshot]) -> dict[str, Source]:
        added = {
            role: volumes.add_volume(snapshot) if role == "cta" else volumes.add_mask(snapshot, role)
            for role, snapshot in snapshots.items()
        }
        for role, source in added.items():
            source.came_from(snapshots[role].file)
            self.choose(role, source)
        return added


def check_still_there(sources: Iterable[Source]) -> None:
    if not all(source.exists for source in sources):
        raise InputError("An input was deleted while the work ran, so its outcome is dropped.")


def _set_input(role: str, source: Source | None) -> None:
    choices = records.choices()
    before = choices.source(role)
    choices.set_source(role, source)
    if source == before:
        return
    if source and role == "cta":
        volumes.give_coronary_window(source)
        views.show_volume(source)
    if role == "prediction":
        volumes.show_instead(before, source, list(choices.inputs.values()))

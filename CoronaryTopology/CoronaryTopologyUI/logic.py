"""What the module can do. The panel, the batch script and the self-test all act through this."""

from functools import partial
from pathlib import Path

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.outputs import staged_folder
from CoronaryTopologyLib.report.export import OPTIONAL_FILES
from CoronaryTopologyLib.segmentation.checkpoint import read_checkpoint_info

from . import install
from .case import Case
from .child import tasks
from .child.snapshot import Snapshot
from .overlays import territories
from .overlays.display import Display
from .scene import records, views, volumes
from .scene.sources import Source
from .work import Work

PHANTOM_ATTRIBUTE = f"{records.MODULE}.phantom"


class Logic:
    """Each action starts a job and returns; `work.wait()` waits for it."""

    def __init__(self, work: Work, consent: install.Consent = install.ask_user) -> None:
        self.work, self._consent = work, consent
        self.display = Display()

    def choose(self, role: str, source: Source | None) -> None:
        records.choices().set_source(role, source)
        if source and role == "cta":
            views.show_volume(source)
        if source and role == "prediction":
            volumes.show_alone(source)

    def load_phantom(self) -> None:
        def apply(snapshots: dict[str, Snapshot]) -> str:
            self._add(snapshots)["cta"].node.SetAttribute(PHANTOM_ATTRIBUTE, "true")
            return "The phantom is loaded. Evaluate its cut tree, or segment its CTA first."

        self.work.start("Loading the phantom", tasks.phantom, apply)

    def open_files(self, readers: dict[str, tasks.Reader]) -> None:
        self.require(install.SCORING)

        def apply(snapshots: dict[str, Snapshot]) -> str:
            self._add(snapshots)
            return " ".join(note for snapshot in snapshots.values() for note in snapshot.notes)

        self.work.start("Reading", partial(tasks.read_files, readers), apply)

    def require(self, requirements: tuple[str, ...]) -> None:
        install.ensure(requirements, self._consent)

    def segment(self, checkpoint: Path) -> None:
        info = read_checkpoint_info(checkpoint)
        self.require(install.SCORING + install.SEGMENTING)
        cta = records.choices().source("cta")
        assert cta is not None

        def apply(snapshot: Snapshot) -> str:
            _check_still_there([cta])
            self.choose("prediction", added := volumes.add_segmented(snapshot, cta))
            return " ".join([f"Added the segment {added.parts()[added.part]}.", *snapshot.notes])

        name = f"{info.backbone} {info.loss} seed {info.seed}"
        self.work.start(f"Segmenting {cta.name}", partial(tasks.segment, cta.volume(), checkpoint, name), apply)

    def evaluate(self) -> None:
        self.require(install.scoring_needs(Case.now().settings))
        case = Case.now()
        masks, frame = case.masks, case.choices.frame
        assert frame is not None
        snapshots = {role: source.snapshot(frame) for role, source in masks.items()}
        evaluated = records.fingerprints(masks, frame)

        def apply(outcome: tuple[str, Snapshot | None]) -> None:
            _check_still_there(list(masks.values()))
            first = not case.comparable_runs()
            run = records.store_run(masks, evaluated, case.changed_settings, outcome[0])
            territories.store(run, outcome[1])
            self.display.show(Case.now())
            if first:
                self.display.show_whole_tree(run)

        self.work.start("Evaluating", partial(tasks.evaluate, snapshots, case.settings), apply)

    def export(self, folder: Path) -> None:
        self.require(install.SCORING)
        run = Case.now().run
        assert run is not None

        def apply(files: dict[str, bytes]) -> str:
            with staged_folder(folder) as scratch:
                for name, content in files.items():
                    (scratch / name).write_bytes(content)
            for name in set(OPTIONAL_FILES).difference(files):  # they would describe another result
                (folder / name).unlink(missing_ok=True)
            return f"Wrote {', '.join(sorted(files))} to {folder}."

        task = partial(tasks.export, run.json, run.territories.snapshot() if run.territories else None)
        self.work.start("Exporting", task, apply)

    def _add(self, snapshots: dict[str, Snapshot]) -> dict[str, Source]:
        added = {
            role: volumes.add_cta(snapshot) if role == "cta" else volumes.add_mask(snapshot, role)
            for role, snapshot in snapshots.items()
        }
        for role, source in added.items():
            self.choose(role, source)
        return added


def _check_still_there(sources: list[Source]) -> None:
    if not all(source.exists for source in sources):
        raise InputError("An input was deleted while the work ran, so its outcome is dropped.")

"""The work of one run of a study: training, then predicting the test cases."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from submitit.helpers import Checkpointable

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.outputs import FileSet, Signature, withdraw, writing
from CoronaryTopologyLib.report.console import progress_bar
from CoronaryTopologyLib.volumes.formats import is_unreadable_mask
from CoronaryTopologyLib.volumes.mask import Mask
from CoronaryTopologyLib.volumes.reading import read_cta
from CoronaryTopologyLib.volumes.writing import write_mask

from ..data.cache import CachedCase
from ..data.cases import LabelledScan
from ..loop.best_epoch import LEAST_LEARNT_DICE
from ..loop.folder import RunFolder
from .plan import PlannedRun


@dataclass(frozen=True)
class StudyJob(Checkpointable):
    """Calling it again goes on where it stopped, so submitit may requeue it when Slurm's time runs out."""

    run: PlannedRun
    tests: tuple[LabelledScan, ...]

    @property
    def state(self) -> str:
        if not self.run.folder.is_finished(self.run.recipe):
            return "to resume" if self.run.folder.last.exists() else "to train"
        return "to predict" if self._unpredicted() else "done"

    def __call__(self) -> None:
        if not self.run.folder.is_finished(self.run.recipe):
            if init := self.run.recipe.init:
                _refuse_unlearnt(RunFolder(init.parent))
            predictions = [_mask_files(self.run.prediction(case.name), case, self.run) for case in self.tests]
            for each in predictions:
                each.check()
            for each in predictions:
                withdraw(each)  # they came from weights that are about to be replaced
            # A process of its own, because with several devices Lightning starts each rank by repeating the command.
            if code := subprocess.call([sys.executable, "-m", "training.fit", *self.run.arguments]):
                raise InputError(f"Training ended with exit code {code}; the cause is above.")
        self._predict()

    def _unpredicted(self) -> list[LabelledScan]:
        return [case for case in self.tests if not self.run.prediction(case.name).exists()]

    def _predict(self) -> None:
        import torch

        from CoronaryTopologyLib.segmentation.inference import LoadedModel

        model, cases = LoadedModel(self.run.folder.best), self._unpredicted()
        with progress_bar() as progress:
            for done, case in enumerate(cases):
                progress(done / len(cases), f"Predicting {case.name}")
                _write(model(read_cta(case.image)).mask, _mask_files(self.run.prediction(case.name), case, self.run))
        del model
        torch.cuda.empty_cache()  # for the next run's process


def _refuse_unlearnt(baseline: RunFolder) -> None:
    if (dice := baseline.best_dice) is not None and dice < LEAST_LEARNT_DICE:
        raise InputError(
            f"The baseline has learnt nothing, so it is not fine-tuned: its best validation Dice is {dice:.3f}, under "
            f"{LEAST_LEARNT_DICE}. See {baseline.path / 'curves.csv'}. Raise its epochs, or delete that folder and "
            "change its settings."
        )


def write_references(cases: list[CachedCase], folder: Path, run: PlannedRun) -> None:
    """Each test label as training read it: on its CTA's grid, and named as its predictions are."""
    for each in cases:
        path = folder / f"{each.case.name}.nii.gz"
        if not path.exists() or path.stat().st_mtime_ns < each.path("voxels").stat().st_mtime_ns:
            _write(each.label, _mask_files(path, each.case, run))


def _mask_files(path: Path, case: LabelledScan, run: PlannedRun) -> FileSet:
    signature = Signature(run.folder.path / "settings.json")
    return FileSet(path, inputs=[case.image, case.label], signature=signature, is_damaged=is_unreadable_mask)


def _write(mask: Mask, files: FileSet) -> None:
    with writing(files) as (scratch,):
        write_mask(mask, scratch / files.main.name)

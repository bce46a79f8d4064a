"""Many studies: each is segmented and mended once, and the cohort's runner makes the registry of their masks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..cohort import store
from ..cohort.outcome import Outcome
from ..cohort.pairing import Pair
from ..cohort.runner import run_pairs
from ..evaluation.case import evaluate
from ..mending.files import mended_files
from ..outputs import FileSet, withdraw, writing
from ..progress import Progress, silent
from ..segmenting import MaskMaker
from ..volumes.study import Study
from .study import SEG, SR, RunOptions, check_dicom, segment_and_mend, write_dicom

NETWORK_MASKS, MASKS, DICOM = "network-masks", "masks", "dicom"
SOURCE = ("mending/**/*.*",)


@dataclass(frozen=True)
class Preparation:
    studies: Mapping[str, Path]
    maker: MaskMaker
    out: Path
    options: RunOptions
    progress: Progress = silent

    def pairs(self) -> list[Pair]:
        """A study that fails costs only itself, and stays a row."""
        self.maker.load()  # a bad model is one error, not one for each study
        pairs = []
        for outcome in run_pairs([Pair(*each) for each in self.studies.items()], lambda _: self._prepared):
            case, made = outcome.pair.case, outcome.detail
            masks, dicoms = self._files(case)
            if outcome.status == "ok":
                pairs.append(
                    Pair(case, masks.main, cta=self.studies[case], series=made["series"], notes=(*made["notes"],))
                )
            else:
                withdraw(masks, keep_copy=True)
                withdraw(dicoms)
                pairs.append(Pair(case, None, problem=outcome.message))
        return pairs

    def _prepared(self, pair: Pair) -> Outcome:
        number, (masks, dicoms) = list(self.studies).index(pair.case), self._files(pair.case)
        self.maker.scans_left = len(self.studies) - number

        def progress(fraction: float, step: str) -> None:
            self.progress((number + fraction) / len(self.studies), f"{pair.case}: {step}")

        progress(0, "Reading the study")
        made_with = self.maker.recipe, self.options, store.code_digest(patterns=SOURCE)
        fingerprint = store.fingerprint_of(made_with, self.studies[pair.case])
        folder = self.out / ".resume" / store.file_name(pair.case)
        outputs = self._network_mask(pair.case), masks.main, dicoms.main
        if (made := store.recall(folder, fingerprint, outputs)) is None:
            made = self._make(pair.case, progress)
            store.keep(folder, fingerprint, made, outputs)
        return Outcome(pair, "ok", detail=made)

    def _make(self, case: str, progress: Progress) -> dict[str, Any]:
        study, (masks, dicoms) = Study.at(self.studies[case], self.options.series), self._files(case)
        masks.check(*masks.others)
        if self.options.dicom:
            check_dicom(study)
            dicoms.check(SR)
        mended = segment_and_mend(study, self.maker, self._network_mask(case), [masks, dicoms], self.options, progress)
        notes = [*filter(None, [study.why]), *mended.notes]
        if not self.options.dicom:
            withdraw(dicoms)
        with writing(masks, *[dicoms] * self.options.dicom) as scratches:
            mended.write(study, scratches[0] / masks.main.name)
            if self.options.dicom:
                result = evaluate(mended.labels.mask, cta=study.cta, settings=self.options.settings)
                notes += write_dicom(study, result, scratches[1])
        return {"series": study.series, "notes": notes}

    def _files(self, case: str) -> tuple[FileSet, FileSet]:
        network, study = self._network_mask(case), self.studies[case]
        dicoms = FileSet(self.out / DICOM / store.file_name(case) / SEG, inputs=[study])
        return mended_files(self.out / MASKS / network.name, network, study), dicoms

    def _network_mask(self, case: str) -> Path:
        return self.out / NETWORK_MASKS / f"{store.file_name(case)}.nii.gz"

"""Scoring many predictions against one reference."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...metrics.connectedness import bcs
from ...metrics.table import Metrics
from ...outputs import staged_folder
from ...topology.shape import Shape
from ...volumes.alignment import aligned
from ...volumes.mask import Mask
from ...volumes.reading import read_mask
from ...volumes.writing import write_mask
from ..case import evaluate
from ..comparison import compare
from ..result import Result
from ..result_json import to_json
from ..sides import Sides
from ..traced import TracedMask, on_one_grid
from .cases_table import SWEEP
from .scoring import Scoring


class Scorer:
    def __init__(self, reference: Path | None, myocardium: Path | None, scoring: Scoring) -> None:
        self.scoring = scoring
        self.reference: TracedMask | None = None
        self.myocardium: Mask | None = None
        if reference:
            mask = read_mask(reference, labels=scoring.reference_labels, segment=scoring.reference_segment)
            self.reference = TracedMask(mask)
        if myocardium:
            self.myocardium = read_mask(
                myocardium, labels=scoring.myocardium_labels, segment=scoring.myocardium_segment
            )

    def read(self, prediction: Path) -> Mask:
        return read_mask(prediction, labels=self.scoring.labels, segment=self.scoring.segment)

    def evaluate(self, prediction: Mask) -> Result:
        return evaluate(prediction, self.reference, myocardium=self.myocardium, settings=self.scoring.settings)

    def metrics(self, prediction: Mask) -> Metrics:
        """With no flow solved."""
        settings = self.scoring.settings
        return compare(on_one_grid(Sides(prediction, self.reference), settings.align), settings).metrics

    def score_into(self, folder: Path, prediction: Mask) -> dict[str, Any]:
        """Writes result.json, and returns what else is to be kept."""
        result = self.evaluate(prediction)
        if not self.scoring.whole:
            result = replace(result, centrelines=None, solver_models={}, territory_map=None)
        with staged_folder(folder) as scratch:
            (scratch / "result.json").write_text(to_json(result), encoding="utf-8")
            if result.territory_map is not None:
                write_mask(result.territory_map.mask, scratch / "territories.nii.gz", result.territory_map.labels)
        return {}

    def sweep(self, prediction: Mask) -> dict[str, float | None]:
        if self.reference is None:
            return dict.fromkeys(SWEEP)
        settings, reference = self.scoring.settings, self.reference.shape
        skeleton = Shape(aligned(prediction, reference.mask, settings.align)).skeleton
        return {
            column: bcs(skeleton, reference.skeleton, replace(settings, delta=delta, stub_length=length))
            for column, (delta, length) in SWEEP.items()
        }

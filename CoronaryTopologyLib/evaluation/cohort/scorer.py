"""Scoring many predictions against one reference."""

from dataclasses import replace
from pathlib import Path

from ...metrics.connectedness import bcs
from ...topology.shape import Shape
from ...volumes.alignment import aligned
from ...volumes.mask import Mask
from ...volumes.reading import read_mask
from ..case import evaluate
from ..result import Result
from ..traced import TracedMask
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

    def sweep(self, prediction: Mask) -> dict[str, float | None]:
        if self.reference is None:
            return dict.fromkeys(SWEEP)
        settings, reference = self.scoring.settings, self.reference.shape
        skeleton = Shape(aligned(prediction, reference.mask, settings.align)).skeleton
        return {
            column: bcs(skeleton, reference.skeleton, replace(settings, delta=delta, stub_length=length))
            for column, (delta, length) in SWEEP.items()
        }

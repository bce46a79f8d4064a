"""A cohort's task: score each pair, unless its kept result still holds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..volumes.provenance_files import record_path
from .outcome import BreakSite, Outcome
from .pairing import Pair
from .scoring import Scoring
from .store import content_digest, fingerprint_of, keep, recall, result_files

if TYPE_CHECKING:
    from .scorer import Scorer


class ResumingScorer:
    """Lives while a parcel is scored, so that its reference is read at most once and then freed."""

    def __init__(self, scoring: Scoring, out: Path, pairs: Sequence[Pair]) -> None:
        self.scoring, self.out = scoring, out
        self.reference, self.myocardium = pairs[0].reference, pairs[0].myocardium
        record = self.reference and record_path(self.reference)
        self.fingerprint = fingerprint_of(replace(scoring, sweep=False), self.reference, record, self.myocardium)

    @cached_property
    def scorer(self) -> "Scorer":
        from .scorer import Scorer  # the science loads only where there is something to score

        return Scorer(self.reference, self.myocardium, self.scoring)

    def __call__(self, pair: Pair) -> Outcome:
        assert pair.prediction is not None
        sweep = self.scoring.sweep
        files = result_files(self.out, pair)
        fingerprint = self.fingerprint + content_digest(pair.prediction) + content_digest(record_path(pair.prediction))
        outputs = [files.main]
        record = recall(files.folder, fingerprint, outputs)
        reused = record is not None and ("sweep" in record or not sweep)
        if record is None or not reused:
            prediction = self.scorer.read(pair.prediction)
            if record is None:
                record = self.scorer.score_into(files, prediction)
            if sweep:
                record["sweep"] = self.scorer.sweep(prediction)
            keep(files.folder, fingerprint, record, outputs)
        values = record["values"] | (record["sweep"] if sweep else {})
        breaks = tuple(BreakSite(*each["site"]) for each in record["sketch"]["breaks"])
        return Outcome(pair, "ok", record["message"], values, breaks, reused)

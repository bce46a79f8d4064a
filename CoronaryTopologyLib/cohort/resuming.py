"""A cohort's task: score each pair, unless its kept result still holds."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..volumes.provenance_files import record_path
from .outcome import BreakSite, Outcome
from .pairing import Pair
from .reviewed import OVERRULED
from .scoring import Scoring
from .store import REPORT, code_digest, content_digest, fingerprint_of, keep, recall, result_files, short_digest

if TYPE_CHECKING:
    from .scorer import Scorer

REPORT_SOURCE = ("report/**/*.*",)


class ResumingScorer:
    """Lives while a parcel is scored, so that its reference and its CTA are read at most once and then freed."""

    def __init__(self, scoring: Scoring, out: Path, pairs: Sequence[Pair]) -> None:
        self.scoring, self.out, self.first = scoring, out, pairs[0]
        self.digests = {role: short_digest(path) for role, path in self.first.inputs.items() if role != "prediction"}
        drawn_with = code_digest(patterns=REPORT_SOURCE) if scoring.report else ""
        options = replace(scoring, sweep=False), self.first.series, self.digests, drawn_with
        self.fingerprint = fingerprint_of(options, self.first.reference and record_path(self.first.reference))

    @cached_property
    def scorer(self) -> "Scorer":
        from .scorer import Scorer  # the science loads only where there is something to score

        return Scorer(self.first.reference, self.first.myocardium, self.scoring, self.first.cta, self.first.series)

    def __call__(self, pair: Pair) -> Outcome:
        assert pair.prediction is not None
        sweep, digest = self.scoring.sweep, short_digest(pair.prediction)
        correction = pair.standing.correction if pair.is_correction else None
        own_settings = correction.settings if correction else {}
        files = result_files(self.out, pair)
        fingerprint = self.fingerprint + digest + content_digest(record_path(pair.prediction))
        overruled = OVERRULED.get(pair.standing.verdict) if self.scoring.report else None
        fingerprint += repr((own_settings, pair.notes, overruled))
        outputs = [files.main, *[files.folder / REPORT] * self.scoring.report]
        record = recall(files.folder, fingerprint, outputs)
        reused = record is not None and ("sweep" in record or not sweep)
        if record is None or not reused:
            prediction = self.scorer.read(pair.prediction, whole=pair.is_correction)
            if record is None:
                record = self.scorer.score_into(files, prediction, own_settings, pair.notes, overruled)
                record |= {"digests": self.digests | {"prediction": digest}, "scoring": asdict(self.scoring)}
            if sweep:
                record["sweep"] = self.scorer.sweep(prediction)
            keep(files.folder, fingerprint, record, outputs)
        values = record["values"] | (record["sweep"] if sweep else {})
        breaks = tuple(BreakSite(*each["site"]) for each in record["sketch"]["breaks"])
        return Outcome(pair, "ok", record["message"], values, breaks, reused)

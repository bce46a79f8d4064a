"""The unit of work: the pairs that share a reference."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ... import __version__
from ...errors import InputError
from ..result_json import from_json, to_json
from .cases_table import values_of
from .outcome import KEPT_BREAKS, Outcome
from .pairing import Pair
from .scoring import Scoring
from .store import Kept, content_digest, keep, recall, result_folder

if TYPE_CHECKING:
    from .scorer import Scorer


@dataclass(frozen=True)
class Batch:
    """Pairs with one reference and one myocardium. It is sent to workers, which read and write the files."""

    pairs: tuple[Pair, ...]
    scoring: Scoring
    out: Path

    def split(self, parts: int) -> list["Batch"]:
        return [replace(self, pairs=self.pairs[start::parts]) for start in range(min(parts, len(self.pairs)))]

    def outcomes(self) -> Iterator[Outcome]:
        work = _Work(self)
        for pair in self.pairs:
            try:
                outcome = work.outcome_of(pair)
            except InputError as error:
                outcome = Outcome(pair, "error", str(error))
            except Exception as error:  # noqa: BLE001 (one case must not stop the others; it gets no score)
                outcome = Outcome(pair, "error", f"Scoring {pair.prediction} failed unexpectedly: {error!r}")
            yield outcome


class _Work:
    """Lives while a batch is scored, so that its reference is read at most once and then freed."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.reference, self.myocardium = batch.pairs[0].reference, batch.pairs[0].myocardium
        shared_files = content_digest(self.reference), content_digest(self.myocardium)
        self.fingerprint = repr((__version__, replace(batch.scoring, sweep=False), shared_files))

    @cached_property
    def scorer(self) -> "Scorer":
        from .scorer import Scorer  # the science loads only where there is something to score

        return Scorer(self.reference, self.myocardium, self.batch.scoring)

    def outcome_of(self, pair: Pair) -> Outcome:
        assert pair.prediction is not None
        sweep = self.batch.scoring.sweep
        folder = result_folder(self.batch.out, pair)
        fingerprint = self.fingerprint + content_digest(pair.prediction)
        kept = recall(folder, fingerprint)
        reused = kept is not None and (bool(kept.sweep) or not sweep)
        if kept is None or not reused:
            prediction = self.scorer.read(pair.prediction)
            if kept is None:
                whole = self.scorer.evaluate(prediction)
                kept = Kept(to_json(replace(whole, centrelines=None, solver_models={})), {})
            kept = replace(kept, sweep=self.scorer.sweep(prediction) if sweep else {})
            keep(folder, fingerprint, kept)
        result = from_json(kept.text, str(folder / "result.json"))
        values = values_of(result) | (kept.sweep if sweep else {})
        return Outcome(pair, "ok", " ".join(result.warnings), values, result.breaks[:KEPT_BREAKS], reused)

"""Editing predictions and scoring them again: a task for the cohort's runner."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from CoronaryTopologyLib.cohort.outcome import Outcome
from CoronaryTopologyLib.cohort.pairing import Pair
from CoronaryTopologyLib.cohort.scorer import Scorer
from CoronaryTopologyLib.cohort.scoring import Scoring
from CoronaryTopologyLib.cohort.store import (
    code_digest,
    content_digest,
    fingerprint_of,
    keep,
    recall,
    result_folder,
)
from CoronaryTopologyLib.volumes.alignment import aligned

from .edits import EDITS, MIN_STUB_VOXELS, STUB_LENGTH

MIN_DICE = 0.5
MIN_JUNCTIONS = 3


@dataclass(frozen=True)
class Trial:
    edit: str
    repeat: int
    erased_voxels: int
    changes: dict[str, float | None]
    """Each metric after the edit, minus before."""


def trials_of(outcome: Outcome) -> list[Trial]:
    """A pair that the study's rules skip is `ok`, and has none."""
    return outcome.detail or []


class Perturber:
    """Studies the pairs of one reference, but for those whose kept trials still hold."""

    def __init__(self, scoring: Scoring, out: Path, seed: int, repeats: int, pairs: Sequence[Pair]) -> None:
        settings = replace(scoring.settings, stub_length=STUB_LENGTH, min_stub_voxels=MIN_STUB_VOXELS)
        self.scoring, self.reference = replace(scoring, settings=settings), pairs[0].reference
        self.out, self.seed, self.repeats = out, seed, repeats
        options = self.scoring, seed, repeats, code_digest(Path(__file__).parent)
        self.fingerprint = fingerprint_of(options, self.reference)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.reference, None, self.scoring)

    def __call__(self, pair: Pair) -> Outcome:
        folder = result_folder(self.out, pair) / "trials"
        fingerprint = self.fingerprint + content_digest(pair.prediction)
        if record := recall(folder, fingerprint):
            trials = [Trial(**each) for each in record["trials"]]
            return Outcome(pair, "ok", record["message"], reused=True, detail=trials)
        outcome = self._study(pair)
        keep(folder, fingerprint, {"message": outcome.message, "trials": list(map(asdict, trials_of(outcome)))})
        return outcome

    def _study(self, pair: Pair) -> Outcome:
        scorer, reference = self.scorer, self.scorer.reference
        assert pair.prediction is not None
        assert reference is not None
        prediction = aligned(scorer.read(pair.prediction), reference.mask, self.scoring.settings.align)
        prediction = replace(prediction, probability=None)  # an edit changes the mask alone
        before = asdict(scorer.metrics(prediction))
        if before["dice"] < MIN_DICE:
            return Outcome(pair, "ok", f"Its Dice is under {MIN_DICE}.")
        if before["junctions"] < MIN_JUNCTIONS:
            return Outcome(pair, "ok", f"Its reference has fewer than {MIN_JUNCTIONS} junctions.")
        trials = []
        for name, repeat, random in _plan(pair.case, self.seed, self.repeats):
            left = prediction.voxels - EDITS[name](prediction.voxels, reference.shape, random)
            after = asdict(scorer.metrics(replace(prediction, voxels=left)))
            changes = {key: None if None in (after[key], was) else after[key] - was for key, was in before.items()}
            trials.append(Trial(name, repeat, len(prediction.voxels) - len(left), changes))
        return Outcome(pair, "ok", detail=trials)


def _plan(case: str, seed: int, repeats: int) -> Iterator[tuple[str, int, np.random.Generator]]:
    """The places depend on the case's name alone, so all its predictions are edited alike, in any cohort."""
    for number, name in enumerate(EDITS):
        for repeat in range(1 if name == "prune" else repeats):  # pruning has nothing random in it
            yield name, repeat, np.random.default_rng([seed, zlib.crc32(case.encode(errors="replace")), number, repeat])

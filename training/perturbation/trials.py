"""Editing predictions and scoring them again."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np
from joblib import Parallel, delayed

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.evaluation.cohort.outcome import Status
from CoronaryTopologyLib.evaluation.cohort.pairing import Pair
from CoronaryTopologyLib.evaluation.cohort.scorer import Scorer
from CoronaryTopologyLib.evaluation.cohort.scoring import Scoring
from CoronaryTopologyLib.progress import Progress, silent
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


@dataclass(frozen=True)
class Subject:
    """A pair with its trials. One that the study's rules skip is `ok`, and has none."""

    pair: Pair
    status: Status = "ok"
    message: str = ""
    trials: list[Trial] = field(default_factory=list)


def run_trials(
    pairs: Sequence[Pair], scoring: Scoring, *, seed: int, repeats: int, jobs: int = 1, progress: Progress = silent
) -> list[Subject]:
    settings = replace(scoring.settings, stub_length=STUB_LENGTH, min_stub_voxels=MIN_STUB_VOXELS)
    scoring = replace(scoring, settings=settings)
    by_reference = defaultdict(list)
    for pair in pairs:
        by_reference[pair.reference].append(pair)
    subjects: list[Subject] = []
    work = (delayed(_study)(group, scoring, seed, repeats) for group in by_reference.values())
    for group in Parallel(jobs or 1, return_as="generator")(work):
        subjects += group
        progress(len(subjects) / len(pairs), f"{len(subjects):,} of {len(pairs):,}: case {group[0].pair.case}")
    return subjects


def _study(pairs: list[Pair], scoring: Scoring, seed: int, repeats: int) -> list[Subject]:
    scorer, subjects = None, []
    for pair in pairs:
        if pair.problem:
            subjects.append(Subject(pair, "error", pair.problem))
        elif pair.prediction is None:
            subjects.append(Subject(pair, "missing", "It has no prediction."))
        else:
            try:
                scorer = scorer or Scorer(pair.reference, None, scoring)
                subjects.append(_subject(pair, scorer, seed, repeats))
            except InputError as error:
                subjects.append(Subject(pair, "error", str(error)))
    return subjects


def _subject(pair: Pair, scorer: Scorer, seed: int, repeats: int) -> Subject:
    reference = scorer.reference
    assert pair.prediction is not None
    assert reference is not None
    prediction = aligned(scorer.read(pair.prediction), reference.mask, scorer.scoring.settings.align)
    prediction = replace(prediction, probability=None)  # an edit changes the mask alone
    before = asdict(scorer.evaluate(prediction).metrics)
    if before["dice"] < MIN_DICE:
        return Subject(pair, message=f"Its Dice is under {MIN_DICE}.")
    if before["junctions"] < MIN_JUNCTIONS:
        return Subject(pair, message=f"Its reference has fewer than {MIN_JUNCTIONS} junctions.")
    trials = []
    for name, repeat, random in _plan(pair.case, seed, repeats):
        left = prediction.voxels - EDITS[name](prediction.voxels, reference.shape, random)
        after = asdict(scorer.evaluate(replace(prediction, voxels=left)).metrics)
        changes = {key: None if None in (after[key], value) else after[key] - value for key, value in before.items()}
        trials.append(Trial(name, repeat, len(prediction.voxels) - len(left), changes))
    return Subject(pair, trials=trials)


def _plan(case: str, seed: int, repeats: int) -> Iterator[tuple[str, int, np.random.Generator]]:
    """The places depend on the case's name alone, so all its predictions are edited alike, in any cohort."""
    for number, name in enumerate(EDITS):
        for repeat in range(1 if name == "prune" else repeats):  # pruning has nothing random in it
            yield name, repeat, np.random.default_rng([seed, zlib.crc32(case.encode(errors="replace")), number, repeat])

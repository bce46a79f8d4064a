"""What a cohort's further scores cost beside the paper's alone, and compare's memory at ten times the cases.

It uses the ImageCAS test pairs, or a phantom if they are absent. Times are CPU seconds.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.cohort.scorer import Scorer
from CoronaryTopologyLib.cohort.scoring import Scoring
from CoronaryTopologyLib.outputs import FileSet
from Testing.benchmarks.cohort import phantom_pair, real_pair
from Testing.cohorts import COMMAND
from Testing.shared_data import DATA

METHODS = ("rough", "cut-lad", "eroded")
CASES = 1000
REPEATS = 3
LEFT_OUT = {
    "CoronaryTopologyLib.metrics.scores.betti1": 0,
    "CoronaryTopologyLib.metrics.distance.BorderDistances.share_within": 0.0,
    "CoronaryTopologyLib.evaluation.comparison.centreline_overlap": {},
}


def seconds_a_prediction(reference, predictions, folder, everything):
    """With reading both masks, and tracing the reference once."""
    with ExitStack() as stack:
        for name, value in {} if everything else LEFT_OUT.items():
            stack.enter_context(mock.patch(name, return_value=value))
        start = time.process_time()
        scorer, files = Scorer(reference, None, Scoring()), FileSet(folder / "result.json")
        for path in predictions:
            if everything:
                scorer.score_into(files, scorer.read(path))
            else:
                scorer.write(evaluate(scorer.read(path), scorer.reference), files)
        return (time.process_time() - start) / len(predictions)


def cost(reference, predictions, folder):
    """The best of a few turns each: without the further scores, and with."""
    turns = [
        [seconds_a_prediction(reference, predictions, folder, each) for each in (False, True)] for _ in range(REPEATS)
    ]
    return tuple(map(min, zip(*turns, strict=True)))


def peak_mb(folder, cases, reference, predictions, kept=None):
    """Every case is the same, so all resume from copies of `kept` but the last, when memory is fullest."""
    for name, target in {"references": reference, **{method: predictions[method] for method in METHODS}}.items():
        (folder / name).mkdir(parents=True)
        for case in range(cases):
            (folder / name / f"{case}.nii.gz").symlink_to(target)
            if case < cases - 1 and name in METHODS:
                shutil.copytree(kept / "out/results" / name / "0", folder / "out/results" / name / str(case))
    command = [*COMMAND[:-1], "compare", *(f"{method}={folder / method}" for method in METHODS)]
    command += ["--references", folder / "references", "--out", folder / "out"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The compare command exited with {os.waitstatus_to_exitcode(status)}.")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), usage.ru_utime + usage.ru_stime


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        reference, predictions = real_pair() if DATA.is_dir() else phantom_pair(folder)
        peak_mb(folder / "one", 1, reference, predictions)
        (few, _), (many, seconds) = (
            peak_mb(folder / str(cases), cases, reference, predictions, folder / "one")
            for cases in (CASES // 10, CASES)
        )
        print(f"{CASES:,} cases take {many / few:.2f} times the memory of a tenth ({many:.0f} MB against {few:.0f}).")
        print(f"Resuming them and writing the tables and pages takes {seconds:.0f} s.")
        for count in (1, len(METHODS)):
            before, after = cost(reference, [predictions[each] for each in METHODS[:count]], folder / "cost")
            print(f"{count} to a reference: {after:.2f} s a prediction, {after / before:.2f} times that without them.")


if __name__ == "__main__":
    main()

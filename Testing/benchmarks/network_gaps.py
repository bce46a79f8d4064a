"""Repair on the phantom network's own predictions: python -m Testing.benchmarks.network_gaps"""

import numpy as np

from CoronaryTopologyLib import evaluate, repair
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.phantom.vessels import Stenosis
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT
from CoronaryTopologyLib.segmentation.inference import segment
from Testing.benchmarks.tables import markdown

SEEDS = range(5001, 5007)


def phantom_of(seed):
    random = np.random.default_rng(seed)
    lesions = [
        Stenosis(artery, random.uniform(0.5, 0.75), random.uniform(0.1, 0.5)) for artery in ("LAD", "LCx", "RCA")
    ]
    return make_phantom(seed, stenoses=lesions)


def before_and_after(seed):
    """(2, 2): the count of breaks against the truth, and Dice."""
    phantom = phantom_of(seed)
    prediction, truth = TracedMask(segment(phantom.cta, PHANTOM_CHECKPOINT)), TracedMask(phantom.mask)
    results = [evaluate(mask, truth) for mask in (prediction, repair(prediction, phantom.cta).mask)]
    return np.array([(len(result.breaks), result.metrics.dice) for result in results])


def tables():
    (breaks, dice), (breaks_after, dice_after) = np.transpose([before_and_after(seed) for seed in SEEDS], (1, 2, 0))
    yield markdown(
        (f"{len(SEEDS)} phantoms", "Breaks", "Mean Dice", "Lowest change of Dice"),
        ("before", f"{breaks.sum():.0f}", f"{dice.mean():.4f}", ""),
        ("after", f"{breaks_after.sum():.0f}", f"{dice_after.mean():.4f}", f"{(dice_after - dice).min():+.4f}"),
    )


if __name__ == "__main__":
    print(*tables(), sep="\n\n")

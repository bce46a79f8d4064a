"""The least share of cases in which each check must hold, in the order of the manual's table."""

import math
import statistics
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from scipy.stats import spearmanr


class Floor(NamedTuple):
    real: float
    phantoms: float
    ceiling: float = 1.0


def both(share):
    return Floor(share, share)


FLOORS = {
    "an ostium within 7 mm": both(1),
    "no doubt about ostia or fusion": both(0.95),
    "ostia and arteries right": both(0.97),
    "90% of voxels in their branch": both(0.9),
    "dominance right": both(0.95),
    "itself as reference changes nothing": both(1),
    "a whole healthy heart: negative": both(0.95),
    "a patient's mask as given: negative": both(0.8),
    "healthy: no lesion": both(0.95),
    "resampled or eroded: no fusion": both(0.95),
    "halved in-plane: no flip": both(1),
    "a proximal lesion of 30%: negative": Floor(0.87, 0.9),
    "30% at an ostium: negative": both(0.9),
    "a proximal lesion of 75% or more: not negative": both(0.99),
    "80% at an ostium: not negative": Floor(0.91, 0.97),
    "80 to 100% beside a fork: not negative": both(0.99),
    "80% behind a fused vein: not negative": both(79 / 88),
    "exact FFR under 0.70: positive": both(0.85),
    "demand held: the interval holds the exact FFR": Floor(0.85, 0.85, 0.97),
    "a throat of three voxels: within 7 points": Floor(0.82, 0.95),
    "50% over 40 mm: a lesion": both(0.9),
    "an aneurysm: no new lesion": both(0.95),
    "a cut: located with a reference": both(0.98),
    "a cut: located with none": Floor(0.97, 0.98),
    "an artery that ends early: not negative": both(0.9),
    "45% thinner all along: not negative, or lower on a thick label": both(0.9),
    "45% thinner all along: a lower FFR": both(0.9),
    "a narrowed stretch: FFR is no higher beyond it": both(0.95),
    "a hidden lesion of 60% or more is listed": both(0.95),
    "a true FFR under 0.75 is not negative": both(0.99),
    "an invented lesion is seen through": both(0.9),
    "an artery that is cut short runs on": both(0.9),
    "a right mask: healthy is negative": Floor(0.6, 0.9),
    "a right mask: under 0.70 is positive": both(0.85),
    "the CT's FFR is within 0.05": Floor(0.82, 0.9),
    "a planted 65% stenosis is listed": both(0.9),
    "a pinch is seen through": both(0.9),
    "two points trace 95% of an artery": both(0.95),
    "a trace never leaves its artery": both(0.95),
    "a healthy artery is traced with no guess": both(0.75),
    "a traced occlusion is marked as a guess": both(1),
    "the vessel is found again beyond an occlusion": both(0.75),
    "a mask that stops at an occlusion: not negative": both(0.85),
    "refining keeps a right mask's decision": both(0.95),
    "refining makes no new break": both(1),
    "a stump's ostium is at the aorta": both(0.95),
    "an open gap reads open": both(0.9),
}


class Figure(NamedTuple):
    """One that is no share of cases. It is computed from the columns of its outcomes' `figure`."""

    compute: Callable
    least: float = -math.inf
    most: float = math.inf

    @property
    def words(self):
        return f"at most {self.most:g}" if self.most < math.inf else f"{self.least:g}"


DIAMETER = "the diameter's error, RMS in mm"
RANKING = "`ct_agreement` against Dice, Spearman"
FALSE_ALARMS = "false hidden stenoses a metre"
REFINED_DICE = "median Dice after refining a mask that is a voxel off"
FIGURES = {
    REFINED_DICE: Figure(statistics.median, least=0.9),
    DIAMETER: Figure(lambda squares, counts: math.sqrt(sum(squares) / sum(counts)), most=0.2),
    RANKING: Figure(lambda scores, dices: spearmanr(scores, dices).statistic, least=0.8),
    FALSE_ALARMS: Figure(lambda counts, metres: sum(counts) / sum(metres), most=2),
}


def tally(outcomes):
    """For each check, how many cases it held in and how many there were."""
    cases = [each for each in outcomes if each.figure is None]
    held, counts = Counter(each.what for each in cases if each.holds), Counter(each.what for each in cases)
    return {what: (held[what], count) for what, count in counts.items()}


def figures(outcomes):
    parts = {what: [each.figure for each in outcomes if each.what == what] for what in FIGURES}
    return {what: FIGURES[what].compute(*zip(*rows, strict=True)) for what, rows in parts.items() if rows}


def shortfalls(outcomes, is_real):
    short = [what for what, (held, count) in tally(outcomes).items() if falls_short(what, held, count, is_real)]
    short += [
        what for what, value in figures(outcomes).items() if not FIGURES[what].least <= value <= FIGURES[what].most
    ]
    return [f"{what}, on {'real data' if is_real else 'phantoms'}" for what in short]


def falls_short(what, held, count, is_real):
    """Among the few real trees, one miss is always allowed."""
    floor = FLOORS[what]
    least = floor.real if is_real else floor.phantoms
    return (held < least * count - 1e-9 and count - held > is_real) or held > floor.ceiling * count


def shortfalls_of_repair(counts):
    """Of `benchmarks.gaps`."""

    def share(method, *key):
        return counts[method, *key, True] / (counts[method, *key, True] + counts[method, *key, False])

    def false_share(method):
        return counts[method, "false"] / (counts[method, "false"] + counts[method, "true"])

    holds = {
        "with a CTA, 95% of the gaps with a lumen are joined": share("repair, CTA", "lumen") >= 0.95,
        "with a CTA, at most 1% of the occlusions are joined": share("repair, CTA", "occlusion") <= 0.01,
        "with a CTA, at most 2% of the joins are false": false_share("repair, CTA") <= 0.02,
        "with none, half of the gaps with a lumen are joined": share("repair, no CTA", "lumen") >= 0.5,
        "with none, at most a tenth of the joins are false": false_share("repair, no CTA") <= 0.1,
    }
    return [what for what, held in holds.items() if not held]

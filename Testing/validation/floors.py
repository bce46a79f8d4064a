"""The least share of cases in which each check must hold, in the order of the manual's table."""

from typing import NamedTuple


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
}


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

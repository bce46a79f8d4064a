"""Tables like cases.csv, drawn at random with known effects."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import special, stats

LOSSES = ("baseline", "cldice", "skeleton-recall", "soft-bcs")


def simulated_rows(seed, patients=250, backbones=3, losses=LOSSES, seeds=3, odds_ratio=1.0, extra_pieces=0):
    """One SD of BCS multiplies the odds of a wrong decision by `odds_ratio`; no other metric affects them.

    A patient's rows are alike in every metric, in how they respond to a loss, and in their decisions. The decisions
    are tied by a Gaussian copula, which leaves the odds ratio exact over the population, as a GEE estimates it.
    `skeleton-recall` leaves `extra_pieces` more pieces; the losses are otherwise the same on average.
    """
    random = np.random.default_rng(seed)
    keys = list(product(range(patients), range(backbones), range(len(losses)), range(seeds)))
    patient, backbone, loss, run_seed = np.transpose(keys)

    def alike():
        shared = random.normal(size=patients)[patient] + random.normal(size=(patients, len(losses)))[patient, loss]
        return (shared + random.normal(size=len(keys))) / np.sqrt(3)

    quality = alike()
    bcs = 0.6 * quality + 0.8 * alike()
    wrong = stats.norm.cdf(alike()) < special.expit(-1.3 + np.log(odds_ratio) * bcs)
    names = np.array(losses)[loss]
    return pd.DataFrame(
        {
            "case": [f"{each:03d}" for each in patient],
            "backbone": [f"net{each}" for each in backbone],
            "loss": names,
            "seed": run_seed.astype(str),
            "bcs": 0.6 + 0.08 * bcs,
            "dice": 0.78 + 0.04 * quality,
            "cldice": 0.8 + 0.03 * (0.7 * quality + 0.7 * alike()),
            "hd95_mm": np.exp(1.5 + 0.4 * alike()),
            "betti0": np.rint(6 + 1.2 * alike()).clip(1) + extra_pieces * (names == "skeleton-recall"),
            "ber": 0.4 + 0.05 * alike(),
            "bcr": 0.6 + 0.05 * alike(),
            "perfused_fraction": 0.7 + 0.05 * alike(),
            "ffr_reference": random.uniform(0.6, 0.9, patients)[patient],
            "agreement": 1.0 - wrong,
        }
    )

"""Does the perfused fraction predict the wrong side of 0.80 better than BCS?"""

import numpy as np
import pandas as pd

from .adjusted import check_outcomes, fit_gee
from .answer import Answer, LeftOut, Listing, Record, interval_text
from .cases import Cases
from .independence import varying
from .inference import interval, patient_draws

RIVALS = ("perfused_fraction", "bcs")


def perfusion(cases: Cases) -> Answer:
    rows = cases.having("case", "agreement", *RIVALS)
    check_outcomes(rows)
    agrees = rows["agreement"].to_numpy()
    levels = [np.unique(rows[rival], return_inverse=True)[1] for rival in RIVALS]
    patient, names = pd.factorize(rows["case"], sort=True)
    areas = [_auc(level, agrees, np.ones(len(rows))) for level in levels]
    resampled = np.array(
        [[_auc(level, agrees, draws[patient]) for level in levels] for draws in patient_draws(len(names))]
    )
    values: dict[str, Record] = {
        rival: {"auc": areas[at], **interval(resampled[:, at], len(names))} for at, rival in enumerate(RIVALS)
    }
    difference = {"auc": areas[0] - areas[1], **interval(resampled[:, 0] - resampled[:, 1], len(names))}
    better = RIVALS[0] if difference["ci_low"] > 0 else RIVALS[1] if difference["ci_high"] < 0 else None
    records = [{"metric": name, **each} for name, each in (values | {"Difference": difference}).items()]
    tables = [Listing("perfusion", "Area under the ROC curve for the wrong side of 0.80", records)]
    terms, notes = varying(rows, RIVALS)
    try:
        together = fit_gee(rows, terms)[0] if terms else {}
    except LeftOut as reason:
        together = {}
        notes.append(f"The model with both is left out. {reason}")
    records = [{"metric": term, **effect} for term, effect in together.items()]
    tables.append(Listing("perfusion_gee", "Odds of the wrong side of 0.80 per SD, with both in one model", records))
    verdict = {
        "perfused_fraction": "The perfused fraction predicts the wrong side of 0.80 better than BCS",
        "bcs": "BCS predicts the wrong side of 0.80 better than the perfused fraction",
        None: "Neither is clearly better",
    }[better]
    return Answer(
        used=rows,
        headline=f"{verdict}: AUC {areas[0]:.2f} for the perfused fraction and {areas[1]:.2f} for BCS, "
        f"a difference of {interval_text(difference, 'auc', '+.2f')}.",
        values={**values, "difference": difference, "better": better, "together": together},
        tables=tables,
        notes=notes,
    )


def _auc(level: np.ndarray, agrees: np.ndarray, weight: np.ndarray) -> float:
    """The chance that a row that disagrees scores below one that agrees; a tie is half. `level` is the dense rank."""
    right, wrong = np.bincount(level, weight * agrees), np.bincount(level, weight * (1 - agrees))
    pairs = right.sum() * wrong.sum()
    return float(right @ (wrong.cumsum() - wrong / 2) / pairs) if pairs else np.nan

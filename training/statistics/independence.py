"""Is BCS new information?"""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm

from .answer import LABELS, Answer, LeftOut, Listing
from .cases import Cases
from .figures import dice_against_bcs

OTHERS = ("dice", "cldice", "hd95_mm", "betti0")
GOOD_DICE = 0.80
POOR_BCS = 0.50
ROWS_PER_TERM = 3


def independence(cases: Cases) -> Answer:
    rows = cases.having("bcs", *OTHERS, min_patients=1)
    others, notes = varying(rows, OTHERS)
    if rows["bcs"].nunique() < 2:
        raise LeftOut("BCS is the same in every row.")
    if not others:
        raise LeftOut("Each of the other metrics is the same in every row.")
    if len(rows) < (needed := ROWS_PER_TERM * (len(others) + 1)):
        raise LeftOut(f"It needs at least {needed} rows, and has {len(rows)}.")
    ranks = rows[["bcs", *others]].rank()
    unexplained = _unexplained(ranks["bcs"], ranks[others])
    correlations = {
        other: {"spearman": ranks["bcs"].corr(ranks[other]), "partial": _partial(ranks, other)} for other in others
    }
    records = [{"metric": other, **each} for other, each in correlations.items()]
    return Answer(
        used=rows,
        headline=f"The other metrics leave {unexplained:.1%} of the variance in the rank of BCS unexplained.",
        values={
            "unexplained": unexplained,
            "unexplained_by_unranked": _unexplained(ranks["bcs"], rows[others]),
            **correlations,
        },
        tables=[Listing("independence", "Rank correlation with BCS, alone and with the other metrics held", records)],
        notes=notes,
    )


def hidden_breaks(cases: Cases) -> Answer:
    rows = cases.having("dice", "bcs", min_patients=1)
    hidden = rows[(rows["dice"] >= GOOD_DICE) & (rows["bcs"] < POOR_BCS)].sort_values("bcs", kind="stable")
    records = hidden.filter(["case", "method", "backbone", "loss", "seed", "dice", "bcs", "betti0"]).to_dict("records")
    rule = f"Dice of at least {GOOD_DICE:.2f} and BCS under {POOR_BCS:.2f}"
    return Answer(
        used=rows,
        headline=f"{len(hidden):,} of {len(rows):,} rows have {rule}.",
        values={"count": len(hidden), "cases": records},
        tables=[Listing("hidden_breaks", f"Rows with {rule}", records, folded=True)],
        figures={"dice_against_bcs": partial(dice_against_bcs, rows, GOOD_DICE, POOR_BCS)},
    )


def varying(rows: pd.DataFrame, columns: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The columns that a model can use, and a note for each other one. Adjusting for a constant changes nothing."""
    kept = [column for column in columns if rows[column].nunique() > 1]
    return kept, [
        f"{LABELS[each]} is the same in every row, so it is not a term." for each in columns if each not in kept
    ]


def _residuals(target: pd.Series, terms: pd.DataFrame) -> np.ndarray:
    return np.asarray(sm.OLS(target.to_numpy(), np.column_stack([np.ones(len(terms)), terms])).fit().resid)


def _unexplained(target: pd.Series, terms: pd.DataFrame) -> float:
    return float(_residuals(target, terms).var() / target.var(ddof=0))


def _partial(ranks: pd.DataFrame, other: str) -> float | None:
    held = ranks.drop(columns=["bcs", other])
    left = np.array([_residuals(ranks[column], held) for column in ("bcs", other)])
    return float(np.corrcoef(left)[0, 1]) if left.std(axis=1).min() > 1e-6 else None

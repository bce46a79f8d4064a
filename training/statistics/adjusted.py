"""Does BCS predict the wrong side of 0.80 once the other metrics are known?"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm

from .answer import LABELS, Answer, LeftOut, Listing, Record, interval_text
from .cases import MIN_PATIENTS, Cases, enough
from .figures import forest
from .independence import varying
from .quartiles import check_both_decisions

TERMS = ("bcs", "dice", "cldice", "hd95_mm", "betti0", "ber")
EVENTS_PER_TERM = 10
HIGH_VIF = 10
MIN_PATIENTS_PER_OUTCOME = 3
SEPARATED_LOG_ODDS = 15


def adjusted(cases: Cases) -> Answer:
    rows = cases.having("case", "agreement", *TERMS)
    terms, notes = varying(rows, TERMS)
    if "bcs" not in terms:
        raise LeftOut("BCS is the same in every row.")
    effects, correlation = fit_gee(rows, terms)
    errors = int((rows["agreement"] == 0).sum())
    if (rarer := min(errors, len(rows) - errors)) < EVENTS_PER_TERM * len(terms):
        notes.append(f"Only {rarer} rows have the rarer outcome, for {len(terms)} terms: the estimates are unstable.")
    if inflated := [LABELS[term] for term in terms if effects[term]["vif"] > HIGH_VIF]:
        notes.append(f"Variance inflation is above {HIGH_VIF} for {', '.join(inflated)}: their effects overlap.")
    records = [{"metric": term, **effect} for term, effect in effects.items()]
    return Answer(
        used=rows,
        headline=f"One SD more BCS multiplies the odds of the wrong side of 0.80 by "
        f"{interval_text(effects['bcs'], 'odds_ratio')}, p = {effects['bcs']['p']:.2g}.",
        values={"wrong_decisions": errors, "working_correlation": correlation, **effects},
        tables=[Listing("gee", "Adjusted odds of the wrong side of 0.80, per SD", records)],
        figures={"odds_ratios": partial(forest, effects)},
        notes=notes,
    )


def fit_gee(rows: pd.DataFrame, terms: list[str]) -> tuple[dict[str, Record], str]:
    """Each term's effect per SD on the wrong side of 0.80, clustered by patient; and the working correlation used."""
    check_outcomes(rows)
    enough(rows, max(MIN_PATIENTS, len(terms) + 2))
    spread = rows[terms].std()
    design = sm.add_constant((rows[terms] - rows[terms].mean()) / spread)
    if np.linalg.matrix_rank(design, tol=1e-6) <= len(terms):
        raise LeftOut("The model cannot be fitted: one metric follows exactly from the others.")
    inflation = dict(zip(terms, np.diag(np.linalg.inv(rows[terms].corr())), strict=True))
    structures = {"exchangeable": sm.cov_struct.Exchangeable} if rows["case"].duplicated().any() else {}
    for name, structure in (structures | {"independence": sm.cov_struct.Independence}).items():
        model = sm.GEE(
            1 - rows["agreement"], design, rows["case"], family=sm.families.Binomial(), cov_struct=structure()
        )
        if (fit := _converged(model)) is not None:
            return {
                term: fit.loc[term].to_dict() | {"sd": spread[term], "vif": inflation[term]} for term in terms
            }, name
    raise LeftOut(
        "The model does not converge, as happens when the metrics fully separate the right side from the wrong."
    )


def check_outcomes(rows: pd.DataFrame) -> None:
    check_both_decisions(rows)
    if (fewest := rows.groupby("agreement")["case"].nunique().min()) < MIN_PATIENTS_PER_OUTCOME:
        raise LeftOut(
            f"It needs the right and the wrong side of 0.80 in at least {MIN_PATIENTS_PER_OUTCOME} patients each, "
            f"and one of them occurs in only {fewest}."
        )


def _converged(model: sm.GEE) -> pd.DataFrame | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the fit is judged by what it gives
        try:
            # The plain sandwich is too narrow when patients are few.
            fit = model.fit(cov_type="bias_reduced")
        except (ValueError, np.linalg.LinAlgError):
            return None
        if fit is None or not fit.converged or not np.abs(fit.params).max() < SEPARATED_LOG_ODDS:
            return None
        bounds = np.exp(fit.conf_int())
        table = pd.DataFrame(
            {"odds_ratio": np.exp(fit.params), "ci_low": bounds[0], "ci_high": bounds[1], "p": fit.pvalues}
        )
    return table if np.isfinite(table).all(axis=None) else None

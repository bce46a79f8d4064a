"""Does BCS track the side of 0.80?"""

from functools import partial

import numpy as np
import pandas as pd

from .answer import Answer, LeftOut, Listing, Record, interval_text, size_of
from .cases import Cases, enough
from .figures import agreement_by_quartile
from .inference import interval, resampled_sums

SEVERE_FFR = 0.75
BORDERLINE_FFR = 0.85
QUARTILES = (1, 2, 3, 4)


def quartiles(cases: Cases) -> Answer:
    rows = cases.having("case", "bcs", "agreement")
    strata: dict[str, Record] = {}
    for name in ("overall", "severe", "borderline"):
        try:
            strata[name] = _by_quartile(_stratum(rows, name))
        except LeftOut as reason:
            strata[name] = {"left_out": str(reason)}
    done = {name: each for name, each in strata.items() if "left_out" not in each}
    if not done:
        raise LeftOut(strata["overall"]["left_out"])
    notes = [f"The {name} group is left out. {strata[name]['left_out']}" for name in strata if name not in done]
    notes += [
        f"The {name} group has no odds ratio: its top or bottom quartile always agrees, or never does."
        for name, each in done.items()
        if each["odds_ratio"] is None
    ]
    shares = [{"group": name, **quartile} for name, each in done.items() for quartile in each["quartiles"]]
    ratios = [{"group": name, **{key: each[key] for key in each if key != "quartiles"}} for name, each in done.items()]
    return Answer(
        used=rows,
        headline=" ".join(_sentence(name, each) for name, each in done.items()),
        values=strata,
        tables=[
            Listing("quartile_odds", "Odds of the same side of 0.80, top BCS quartile over bottom", ratios),
            Listing("quartiles", "Same side of 0.80, by BCS quartile", shares, folded=True),
        ],
        figures={"agreement_by_quartile": partial(agreement_by_quartile, done)},
        notes=notes,
    )


def _stratum(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    if name == "overall":
        return rows
    if "ffr_reference" not in rows:
        raise LeftOut("The table has no values for ffr_reference.")
    ffr = rows["ffr_reference"]
    return enough(rows[ffr < SEVERE_FFR if name == "severe" else ffr.between(SEVERE_FFR, BORDERLINE_FFR)])


def _by_quartile(rows: pd.DataFrame) -> Record:
    check_both_decisions(rows)
    # By mid-rank, so that equal scores share a quartile whatever the order of the rows.
    quartile = ((rows["bcs"].rank() - 0.5) * 4 // len(rows)).astype(int) + 1
    if quartile.nunique() < len(QUARTILES):
        raise LeftOut("The quartiles are tied: so many rows have the same BCS that one of the four is empty.")
    agrees = rows["agreement"] == 1
    top, bottom = quartile == QUARTILES[-1], quartile == QUARTILES[0]
    cells = pd.DataFrame({"a": top & agrees, "b": top & ~agrees, "c": bottom & agrees, "d": bottom & ~agrees})
    ratio: Record = dict.fromkeys(("odds_ratio", "ci_low", "ci_high"))
    if cells.any().all():
        resampled = _odds_ratio(resampled_sums(cells, rows["case"]))
        ratio = {
            "odds_ratio": float(_odds_ratio(cells.sum().to_numpy(float))),
            **interval(resampled, rows["case"].nunique()),
        }
    shares = [
        {"quartile": number, "bcs_from": each["bcs"].min(), "bcs_to": each["bcs"].max()}
        | {"rows": len(each), "agreement": each["agreement"].mean()}
        for number, each in rows.groupby(quartile)
    ]
    return size_of(rows) | ratio | {"quartiles": shares}


def check_both_decisions(rows: pd.DataFrame) -> None:
    if rows["agreement"].nunique() < 2:
        raise LeftOut("There is no disagreement: every row agrees." if rows["agreement"].all() else "No row agrees.")


def _odds_ratio(cells: np.ndarray) -> np.ndarray:
    """Of the four counts on the last axis. A resample with an empty cell gets half a row in each."""
    a, b, c, d = (cells + 0.5 * (cells == 0).any(axis=-1, keepdims=True)).T
    return a * d / (b * c)


def _sentence(name: str, stratum: Record) -> str:
    bottom, top = stratum["quartiles"][0]["agreement"], stratum["quartiles"][-1]["agreement"]
    odds = "" if stratum["odds_ratio"] is None else f", odds ratio {interval_text(stratum, 'odds_ratio')}"
    return f"{name.capitalize()}: the share on the same side of 0.80 goes from {bottom:.1%} to {top:.1%}{odds}."

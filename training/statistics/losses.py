"""Do losses differ, or whatever else is compared, and do they find the same branches?"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from CoronaryTopologyLib.cohort.paired_tests import ALPHA, DECIMALS, holm, mcnemar_p, wilcoxon_p
from CoronaryTopologyLib.cohort.pairing import PRODUCER_COLUMNS

from .answer import Answer, LeftOut, Listing, Record, interval_text
from .cases import KEY_METRICS, MIN_PATIENTS, Cases
from .figures import paired_differences
from .inference import d_z, interval, resampled_means

BCR_MARGIN = 0.02


def losses(cases: Cases) -> Answer:
    rows = paired_rows(cases, cases.having("case", cases.by))
    by_row: list[Record] = []
    by_patient: list[Record] = []
    for metric in (each for each in KEY_METRICS if each in rows):
        pairs = list(_differences(rows, cases.by, metric))
        by_row += _with_holm([_row_test(names, metric, each) for names, each in pairs])
        by_patient += _with_holm([_patient_test(names, metric, each) for names, each in pairs])
    if not by_row:
        raise LeftOut(f"No metric has values for two {cases.plural} on {MIN_PATIENTS} of the same patients.")
    found = [sum(each["significant"] for each in tests) for tests in (by_row, by_patient)]
    return Answer(
        used=rows,
        headline=f"Of {len(by_row)} comparisons, {found[0]} are significant after Holm's correction, "
        f"and {found[1]} with each patient's rows averaged first.",
        values={"by": cases.by, "by_row": by_row, "by_patient": by_patient},
        tables=[
            Listing("losses", "Paired differences, row by row as in the paper", by_row, folded=True),
            Listing("losses_by_patient", "Paired differences, with a patient's rows averaged", by_patient, folded=True),
        ],
        figures={"paired_differences": partial(paired_differences, cases.by, by_row, by_patient)},
        notes=["Rows of one patient are not independent, so trust the tests by patient where the two differ."],
    )


def same_branches(cases: Cases) -> Answer:
    rows = paired_rows(cases, cases.having("case", cases.by, "bcr"))
    records = []
    for names, differences in _differences(rows, cases.by, "bcr"):
        record = names | _estimate(differences)
        records.append(record | {"equivalent": record["ci_low"] > -BCR_MARGIN and record["ci_high"] < BCR_MARGIN})
    if not records:
        raise LeftOut(f"BCR has no values for two {cases.plural} on {MIN_PATIENTS} of the same patients.")
    widest = max(records, key=lambda each: max(-each["ci_low"], each["ci_high"]))
    return Answer(
        used=rows,
        headline=f"For {sum(each['equivalent'] for each in records)} of {len(records)} pairs of {cases.plural}, the "
        f"BCR difference stays within ±{BCR_MARGIN}. It reaches farthest for {widest[cases.by]} against "
        f"{widest['against']}: {interval_text(widest, 'difference', '+.4f')}.",
        values={"margin": BCR_MARGIN, "pairs": records},
        tables=[Listing("same_branches", f"BCR difference against a margin of ±{BCR_MARGIN}", records)],
    )


def compared_names(rows: pd.DataFrame, by: str) -> list[str]:
    """The baseline comes first, so that differences are taken from it."""
    names = sorted(set(rows[by]) - {""}, key=lambda name: (name.lower() != "baseline", name))
    if len(names) < 2:
        raise LeftOut(f"The table has only one {by}. To compare by another column, name it with --by.")
    return names


def paired_rows(cases: Cases, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a partner which differs in the compared column alone."""
    by, key = cases.by, _pair_key(rows, cases.by)
    rows = rows[rows[by].isin(compared_names(rows, by))]
    if (repeated := rows[rows.duplicated([*key, by])]).size:
        first = repeated.iloc[0]
        raise LeftOut(
            f"Rows cannot be paired: case {first['case']} has more than one for the {by} {first[by]}. "
            f"Tell them apart in the columns {', '.join(each for each in PRODUCER_COLUMNS if each != by)}."
        )
    paired = rows[rows.duplicated(key, keep=False)]
    if paired.empty:
        raise LeftOut(f"No two {cases.plural} share their {', '.join(key)}, so nothing can be paired.")
    return paired


def _pair_key(rows: pd.DataFrame, by: str) -> list[str]:
    """A method is free to have a backbone and a loss of its own; any other comparison holds those fixed."""
    others = [column for column in PRODUCER_COLUMNS if column in rows and column != by]
    if by == "method":
        others = [column for column in others if rows.groupby(by)[column].nunique().max() > 1]
    elif "method" in others and not rows.duplicated(["case", by, *others[1:]]).any():
        others.remove("method")  # it only names what the other columns say
    return ["case", *others]


def _differences(rows: pd.DataFrame, by: str, metric: str) -> Iterator[tuple[Record, pd.Series]]:
    """For each two names, the later one's metric minus the earlier one's, indexed by case."""
    wide = rows.pivot(index=_pair_key(rows, by), columns=by, values=metric)
    wide.index = wide.index.get_level_values("case")
    for against, name in combinations(compared_names(rows, by), 2):
        differences = pd.Series(wide[name].to_numpy() - wide[against].to_numpy(), wide.index).dropna()
        if differences.index.nunique() >= MIN_PATIENTS:
            yield {by: name, "against": against}, differences


def _estimate(differences: pd.Series) -> Record:
    frame = differences.rename("difference").reset_index()
    resampled = resampled_means(frame[["difference"]], frame["case"])
    size = {"pairs": len(frame), "patients": frame["case"].nunique()}
    return size | {"difference": differences.mean(), **interval(resampled, size["patients"])}


def _row_test(names: Record, metric: str, differences: pd.Series) -> Record:
    test, p_of = ("McNemar", mcnemar_p) if metric == "agreement" else ("Wilcoxon", wilcoxon_p)
    values = differences.to_numpy()
    return {
        "metric": metric,
        **names,
        **_estimate(differences),
        "d_z": d_z(values),
        "test": test,
        "p": p_of(_moved(values)),
    }


def _patient_test(names: Record, metric: str, differences: pd.Series) -> Record:
    means = differences.groupby("case").mean().to_numpy()
    estimate = {"patients": len(means), "difference": means.mean(), "d_z": d_z(means)}
    return {"metric": metric, **names, **estimate, "test": "Wilcoxon", "p": wilcoxon_p(_moved(means))}


def _moved(differences: np.ndarray) -> np.ndarray:
    """Without the zeros, so that a few differences among many get the exact test."""
    return differences[differences.round(DECIMALS) != 0]


def _with_holm(tests: list[Record]) -> list[Record]:
    """The family is one metric's pairs."""
    adjusted = holm([test["p"] for test in tests]) if tests else []
    return [test | {"p_holm": p, "significant": p <= ALPHA} for test, p in zip(tests, adjusted, strict=True)]

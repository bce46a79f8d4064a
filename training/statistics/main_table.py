"""Each method, backbone and loss: the mean and SD over seeds."""

import pandas as pd

from .answer import LABELS, Answer, LeftOut, Listing, Record
from .cases import KEY_METRICS, Cases, run_columns


def main_table(cases: Cases) -> Answer:
    rows = cases.rows
    metrics = [key for key in LABELS if key in rows]
    if not metrics:
        raise LeftOut(f"{cases.name} has no values for any metric.")
    runs = run_columns(rows, *dict.fromkeys([*cases.grouping, "seed"]))
    complete: list[Record] = []
    brief: list[Record] = []
    for values, group in rows.groupby([runs[column] for column in cases.grouping]):
        by_seed = group[metrics].groupby(runs["seed"]).mean()
        names = dict(zip(cases.grouping, values, strict=True))
        complete += [
            names
            | {"metric": key, "mean": by_seed[key].mean(), "sd": by_seed[key].std(), "seeds": by_seed[key].count()}
            | {"rows": group[key].count(), "undefined": len(group) - group[key].count()}
            for key in metrics
        ]
        named = {column: name for column, name in names.items() if column in rows or "method" not in rows}
        brief.append(
            named | {"rows": len(group)} | {key: _text(by_seed[key], key) for key in KEY_METRICS if key in rows}
        )
    undefined = [
        f"{LABELS[key]} in {rows[key].isna().sum():,}" for key in KEY_METRICS if key in rows and rows[key].hasnans
    ]
    notes = [f"Undefined, and so not in its mean: {', '.join(undefined)} of the rows."] if undefined else []
    if len({each["rows"] for each in brief}) > 1:
        notes.append("The groups have different numbers of rows, so their means are not over the same cases.")
    if "ber" in rows:
        notes.append("With two trees, a perfect prediction has a BER of about 0.5.")
    return Answer(
        used=rows,
        headline="Each cell is the mean of the seeds' means over cases, ± their SD if there is more than one seed.",
        values={"groups": complete},
        tables=[
            Listing("main", "The main metrics", brief),
            Listing("main_all_metrics", "Every metric", complete, folded=True),
        ],
        notes=notes,
    )


def _text(seed_means: pd.Series, key: str) -> str | None:
    digits = 2 if key in ("betti0", "hd95_mm") else 3
    spread = f" ± {seed_means.std():.{digits}f}" if seed_means.count() > 1 else ""
    return f"{seed_means.mean():.{digits}f}{spread}" if seed_means.count() else None

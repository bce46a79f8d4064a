"""How each metric changes from one cohort to another."""

import pandas as pd

from .answer import LABELS, Answer, LeftOut, Listing, Record, interval_text, size_of
from .cases import KEY_METRICS, MIN_PATIENTS, Cases, run_columns
from .inference import interval, resampled_means


def two_cohorts(cases: Cases, other: Cases | None) -> Answer:
    if other is None:
        raise LeftOut("It needs a second table. Give one with --compare.")
    first, second = cases.having("case"), other.having("case")
    notes = [f"{other.name}: {note}" for note in other.notes]
    groups = [_groups(rows, cases.grouping) for rows in (first, second)]
    shared = sorted(groups[0].keys() & groups[1].keys())
    if not shared:
        notes.append("The tables share no model, so a change may come from the models, not the cohort.")
    elif len(shared) < max(map(len, groups)):
        first, second = (pd.concat([each[names] for names in shared]) for each in groups)
        notes.append("Only the models that both tables have are compared.")
    overall = _changes(first, second)
    if not overall:
        raise LeftOut(f"No metric has values from {MIN_PATIENTS} patients in both tables.")
    by_group = [
        dict(zip(cases.grouping, names, strict=True)) | change
        for names in shared
        for change in _changes(groups[0][names], groups[1][names])
    ]
    changes = {each["metric"]: each for each in overall}
    said = [key for key in ("dice", "bcs") if key in changes] or [overall[0]["metric"]]
    size = size_of(second)
    return Answer(
        used=first,
        headline=f"From {cases.name} to {other.name} ({size['rows']:,} rows of {size['patients']:,} patients), "
        + " and ".join(f"{LABELS[key]} changes by {interval_text(changes[key], 'change', '+.3f')}" for key in said)
        + ".",
        values={"other": {"table": other.name, **size}, "overall": overall, "by_group": by_group},
        tables=[
            Listing("two_cohorts", "The second cohort's mean minus the first's", overall),
            Listing(
                "two_cohorts_by_group",
                "The main metrics for each model",
                [each for each in by_group if each["metric"] in KEY_METRICS and len(shared) > 1],
                folded=True,
            ),
        ],
        notes=notes,
    )


def _groups(rows: pd.DataFrame, columns: list[str]) -> dict[tuple[str, ...], pd.DataFrame]:
    runs = run_columns(rows, *columns)
    return dict(iter(rows.groupby([runs[column] for column in columns])))


def _changes(first: pd.DataFrame, second: pd.DataFrame) -> list[Record]:
    """The cohorts are taken to hold different patients, and are resampled apart."""
    metrics = [
        key
        for key in LABELS
        if all(
            key in rows and rows.loc[rows[key].notna(), "case"].nunique() >= MIN_PATIENTS for rows in (first, second)
        )
    ]
    if not metrics:
        return []
    before, after = (resampled_means(rows[metrics], rows["case"], seed) for seed, rows in enumerate((first, second)))
    patients = min(first["case"].nunique(), second["case"].nunique())
    return [
        {"metric": key, "first": first[key].mean(), "second": second[key].mean()}
        | {"change": second[key].mean() - first[key].mean(), **interval(after[:, at] - before[:, at], patients)}
        for at, key in enumerate(metrics)
    ]

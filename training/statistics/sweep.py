"""Does the order of the losses by BCS depend on δ and l?"""

from itertools import combinations

from CoronaryTopologyLib.cohort.paired_tests import DECIMALS

from .answer import Answer, LeftOut, Listing
from .cases import SWEEP_COLUMN, Cases
from .losses import compared_names


def sweep(cases: Cases) -> Answer:
    settings = {column: match.groups() for column in cases.rows if (match := SWEEP_COLUMN.fullmatch(column))}
    if len(settings) < 2:
        raise LeftOut("The table has no BCS for other δ and l. Run coronary-topology cohort again with --sweep.")
    rows = cases.having(cases.by, *settings, min_patients=1)
    means = rows.groupby(cases.by)[list(settings)].mean().loc[compared_names(rows, cases.by)].round(DECIMALS)
    records = []
    for column, (delta, length) in settings.items():
        ranked = (" = ".join(tied.index) for _, tied in means[column].groupby(-means[column]))
        records.append({"delta": int(delta), "stub_length": int(length), "order": " > ".join(ranked)})
    swapped = [
        f"{first} and {second}"
        for first, second in combinations(means.index, 2)
        if (lead := means.loc[first] - means.loc[second]).min() < 0 < lead.max()
    ]
    bcs = [means[column].to_dict() for column in settings]
    return Answer(
        used=rows,
        headline=f"Over {len(records)} pairs of δ and l, "
        + (
            f"these {cases.plural} change places: {'; '.join(swapped)}."
            if swapped
            else f"no two {cases.plural} change places."
        ),
        values={"unchanged": not swapped, "settings": [a | {"bcs": b} for a, b in zip(records, bcs, strict=True)]},
        tables=[
            Listing(
                "sweep",
                f"Mean BCS of each {cases.by}",
                [a | {f"BCS, {loss}": mean for loss, mean in b.items()} for a, b in zip(records, bcs, strict=True)],
            )
        ],
    )

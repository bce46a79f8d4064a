"""Does the order of the losses by BCS depend on δ and l?"""

from itertools import combinations

from .answer import Answer, LeftOut, Listing
from .cases import SWEEP_COLUMN, Cases
from .inference import DECIMALS
from .losses import loss_names


def sweep(cases: Cases) -> Answer:
    settings = {column: match.groups() for column in cases.rows if (match := SWEEP_COLUMN.fullmatch(column))}
    if len(settings) < 2:
        raise LeftOut("The table has no BCS for other δ and l. Run coronary-topology cohort again with --sweep.")
    rows = cases.having("loss", *settings, min_patients=1)
    means = rows.groupby("loss")[list(settings)].mean().loc[loss_names(rows)].round(DECIMALS)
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
        + (f"these losses change places: {'; '.join(swapped)}." if swapped else "no two losses change places."),
        values={"unchanged": not swapped, "settings": [a | {"bcs": b} for a, b in zip(records, bcs, strict=True)]},
        tables=[
            Listing(
                "sweep",
                "Mean BCS of each loss",
                [a | {f"BCS, {loss}": mean for loss, mean in b.items()} for a, b in zip(records, bcs, strict=True)],
            )
        ],
    )

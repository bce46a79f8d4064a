"""The scores of a tree's parts, by their columns in a cohort's table."""

import math

from ..names import BRANCHES
from ..settings import ARTERIES
from .table import AMOUNT, MetricInfo

DIAMETERS_MM = {
    "recall_under_2mm": (0, 2),
    "recall_2_to_3mm": (2, 3),
    "recall_3_to_4mm": (3, 4),
    "recall_from_4mm": (4, math.inf),
}
PART_NAMES = {"artery": ARTERIES, "branch": BRANCHES}


def dice_column(kind: str, name: str) -> str:
    return "dice_" + _key(kind, name)


def breaks_column(kind: str, name: str) -> str:
    return "breaks_" + _key(kind, name)


def _key(kind: str, name: str) -> str:
    return ("branch_" if kind == "branch" else "") + name.lower().replace("-", "_")


def _described() -> dict[str, MetricInfo]:
    table = {}
    for kind, names in PART_NAMES.items():
        for name in names:
            short, whole = (f"{name} branch", f"the branch {name} alone")
            if kind == "artery":
                short, whole = name, f"the {name} with its side branches"
            table[dice_column(kind, name)] = MetricInfo(f"Dice, {short}", "", "higher", f"Dice of {whole}.")
            table[breaks_column(kind, name)] = MetricInfo(
                f"Breaks, {short}", "", "lower", f"Breaks in {whole}.", AMOUNT
            )
    for column, (low, high) in DIAMETERS_MM.items():
        width = f"from {low} mm" if high == math.inf else f"{low}–{high} mm" if low else f"under {high} mm"
        meaning = f"Share of reference voxels that are predicted, where the diameter is {width}."
        table[column] = MetricInfo(f"Recall, {width}", "", "higher", meaning)
    return table


PART_METRICS = _described()

"""The names of the coronary branches."""

from typing import Literal, get_args

Branch = Literal[
    "LM", "LAD", "LCx", "D1", "D2", "OM1", "OM2", "ramus", "RCA", "R-PDA", "R-PLA", "L-PDA", "L-PLA", "other"
]
Side = Literal["left", "right"]
Dominance = Literal["right", "left", "shared"]

SIDES: tuple[Side, ...] = get_args(Side)
BRANCHES: tuple[Branch, ...] = get_args(Branch)
"""ImageCAS-X's classes: class n is BRANCHES[n - 1]."""
BRANCHES_OF = {
    "LM": ("LM",),
    "LAD": ("LAD", "D1", "D2"),
    "LCx": ("LCx", "OM1", "OM2", "L-PDA", "L-PLA"),
    "RCA": ("RCA", "R-PDA", "R-PLA"),
}
"""The classes that lie in each artery's territory. A ramus, and `other`, may lie in any."""

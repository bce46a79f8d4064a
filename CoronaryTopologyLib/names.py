"""The names of the coronary branches."""

from typing import Literal, get_args

Branch = Literal[
    "LM", "LAD", "LCx", "D1", "D2", "OM1", "OM2", "ramus", "RCA", "R-PDA", "R-PLA", "L-PDA", "L-PLA", "other"
]
Dominance = Literal["right", "left", "shared"]

BRANCHES: tuple[Branch, ...] = get_args(Branch)
"""ImageCAS-X's classes: class n is BRANCHES[n - 1]."""

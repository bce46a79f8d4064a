"""The ways in which one varied phantom differs in kind from another."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import InputError
from ..names import Dominance

Aorta = Literal["none", "flared", "scraps", "root"]


@dataclass(frozen=True, kw_only=True)
class Variant:
    """The defaults are the textbook heart."""

    dominance: Dominance = "right"
    many_branches: bool = False
    """Septal, conus, nodal and further ventricular branches, and forks of the larger side branches."""
    ramus: bool = False
    no_left_main: bool = False
    """The LAD and the LCx rise side by side, and may or may not touch."""
    rca_from_left_sinus: bool = False
    early_branches: bool = False
    """A branch leaves the RCA, and one the LAD or the LCx, within its first centimetre."""
    meeting_tips: bool = False
    """The left and the right tree end face to face, a few mm apart."""
    aorta: Aorta = "none"
    """What the mask holds of it: nothing, funnels at the ostia, a lump at each, or the whole root."""

    def __post_init__(self) -> None:
        if self.ramus and self.no_left_main:
            raise InputError("A ramus rises from the left main, so a variant with no left main cannot have one.")

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Variant":
        """The rare kinds are far commoner here than in patients, so that a few hundred hearts try each well."""
        dominances: tuple[Dominance, ...] = ("right", "right", "left", "shared")
        aortas: tuple[Aorta, ...] = ("none",) * 5 + ("flared", "flared", "scraps", "scraps", "root")
        left_main = rng.random()
        return cls(
            dominance=dominances[rng.integers(len(dominances))],
            many_branches=rng.random() < 0.5,
            ramus=left_main < 0.25,
            no_left_main=left_main > 0.88,
            rca_from_left_sinus=rng.random() < 0.12,
            early_branches=rng.random() < 0.25,
            meeting_tips=rng.random() < 0.2,
            aorta=aortas[rng.integers(len(aortas))],
        )

    @property
    def features(self) -> list[str]:
        """In words, for a table of results by variant."""
        flags = [name.replace("_", " ") for name, value in vars(self).items() if value is True]
        return [f"{self.dominance} dominance", f"aorta: {self.aorta}", *flags]

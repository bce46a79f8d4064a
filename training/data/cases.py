"""Which cases there are, and what each is for."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

Role = Literal["train", "val", "test"]
ROLES: tuple[Role, ...] = ("train", "val", "test")
ROLE_OF_WORD: dict[str, Role] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class LabelledScan:
    name: str
    image: Path
    label: Path
    role: Role | None = None
    """None until the data set, or else `with_roles`, decides."""


@dataclass(frozen=True)
class ScanListing:
    """What a data set holds. Problems are collected, so that the user sees them all at once."""

    name: str
    cases: tuple[LabelledScan, ...]
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def with_roles(cases: tuple[LabelledScan, ...], val_fraction: float, test_fraction: float) -> tuple[LabelledScan, ...]:
    """Draw test and validation cases from those with no role, unless the data set names its own.

    The draw depends on the names alone, so every seed, backbone and stage has the same split.
    """
    free = sorted(
        (case.name for case in cases if case.role is None), key=lambda name: hashlib.sha256(name.encode()).digest()
    )
    given = {case.role for case in cases}
    roles: dict[str, Role] = {}
    draws: tuple[tuple[Role, float], ...] = (("test", test_fraction), ("val", val_fraction))
    for role, fraction in draws:
        if fraction and role not in given:
            count = max(1, round(fraction * len(free)))
            roles |= dict.fromkeys(free[:count], role)
            free = free[count:]
    return tuple(replace(case, role=case.role or roles.get(case.name, "train")) for case in cases)

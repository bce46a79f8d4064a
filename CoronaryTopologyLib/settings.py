"""Every setting of an evaluation, with its default."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

from .errors import InputError

Position = tuple[float, float, float]
Artery = Literal["LM", "LAD", "LCx", "RCA"]
FlowModel = Literal["calibrated", "physiological"]
Solver = Literal["kirchhoff", "svzerod"]
Alignment = Literal["world", "index"]

ARTERIES: tuple[Artery, ...] = get_args(Artery)
POSITIVE_FFR = 0.80
GREY_ZONE_FFR = 0.76
DEFAULT_DEMAND_ML_S = 12.0
SMALLEST_READ_MM = {"calibrated": 1.0, "physiological": 1.5}
"""FFR is read only where the healthy vessel is this wide, so that a twig of a voxel or two cannot set the minimum."""

RANGES: dict[str, tuple[float, float]] = {
    "delta": (0, 20),
    "stub_length": (1, 100),
    "min_stub_voxels": (1, 100),
    "bridge_mm": (0.0, 10.0),
    "demand_ml_s": (0.1, 100.0),
    "murray_exponent": (2.33, 3.0),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a case is evaluated. Positions are RAS mm."""

    flow_model: FlowModel | None = None
    """By default `calibrated` with a reference and `physiological` without."""
    solver: Solver = "kirchhoff"
    align: Alignment = "world"
    """`index` lays the two stored arrays over each other and ignores the prediction's header."""
    delta: int = 3
    """BCS's δ: how many times the predicted skeleton is dilated."""
    stub_length: int = 8
    """BCS's l: how far a stub reaches from its junction, in voxels."""
    min_stub_voxels: int = 3
    """A junction counts if two of its stubs have this many voxels."""
    bridge_mm: float = 1.5
    """Gaps under this width are closed before flow is computed."""
    demand_ml_s: float | None = None
    """Hyperaemic flow of the `physiological` model. By default from the myocardium's mass, or else 12."""
    murray_exponent: float = 3.0
    left_ostium_ras_mm: Position | None = None
    right_ostium_ras_mm: Position | None = None
    artery_names: tuple[tuple[Artery, Position], ...] = ()
    """Each pair renames the branch nearest its position, and all that lies downstream of it."""

    def __post_init__(self) -> None:
        _check_choice("flow_model", self.flow_model or "calibrated", get_args(FlowModel))
        _check_choice("solver", self.solver, get_args(Solver))
        _check_choice("align", self.align, get_args(Alignment))
        # Plain numbers and tuples, so that settings made from numpy values can be compared and stored.
        store = partial(object.__setattr__, self)
        for name in RANGES:
            if (value := getattr(self, name)) is not None:
                store(name, _number(name, value))
        for name in ("left_ostium_ras_mm", "right_ostium_ras_mm"):
            if (position := getattr(self, name)) is not None:
                store(name, _position(position))
        for artery, _ in self.artery_names:
            _check_choice("artery_names", artery, ARTERIES)
        store("artery_names", tuple((artery, _position(position)) for artery, position in self.artery_names))


def _number(name: str, value: float) -> float:
    low, high = RANGES[name]
    kind = type(low)
    if not low <= value <= high or kind(value) != value:
        wanted = "a whole number " if kind is int else ""
        raise InputError(f"The setting {name} is {value}; it must be {wanted}between {low:g} and {high:g}.")
    return kind(value)


def _position(numbers: Position) -> Position:
    if len(numbers) != 3 or not all(map(math.isfinite, numbers)):
        raise InputError(f"{numbers} is not a position. Give three numbers: R, A and S in mm.")
    right, anterior, superior = map(float, numbers)
    return right, anterior, superior


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"The setting {name} has {value!r}; choose from {', '.join(choices)}.")

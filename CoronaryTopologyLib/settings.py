"""Every setting of an evaluation, declared once. Every front is made from `SETTINGS`."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from .errors import InputError
from .names import BRANCHES, Branch

Position = tuple[float, float, float]
Artery = Literal["LM", "LAD", "LCx", "RCA"]
FlowModel = Literal["calibrated", "physiological"]
Solver = Literal["kirchhoff", "svzerod"]
Alignment = Literal["world", "index"]
Form = Literal["choice", "number", "position", "positions", "named positions", "stretches", "dismissals"]
Dismissible = Literal["break", "lesion", "mismatch", "unseen", "fusion", "false-join", "junction"]

ARTERIES: tuple[Artery, ...] = get_args(Artery)
POSITIVE_FFR = 0.80
GREY_ZONE_FFR = 0.76
WHOLE_HEART_ML_S = 12.0
SMALLEST_READ_MM = {"calibrated": 1.0, "physiological": 1.5}
"""FFR is read only where the healthy vessel is this wide, so that a twig of a voxel or two cannot set the minimum."""

FLOW, ANATOMY, CONNECTEDNESS, INPUTS = "Flow", "Correcting the anatomy", "Scores", "Reading the masks"
SETTLED = "What the reader has settled"
STRETCH_LENGTH_MM, STRETCH_DIAMETER_MM = (1.0, 100.0), (0.2, 8.0)


@dataclass(frozen=True)
class Stretch:
    """A length of vessel, measured upstream from its distal end, since that way a tree has no forks."""

    end_ras_mm: Position
    length_mm: float
    diameter_mm: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "end_ras_mm", _position(self.end_ras_mm))
        for name, (low, high) in (("length_mm", STRETCH_LENGTH_MM), ("diameter_mm", STRETCH_DIAMETER_MM)):
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"A stretch's {name} is {value}; it must be between {low:g} and {high:g}.")
            object.__setattr__(self, name, float(value))


@dataclass(frozen=True)
class Dismissal:
    """The reader's word that the finding of this kind, at this place, is not real."""

    kind: Dismissible
    position_ras_mm: Position
    reason: str

    def __post_init__(self) -> None:
        if self.kind not in get_args(Dismissible):
            raise InputError(f"{self.kind!r} is no kind of finding; choose from {', '.join(get_args(Dismissible))}.")
        object.__setattr__(self, "position_ras_mm", _position(self.position_ras_mm))
        object.__setattr__(self, "reason", " ".join(self.reason.split()))
        if not self.reason:
            raise InputError("Give a reason for dismissing a finding. It goes into every report.")


@dataclass(frozen=True)
class Setting:
    """What a front needs to offer one field of `Settings`, and what its value must be."""

    label: str
    help: str
    group: str
    form: Form
    choices: tuple[str, ...] = ()
    """Of a choice, or the names that named positions may have."""
    limits: tuple[float, float] = (-math.inf, math.inf)
    """Of a number. Two ints ask for a whole one."""
    flag: str | None = None
    """On the command line, where it is not the field's name."""
    shapes_anatomy: bool = False
    """A traced mask's anatomy depends on it."""

    @property
    def of_one_case(self) -> bool:
        """Places in one heart mean nothing to a cohort."""
        return self.form not in ("choice", "number")

    def checked(self, name: str, value: Any) -> Any:
        """As plain numbers and tuples, so that settings made from numpy values can be compared and stored."""
        match self.form:
            case "choice":
                return self._choice(name, value)
            case "number":
                return self._number(name, value)
            case "position":
                return _position(value)
            case "positions":
                return tuple(map(_position, value))
            case "named positions":
                return tuple((self._choice(name, each), _position(position)) for each, position in value)
            case "stretches" | "dismissals":  # JSON holds each as a dict
                record = Stretch if self.form == "stretches" else Dismissal
                return tuple(each if isinstance(each, record) else record(**each) for each in value)

    def _choice(self, name: str, value: str) -> str:
        if value not in self.choices:
            raise InputError(f"The setting {name} has {value!r}; choose from {', '.join(self.choices)}.")
        return value

    def _number(self, name: str, value: float) -> float:
        low, high = self.limits
        kind = type(low)
        if not low <= value <= high or kind(value) != value:
            wanted = "a whole number " if kind is int else ""
            raise InputError(f"The setting {name} is {value}; it must be {wanted}between {low:g} and {high:g}.")
        return kind(value)


def _setting(default: Any, label: str, help: str, group: str, form: Form, **more: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(label, help, group, form, **more)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a case is evaluated. Positions are RAS mm."""

    flow_model: FlowModel | None = _setting(
        None,
        "Flow model",
        "By default physiological, but calibrated in a cohort's columns. That is the paper's, and only compares masks.",
        FLOW,
        "choice",
        choices=get_args(FlowModel),
    )
    solver: Solver = _setting(
        "kirchhoff",
        "Solver",
        "svzerod is SimVascular's solver; its model is saved too.",
        FLOW,
        "choice",
        choices=get_args(Solver),
    )
    align: Alignment = _setting(
        "world",
        "Align by",
        "index matches voxel to voxel and ignores the prediction's header.",
        INPUTS,
        "choice",
        choices=get_args(Alignment),
    )
    delta: int = _setting(
        3,
        "BCS δ (voxels)",
        "δ: how many times the predicted skeleton is dilated.",
        CONNECTEDNESS,
        "number",
        limits=(0, 20),
    )
    stub_length: int = _setting(
        8,
        "BCS l (voxels)",
        "l: how far a stub reaches from its junction, in voxels.",
        CONNECTEDNESS,
        "number",
        limits=(1, 100),
    )
    min_stub_voxels: int = _setting(
        3,
        "Least stub (voxels)",
        "A junction counts if two stubs have this many voxels.",
        CONNECTEDNESS,
        "number",
        limits=(1, 100),
    )
    surface_tolerance_mm: float = _setting(
        1.0,
        "Surface Dice within (mm)",
        "Surface Dice counts a border voxel this near to the other mask's border.",
        CONNECTEDNESS,
        "number",
        limits=(0.0, 20.0),
    )
    bridge_mm: float = _setting(
        1.5,
        "Bridge gaps under (mm)",
        "Gaps under this width are closed before flow is computed.",
        FLOW,
        "number",
        limits=(0.0, 10.0),
        shapes_anatomy=True,
    )
    demand_ml_s: float | None = _setting(
        None,
        "Demand (mL/s)",
        "Hyperaemic flow of the healthy trees. By default from the myocardium's mass, or else from their size.",
        FLOW,
        "number",
        limits=(0.1, 100.0),
    )
    murray_exponent: float = _setting(
        3.0, "Murray exponent", "Healthy flow follows calibre to this power.", FLOW, "number", limits=(2.33, 3.0)
    )
    left_ostium_ras_mm: Position | None = _setting(
        None,
        "Left ostium",
        "Where the left tree starts, in mm.",
        ANATOMY,
        "position",
        flag="--left-ostium",
        shapes_anatomy=True,
    )
    right_ostium_ras_mm: Position | None = _setting(
        None,
        "Right ostium",
        "Where the right tree starts, in mm.",
        ANATOMY,
        "position",
        flag="--right-ostium",
        shapes_anatomy=True,
    )
    artery_names: tuple[tuple[Artery, Position], ...] = _setting(
        (),
        "Artery",
        "Call the branch at this point, and all below it, LAD, LCx or RCA; repeat for more.",
        ANATOMY,
        "named positions",
        choices=ARTERIES,
        flag="--artery",
        shapes_anatomy=True,
    )
    branch_names: tuple[tuple[Branch, Position], ...] = _setting(
        (),
        "Branch",
        "Give the branch at this point one of ImageCAS-X's classes, such as D1 or R-PDA; repeat for more.",
        ANATOMY,
        "named positions",
        choices=BRANCHES,
        flag="--branch",
        shapes_anatomy=True,
    )
    guessed_ras_mm: tuple[Position, ...] = _setting(
        (),
        "Guessed width",
        "A place where the mask's width is a guess, so that its artery is not called negative; repeat for more.",
        ANATOMY,
        "positions",
        flag="--guessed",
    )
    stents_ras_mm: tuple[Position, ...] = _setting(
        (),
        "Stent",
        "Also give FFR with the lesion at this point opened to its healthy width; repeat for more.",
        FLOW,
        "positions",
        flag="--stent",
    )
    sized_stents: tuple[Stretch, ...] = _setting(
        (),
        "Sized stent",
        "Also give FFR with a stent of this distal end, length and diameter, in mm; repeat for more.",
        FLOW,
        "stretches",
        flag="--sized-stent",
    )
    lesions: tuple[Stretch, ...] = _setting(
        (),
        "Lesion",
        "A lesion as you measure it: its distal end, length and least diameter, in mm; repeat for more.",
        SETTLED,
        "stretches",
        flag="--lesion",
    )
    dismissals: tuple[Dismissal, ...] = _setting(
        (),
        "Dismissal",
        f"Dismiss the finding at this point, with a reason. KIND is one of {', '.join(get_args(Dismissible))}.",
        SETTLED,
        "dismissals",
        flag="--dismiss",
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is not None or each.default is not None:
                object.__setattr__(self, each.name, SETTINGS[each.name].checked(each.name, value))


SETTINGS: dict[str, Setting] = {each.name: each.metadata["setting"] for each in fields(Settings)}


def _position(numbers: Position) -> Position:
    if len(numbers) != 3 or not all(map(math.isfinite, numbers)):
        raise InputError(f"{numbers} is not a position. Give three numbers: R, A and S in mm.")
    right, anterior, superior = map(float, numbers)
    return right, anterior, superior

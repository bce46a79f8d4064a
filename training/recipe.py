"""The settings of one training run, and the paper's values for them. Imports no torch."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.segmentation.checkpoint import Preprocessing
from CoronaryTopologyLib.segmentation.table import BACKBONES, Backbone, BackboneFacts
from CoronaryTopologyLib.settings import Alignment

from .losses.table import LOSSES, Loss, LossFacts

Precision = Literal["auto", "32-true", "bf16-mixed", "16-mixed"]
BestBy = Literal["dice", "bcs", "breaks"]
TRAINING_MODULES = (
    "torch",
    "monai",
    "einops",
    "safetensors",
    "lightning",
    "tensorboard",
    "huggingface_hub",
    "openpyxl",
)

_RANGES = {
    "seed": (0, 2**32 - 1),
    "fold": (1, 4),
    "val_fraction": (0.01, 0.9),
    "test_fraction": (0, 0.9),
    "spacing_mm": (0.2, 5),
    "patch_size": (16, 512),
    "overlap": (0, 0.9),
    "learning_rate": (1e-12, math.inf),
    **dict.fromkeys(("epochs", "patience", "batch_size", "patches_per_case", "devices"), (1, math.inf)),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Make one with `Recipe.of`, which fills in the defaults that depend on the backbone and the loss."""

    data: str
    backbone: Backbone
    loss: Loss
    seed: int = 0
    init: Path | None = None
    weights: str | None = None
    from_scratch: bool = False

    split: Path | None = None
    fold: int = 1
    val_fraction: float = 0.15
    test_fraction: float = 0.0
    align: Alignment = "world"
    spacing_mm: float = Preprocessing.spacing_mm

    epochs: int
    patience: int = 30
    best_by: BestBy = "dice"
    learning_rate: float
    weight_decay: float = 1e-5
    patch_size: int = 96
    batch_size: int = 2
    patches_per_case: int = 2
    overlap: float = 0.75
    dice_weight: float
    ce_weight: float
    vesselness_weight: float
    topology_weight: float

    precision: Precision = "auto"
    devices: int = 1
    workers: int | None = None
    cache: Path

    @classmethod
    def of(cls, **given: Any) -> "Recipe":
        """None stands for the default."""
        given = {name: _checked(name, value) for name, value in given.items() if value is not None}
        return cls(**_defaults(BACKBONES[given["backbone"]], LOSSES[given["loss"]]) | given)

    def __post_init__(self) -> None:
        facts = BACKBONES[self.backbone]
        multiple, least = facts.window_multiple, facts.least_window
        if self.patch_size % multiple or self.patch_size < least:
            raise InputError(
                f"patch_size is {self.patch_size}; {self.backbone} needs a multiple of {multiple}, at least {least}."
            )
        if (self.init is not None) + (self.weights is not None) + self.from_scratch > 1:
            raise InputError("--init, --weights and --from-scratch each say where to start. Give only one.")
        if self.weights and not facts.published:
            raise InputError(f"{self.backbone} has no published weights. To start from a checkpoint, use --init.")
        if not self.is_fine_tune and self.topology_weight:
            raise InputError("The baseline has no topology term to weigh. Choose another --loss.")
        if not any((self.dice_weight, self.ce_weight, self.topology_weight)):
            raise InputError("Dice, cross-entropy and topology all have a weight of 0, so nothing would be learnt.")

    @property
    def is_fine_tune(self) -> bool:
        return LOSSES[self.loss].term is not None

    @property
    def published_weights(self) -> str | None:
        """The source of those that it starts from."""
        published = BACKBONES[self.backbone].published
        return None if self.init or self.from_scratch or not published else self.weights or published.source

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(spacing_mm=self.spacing_mm)

    @property
    def window_size(self) -> int:
        """Of inference."""
        return max(self.patch_size, BACKBONES[self.backbone].preferred_window)


def _defaults(backbone: BackboneFacts, loss: LossFacts) -> dict[str, Any]:
    of_loss = {field.name: getattr(loss, field.name) for field in fields(Recipe) if hasattr(loss, field.name)}
    return {**of_loss, "learning_rate": backbone.learning_rates[loss.term is not None], **backbone.recipe}


def _checked(name: str, value: Any) -> Any:
    """A settings file can hold any name and any type."""
    declared: dict[str, Any] = {field.name: field.type for field in fields(Recipe)}
    if name not in declared:
        raise InputError(f"There is no setting called {name}. The settings are: {', '.join(declared)}.")
    options = get_args(declared[name])
    if get_origin(declared[name]) is Literal:
        if value not in options:
            raise InputError(f"{name} is {value!r}; choose from {', '.join(options)}.")
        return value
    kind = options[0] if options else declared[name]
    accepted, wording = {
        Path: ((str, type(Path())), "a path in quotes"),
        str: ((str,), "text in quotes"),
        bool: ((bool,), "true or false"),
        int: ((int,), "a whole number"),
        float: ((int, float), "a number"),
    }[kind]
    if type(value) not in accepted:
        raise InputError(f"{name} is {value!r}; it must be {wording}.")
    low, high = _RANGES.get(name, (0, math.inf))
    if kind in (int, float) and not (low <= value <= high and math.isfinite(value)):
        raise InputError(
            f"{name} is {value}; it must be " + (f"at least {low}." if high == math.inf else f"from {low} to {high}.")
        )
    return Path(value).expanduser().resolve() if kind is Path else kind(value)

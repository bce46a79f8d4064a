"""What a checkpoint says about itself. Only the standard library is needed, so Slicer can list them without torch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import InputError
from ..volumes.provenance import UNFIT_FOR_PATIENTS
from .table import BACKBONES, Backbone

FORMAT = 1
PHANTOM_CHECKPOINT = Path(__file__).with_name("phantom-small.safetensors")

_METADATA_KEY = "coronary_topology"
_MAX_HEADER_BYTES = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """A CTA is resampled to `spacing_mm` with its axes running L, A, S, and `clip_hu` is scaled to [0, 1]."""

    spacing_mm: float = 1.0
    clip_hu: tuple[float, float] = (-200.0, 600.0)

    def __post_init__(self) -> None:
        low, high = self.clip_hu
        if not (0.2 <= self.spacing_mm <= 5 and low < high):
            raise InputError(f"{self} needs a spacing from 0.2 to 5 mm and a rising range of HU.")


@dataclass(frozen=True, kw_only=True)
class CheckpointInfo:
    backbone: Backbone
    loss: str
    seed: int
    trained_on: str
    phantom_only: bool
    """It has seen no patient's coronary labels."""
    started_from: str = "random weights"
    preprocessing: Preprocessing = Preprocessing()
    window_size: int = 96
    """The side of the sliding window, in voxels of the network's grid."""
    overlap: float = 0.75

    def __post_init__(self) -> None:
        if self.backbone not in BACKBONES:
            raise InputError(f"The backbone {self.backbone!r} is unknown; this release has {', '.join(BACKBONES)}.")
        multiple, least = BACKBONES[self.backbone].window_multiple, BACKBONES[self.backbone].least_window
        if self.window_size not in range(least, 513, multiple) or not 0 <= self.overlap <= 0.9:
            raise InputError(
                f"{self.backbone} needs a patch size that is a multiple of {multiple}, from {least} to 512, and an "
                f"overlap from 0 to 0.9; they are {self.window_size} and {self.overlap}."
            )

    @property
    def description(self) -> str:
        origin = UNFIT_FOR_PATIENTS if self.phantom_only else f"trained on {self.trained_on}"
        return f"{self.backbone}, {self.loss}, seed {self.seed}; {origin}"

    def to_metadata(self) -> dict[str, str]:
        return {_METADATA_KEY: json.dumps({"format": FORMAT, **asdict(self), **BACKBONES[self.backbone].recorded})}


def read_checkpoint_info(path: Path) -> CheckpointInfo:
    """Reads the file's header alone. Raises `InputError` unless it is a checkpoint that this release can run."""
    try:
        fields = json.loads(_read_metadata(Path(path))[_METADATA_KEY])
        if (version := fields.pop("format")) > FORMAT:
            raise InputError(f"It has format {version}, and this release reads {FORMAT}. Update CoronaryTopology.")
        for name, known in (each for facts in BACKBONES.values() for each in facts.recorded.items()):
            if fields.pop(name, known) != known:
                raise InputError(f"Its {name} is in an order that this release does not have.")
        steps = fields.pop("preprocessing")
        preprocessing = Preprocessing(spacing_mm=steps["spacing_mm"], clip_hu=tuple(steps["clip_hu"]))
        return CheckpointInfo(preprocessing=preprocessing, **fields)
    except OSError as error:
        raise InputError(f"Cannot read the checkpoint {path}: {error.strerror}. Check the path.") from error
    except InputError as error:
        raise InputError(f"Cannot use the checkpoint {path}. {error}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged or is not a CoronaryTopology checkpoint. Use the best.safetensors that "
            "`python -m training.fit` writes; a backbone's published weights must be fine-tuned with it first. "
            "`segment` also takes an nnU-Net's whole folder, and ImageCAS-X's cas_net.pt."
        ) from error


def _read_metadata(path: Path) -> dict[str, str]:
    """A safetensors file starts with the length of its JSON header."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        return json.loads(file.read(min(length, _MAX_HEADER_BYTES)))["__metadata__"]

"""What the panel has the worker do. Each task imports its own libraries, which Slicer may not have yet."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from CoronaryTopologyLib import Result, Settings
from CoronaryTopologyLib.evaluation.result_json import to_json
from CoronaryTopologyLib.input_names import path_of
from CoronaryTopologyLib.progress import Progress
from CoronaryTopologyLib.segmentation.named import model_path
from CoronaryTopologyLib.volumes.formats import volume_ending
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.mask import Mask

from . import memory
from .packed import Packed
from .snapshot import Snapshot

if TYPE_CHECKING:
    from CoronaryTopologyLib.evaluation.traced import TracedMask

PHANTOM_SEED = 2026  # the shipped checkpoint has not seen it
PHANTOM_CUT_AT = 0.33
PHANTOM_CUT_RADIUS_MM = 2.5
LEFT_OUT = {
    "stents_ras_mm": "A stent is left out, because its lesion is gone or gets no flow.",
    "sized_stents": "A stent is left out, because its vessel is gone or gets no flow.",
    "lesions": "A lesion that the reader measured is left out, because its vessel is gone or gets no flow.",
}
RAN_FAST = "With no GPU in use, the network ran in its fast mode."

Reader = Callable[[], Mask | Image]


class Evaluated(NamedTuple):
    """What the scene keeps of a result."""

    json: str
    territories: Packed | None


def phantom(*, progress: Progress) -> dict[str, Snapshot]:
    """A case by role, whose prediction is the reference with its RCA cut in two."""
    from CoronaryTopologyLib.phantom.heart import make_phantom

    progress(0.2, "Drawing the phantom")
    heart = make_phantom(PHANTOM_SEED)
    rca = next(vessel for vessel in heart.vessels if vessel.name == "RCA")
    offsets_mm = heart.mask.grid.to_ras(heart.mask.voxels.indices) - rca.points_ras_mm[rca.sample_at(PHANTOM_CUT_AT)]
    cut = replace(heart.mask, voxels=heart.mask.voxels[np.linalg.norm(offsets_mm, axis=1) > PHANTOM_CUT_RADIUS_MM])
    cta = Snapshot.of_image(heart.cta, "Phantom CTA")
    return {
        "cta": replace(cta, array=np.rint(cta.array).astype(np.int16)),
        "prediction": Snapshot.of_mask(cut, "Phantom with a cut RCA"),
        "reference": Snapshot.of_mask(heart.mask, "Phantom reference"),
        "myocardium": Snapshot.of_mask(heart.myocardium, "Phantom myocardium"),
    }


def read_files(readers: dict[str, Reader], *, progress: Progress) -> dict[str, Snapshot]:
    snapshots = {}
    for number, (role, read) in enumerate(readers.items()):
        progress(number / len(readers), f"Reading the {role}")
        volume = read()
        path = Path(volume.name)
        name = path.name[: len(path.name) - len(volume_ending(path) or "")]
        if not isinstance(volume, Mask):
            snapshot = Snapshot.of_image(volume, name)
        elif volume.probability:
            snapshot = replace(Snapshot.of_image(volume.probability, name), provenance=volume.provenance)
        else:
            snapshot = Snapshot.of_mask(volume, name)
        snapshots[role] = replace(snapshot, file=path_of(volume.name))
    return snapshots


def segment(cta: Snapshot, model: Path | str, name: str, *, progress: Progress) -> tuple[Snapshot, list[str]]:
    """The mask, and the names of its values 1, 2 and so on. A model that comes by name runs as `run` would run it."""
    image, path = _checked(cta), model if isinstance(model, Path) else model_path(model, progress)
    progress(0, "Loading PyTorch")
    from CoronaryTopologyLib.segmentation.gpus import best_device
    from CoronaryTopologyLib.segmentation.inference import LoadedModel

    fast = isinstance(model, str) and best_device().type == "cpu"
    loaded = LoadedModel(path, fast=fast)
    warning = loaded.long_run_warning(image)
    found = loaded(image, lambda fraction, step: progress(fraction, f"{step}. {warning}" if warning else step))
    mask = replace(found.mask, notes=(*found.mask.notes, *[RAN_FAST] * fast))
    snapshot = Snapshot.of_mask(mask, name, np.searchsorted(found.present, found.labels) + 1)
    return snapshot, [found.names.get(label, f"Label {label}") for label in found.present]


def as_segment(volume: Packed, *, progress: Progress) -> Snapshot:
    return Snapshot.of_mask(volume.unpacked().to_mask(), f"{volume.values.name} edited")


def hold_cta(cta: Snapshot | None, *, progress: Progress) -> None:
    """Checked when a task first needs it, so that the error is that task's."""
    memory.recalled("cta", object(), lambda: cache(lambda: cta and _checked(cta)))


def held_cta() -> Image | None:
    held = memory.latest("cta")
    return held() if held else None


def _checked(cta: Snapshot) -> Image:
    from CoronaryTopologyLib.volumes.cta import checked_cta

    return checked_cta(cta.to_image())


def traced(role: str, packed: Packed) -> "TracedMask":
    from CoronaryTopologyLib.evaluation.traced import TracedMask

    return memory.recalled(role, packed.key, lambda: TracedMask(packed.unpacked().to_mask()))


def result_of(inputs: dict[str, Packed], settings: Settings, progress: Progress) -> Result:
    """A mask is traced again only if it has changed, and is then thinned again only around the edit."""
    from CoronaryTopologyLib.evaluation import case
    from CoronaryTopologyLib.flow.stretches import UnplacedError
    from CoronaryTopologyLib.topology.rethinning import remembering_thinning

    masks = {role: traced(role, packed) for role, packed in inputs.items()}
    try:
        with remembering_thinning(memory.THINNED):
            return case.evaluate(
                masks["prediction"],
                masks.get("reference"),
                myocardium=masks["myocardium"].mask if "myocardium" in masks else None,
                cta=held_cta(),
                settings=settings,
                progress=progress,
            )
    except UnplacedError as error:  # an edit or an undone mend has taken its place away
        others: Any = {error.setting: [each for each in getattr(settings, error.setting) if each != error.entry]}
        result = result_of(inputs, replace(settings, **others), progress)
        return replace(result, warnings=tuple(dict.fromkeys([LEFT_OUT[error.setting], *result.warnings])))


def evaluate(inputs: dict[str, Packed], settings: Settings, *, progress: Progress) -> Evaluated:
    result = result_of(inputs, settings, progress)
    found = result.territory_map
    return Evaluated(to_json(result), found and packed_territories(found.mask, found.labels))


def packed_territories(myocardium: Mask, labels: np.ndarray) -> Packed:
    return Packed.of(Snapshot.of_mask(myocardium, "Myocardial territories", labels))

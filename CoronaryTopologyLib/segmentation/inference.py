"""Running any model on a CTA."""

from collections.abc import Collection
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path

import torch

from ..errors import InputError, require_extra
from ..progress import Progress, silent
from ..volumes.image import Image
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from ..volumes.provenance import Provenance
from .casnet_segmenter import CASNetSegmenter
from .checkpoint import UNFIT_FOR_PATIENTS
from .checkpoint_segmenter import CheckpointSegmenter
from .gpus import best_device, why_gpu_is_idle
from .memory import memory_explained
from .models import ModelInfo, describe_model
from .pace import in_words, passes_reported, seconds_on_cpu
from .segmenter import Segmenter

LONG_S = 300


def segment(cta: Image, checkpoint: Path, *, progress: Progress = silent) -> Mask:
    """The coronary arteries, on the CTA's own grid and with no clean-up. Uses a CUDA GPU if there is one."""
    progress(0, "Loading the network")
    return LoadedModel(checkpoint)(cta, progress).mask


class LoadedModel:
    """A model of any kind, loaded once for many CTAs. Without `mirror`, one that averages mirrored runs makes one.

    `fast` does without them too, and takes that kind of model's other short cuts.
    """

    def __init__(self, path: Path, *, folds: Collection[str] = (), mirror: bool = True, fast: bool = False) -> None:
        self.info = describe_model(path, folds)
        require_extra(self.info.extra, *self.info.modules)
        self.device = best_device()
        with memory_explained(f"loading {path}"):
            self.segmenter = _segmenter(self.info, self.device, mirror and not fast, fast)

    def long_run_warning(self, cta: Image, scans: int = 1) -> str | None:
        """To show before segmenting that many scans like this one. It times the network on a small input."""
        if self.device.type != "cpu":
            return None
        with memory_explained(f"segmenting {cta.name}"):
            seconds = scans * seconds_on_cpu(self.segmenter.network, self.segmenter.workload(cta))
        if reason := why_gpu_is_idle():
            return f"This runs on the CPU, and will take roughly {in_words(seconds)}. {reason}"
        return f"There is no GPU, so this will take roughly {in_words(seconds)}." if seconds > LONG_S else None

    def __call__(self, cta: Image, progress: Progress = silent, *, with_probability: bool = False) -> LabelMap:
        """The probability of vessel, if it is asked for, is the result's `mask.probability`."""
        name, segmenter = self.info.name, self.segmenter
        progress(0, "Resampling the CTA")
        try:
            with (
                memory_explained(f"segmenting {cta.name}"),
                passes_reported(segmenter.network, segmenter.workload(cta).passes, progress),
            ):
                found = segmenter.predict(cta, with_probability)
        except FloatingPointError:
            raise InputError(f"{name} gives values that are not finite on {cta.name}. Use another model.") from None
        notes = [*cta.notes, *found.mask.notes]
        if self.info.phantom_only:
            notes.append(f"The checkpoint {name} was {UNFIT_FOR_PATIENTS}.")
        if not len(found.labels):
            notes.append(f"{name} found no vessel in {cta.name}.")
        progress(1, "Segmented")
        mask = replace(found.mask, name=f"the segmentation of {cta.name}", notes=tuple(notes))
        return replace(found, mask=mask.with_provenance(Provenance(by_phantom_model=self.info.phantom_only)))


def _segmenter(model: ModelInfo, device: torch.device, mirror: bool, fast: bool) -> Segmenter:
    if model.kind == "nnunet":
        with redirect_stdout(StringIO()):  # nnU-Net 2.6 complains of folders that only its training needs
            from .nnunet import NnUNetSegmenter

        return NnUNetSegmenter(model, device, mirror)
    if model.kind == "cas-net":
        return CASNetSegmenter(model, device, mirror, fast)
    return CheckpointSegmenter(model, device, fast)

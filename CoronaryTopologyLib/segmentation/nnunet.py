"""Running an nnU-Net v2 with its own preprocessing and predictor. Only the loading is ours, since theirs unpickles."""

import math
import re
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from io import BytesIO, StringIO
from typing import Any

import numpy as np
import torch
from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
from nnunetv2.inference.sliding_window_prediction import compute_steps_for_sliding_window
from nnunetv2.utilities.get_network_from_plans import get_network_from_plans
from nnunetv2.utilities.plans_handling.plans_handler import PlansManager
from torch import Tensor, nn

from ..errors import InputError
from ..volumes.image import Image
from ..volumes.label_map import LabelMap
from .archives import Entry, parent, read_bytes
from .models import ModelInfo
from .nnunet_plans import READERS_THAT_REORIENT, CheckedPlans, checked_plans
from .resampling import check_size
from .segmenter import Workload
from .weights import check_exact_fit, read_torch_file, tensors_in
from .windows import thin_scan_notes

# Trainers that are known to leave the network as planned.
_KNOWN_TRAINERS = r"nnUNetTrainer(_?(\d+epochs?|NoMirroring|NoDA|DA5|onlyMirror01))*"
FINE_TUNE_RECORD = "fine_tune.json"
"""Marks a fold as ours. The trainer's name does not: other projects have a nnUNetTrainerSkeletonRecall too."""
_TOTALSEGMENTATOR = "coronary_arteries_cm_nativ"  # in its datasets' names


@dataclass(frozen=True)
class TrainedFold:
    checked: CheckedPlans
    tensors: dict[str, Tensor]
    trainer: str
    mirror_axes: tuple[int, ...]
    network: nn.Module
    """As planned, with shapes but no values."""


def read_fold(file: Entry) -> TrainedFold:
    """Refuses a checkpoint that could run code, plans that could, and weights that are not the planned network's."""
    content = read_torch_file(BytesIO(read_bytes(file)), file)
    try:
        configuration, trainer = str(content["init_args"]["configuration"]), str(content["trainer_name"])
        axes = tuple(axis for axis in range(3) if axis in (content.get("inference_allowed_mirroring_axes") or ()))
        tensors = tensors_in(content["network_weights"])
    except (LookupError, TypeError) as error:
        raise InputError(f"{file} is not a checkpoint of nnU-Net v2 ({error!r}).") from error
    folder = parent(parent(file))
    checked = checked_plans(folder, configuration)
    try:
        plans, own = _managers(checked)
        heads = plans.get_label_manager(checked.dataset).num_segmentation_heads
        layers = own.network_arch_class_name, own.network_arch_init_kwargs, own.network_arch_init_kwargs_req_import
        with torch.device("meta"), redirect_stdout(StringIO()):
            network = get_network_from_plans(*layers, 1, heads, allow_init=False, deep_supervision=False)
    except (AssertionError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"nnU-Net cannot build the network that {folder} plans: {error!r}.") from error
    check_exact_fit(network, tensors, f"{file} is a changed network, from {trainer}, and not the one in its plans")
    return TrainedFold(checked, tensors, trainer, axes, network)


class NnUNetSegmenter:
    def __init__(self, model: ModelInfo, device: torch.device, mirror: bool) -> None:
        folds = [read_fold(file) for file in model.weights]
        first = self.first = folds[0]
        if any(fold.checked != first.checked for fold in folds):
            raise InputError(f"The folds in {model.path} are of different configurations. Choose those of one.")
        self.network = first.network.to_empty(device=device).eval()
        self.network.load_state_dict(first.tensors)
        self.is_ours = all((parent(file) / FINE_TUNE_RECORD).exists() for file in model.weights)
        # TotalSegmentator turns each scan to RAS before nnU-Net sees it, and never mirrors.
        self.is_totalsegmentators = _TOTALSEGMENTATOR in f"{first.checked.plans.get('dataset_name')} {model.weights[0]}"
        self.axes = first.mirror_axes if mirror and not self.is_totalsegmentators else ()
        self.reorients = (
            self.is_totalsegmentators or first.checked.plans["image_reader_writer"] in READERS_THAT_REORIENT
        )
        self.plans, self.own = _managers(first.checked)
        with redirect_stdout(StringIO()):
            self.predictor = _Predictor(device=device, allow_tqdm=False)
            trained = [fold.tensors for fold in folds], first.checked.dataset, first.trainer, self.axes or None
            self.predictor.manual_initialization(self.network, self.plans, self.own, *trained)

    def workload(self, cta: Image) -> Workload:
        window = tuple(self.own.patch_size)
        steps = compute_steps_for_sliding_window(np.maximum(self._shape(cta), window), window, 0.5)
        passes = math.prod(map(len, steps)) * 2 ** len(self.axes) * len(self.predictor.list_of_parameters)
        strides = np.prod([np.broadcast_to(stride, 3) for stride in self.own.pool_op_kernel_sizes], axis=0)
        return Workload(passes, window, tuple(np.minimum(window, strides * np.ceil(33 / strides).astype(int)).tolist()))

    def predict(self, cta: Image, with_probability: bool) -> LabelMap:
        # Its readers give the file's own axes in reverse, or else S, A, R.
        values = cta.values[::-1] if self.reorients else cta.stored.array_from_las(cta.values)
        properties = {"spacing": self._spacing_mm(cta).tolist()}
        with redirect_stdout(StringIO()):
            answer = self.predictor.predict_single_npy_array(values.T[None], properties, None, None, with_probability)
        labels, channels = answer if with_probability else (answer, None)

        def restored(array: np.ndarray) -> np.ndarray:
            return cta.stored.array_from_las(array.T[::-1]) if self.reorients else array.T

        found = LabelMap.from_array(restored(labels), cta.stored.affine, name=f"The segmentation of {cta.name}")
        probability = None
        if channels is not None:
            vessel = channels.max(axis=0) if self.predictor.label_manager.has_regions else 1 - channels[0]
            probability = Image(cta.stored, cta.stored.array_to_las(restored(vessel)))
        mask = replace(found.mask, stored=cta.stored, notes=self._notes(cta), probability=probability)
        return LabelMap(mask, found.labels, self.first.checked.label_names)

    def _spacing_mm(self, cta: Image) -> np.ndarray:
        return (cta.grid if self.reorients else cta.stored).spacing_mm[::-1]

    def _shape(self, cta: Image) -> tuple[int, ...]:
        """On the network's grid. nnU-Net also crops a margin of zeros, which a CT does not have."""
        extent_mm = self._spacing_mm(cta) * (cta.grid if self.reorients else cta.stored).shape[::-1]
        shape = np.maximum(1, np.rint(extent_mm[self.plans.transpose_forward] / self.own.spacing))
        check_size(cta, shape)
        return tuple(shape.astype(int).tolist())

    def _notes(self, cta: Image) -> tuple[str, ...]:
        notes = list(thin_scan_notes(cta, self._shape(cta), self.own.patch_size))
        if self.is_totalsegmentators:
            notes.append(
                "This is TotalSegmentator's model, which expects a scan that is cropped to 20 mm round the heart. We "
                "do not crop, so on a wider scan check for vessels outside the heart."
            )
        elif not self.is_ours and not re.fullmatch(_KNOWN_TRAINERS, self.first.trainer):
            notes.append(
                f"The model was trained by {self.first.trainer}, whose code is not run. The result is right only if "
                "that trainer left the network and the intensities as planned."
            )
        if not self.reorients and np.abs(cta.stored.directions).argmax(axis=0).tolist() != [0, 1, 2]:
            notes.append(
                f"{cta.name} is not stored as ordinary axial slices, and this nnU-Net takes a file's axes as they "
                "come. The result is unreliable unless it was trained on scans stored alike."
            )
        return tuple(notes)


class _Predictor(nnUNetPredictor):
    """Puts off a failure, or a cancellation, to the end of the windows: their thread would wait for ever."""

    failure: BaseException | None = None

    def _internal_maybe_mirror_and_predict(self, x: Tensor) -> Tensor:
        if self.failure is None:
            try:
                logits = super()._internal_maybe_mirror_and_predict(x)
                if not logits.isfinite().all():
                    raise FloatingPointError
                return logits
            except BaseException as error:  # noqa: BLE001
                self.failure = error
        return x.new_zeros(1, self.label_manager.num_segmentation_heads, *x.shape[2:])

    def predict_sliding_window_return_logits(self, input_image: Tensor) -> Tensor:
        self.failure = None
        logits = super().predict_sliding_window_return_logits(input_image)
        if self.failure is not None:
            raise self.failure
        return logits


def _managers(checked: CheckedPlans) -> tuple[Any, Any]:
    plans = PlansManager(checked.plans)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Detected old nnU-Net plans")
        own = plans.get_configuration(checked.configuration)
    # For old plans nnU-Net names a module that has since been merged into this one, and would search for it.
    network = own.configuration["architecture"]
    network["network_class_name"] = network["network_class_name"].replace(".residual_unet.", ".unet.")
    return plans, own

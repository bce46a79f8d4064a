"""The .npz of probabilities that nnU-Net saves beside a mask. Its geometry is in a pickle, so the mask gives it."""

import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np

from ..errors import InputError
from .formats import volume_ending
from .label_map import LabelMap
from .mask import Mask
from .stored import StoredVolume

LEAST_AGREEMENT = 0.5  # nnU-Net's postprocessing removes pieces from the mask alone


def mask_beside(path: Path) -> Path:
    for file in sorted(path.parent.iterdir()):
        if (ending := volume_ending(file)) and file.name[: -len(ending)] == path.stem:
            return file
    raise InputError(f"{path} holds no geometry. Keep nnU-Net's mask, such as {path.stem}.nii.gz, beside it.")


def read_probabilities(path: Path, beside: Mask, labels: Collection[int]) -> LabelMap:
    try:
        with np.load(path, allow_pickle=False) as archive:
            array = archive["probabilities" if "probabilities" in archive else "softmax"].T
    except (OSError, EOFError, KeyError, ValueError, TypeError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not nnU-Net's file of probabilities ({error}).") from error
    if array.shape[:3] == beside.stored.shape:
        found = LabelMap.of(StoredVolume.of_array(array, beside.stored.affine, str(path)), labels)
        shared = np.count_nonzero(beside.voxels.contains(found.mask.voxels.keys))
        if shared >= LEAST_AGREEMENT * min(len(beside.voxels), len(found.mask.voxels)):
            return found
    raise InputError(
        f"The probabilities in {path} do not lie on {beside.name}: they are cropped, reoriented or of another case. "
        "Give that mask instead."
    )

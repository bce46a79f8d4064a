"""The hearts that the benchmarks damage: the shared ones in turn with fresh phantoms."""

from functools import cache

import numpy as np

from CoronaryTopologyLib import read_mask
from CoronaryTopologyLib.phantom.heart import make_phantom
from Testing.shared_data import DATA

SHARED = ("imagecasx-814", "imagecasx-905", "vmr-0066-left", "hubmap-female")
SPACINGS_MM = ((0.3, 0.3, 0.4), (0.4, 0.4, 0.4), (0.4, 0.4, 0.625), (0.5, 0.5, 0.5), (0.45, 0.45, 0.75))


def heart(seed):
    if seed % 2:
        return make_phantom(seed, spacing_mm=SPACINGS_MM[np.random.default_rng(seed).integers(len(SPACINGS_MM))]).mask
    return _shared(SHARED[seed // 2 % len(SHARED)])


@cache
def _shared(name):
    return read_mask(DATA / "hearts" / name / "arteries.nii.gz")

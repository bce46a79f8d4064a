"""Masks of noise. Their skeletons are as large as they are, and tracing one would take minutes."""

import numpy as np

from ..errors import InputError
from .shape import Shape

MAX_PIECES = 20_000
MAX_SKELETON_VOXELS = 100_000
MAX_BORDER_VOXELS = 2_000_000
NOISY_PIECES = 200
NOISY_SKELETON_MM = 5_000


def check_complexity(shape: Shape) -> None:
    """The cheapest count comes first, so that the worst masks are refused soonest."""
    _check(shape, len(shape.mask.voxels.border), MAX_BORDER_VOXELS, "surface voxels")
    _check(shape, len(shape.piece_sizes), MAX_PIECES, "separate pieces")
    _check(shape, len(shape.skeleton.voxels), MAX_SKELETON_VOXELS, "skeleton voxels")


def noise_warnings(shape: Shape) -> list[str]:
    pieces, length_mm = len(shape.piece_sizes), len(shape.skeleton.voxels) * np.cbrt(shape.mask.grid.voxel_mm3)
    if pieces <= NOISY_PIECES and length_mm <= NOISY_SKELETON_MM:
        return []
    return [
        f"{shape.mask.name} looks like noise: it has {pieces:,} pieces and some {length_mm:,.0f} mm of skeleton. "
        "Its ostia, names and FFR mean little."
    ]


def _check(shape: Shape, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"{shape.mask.name} has {count:,} {what}, and the limit is {limit:,}. It looks like noise, not like "
            "coronary arteries. Check the file and its threshold."
        )

"""Masks of noise. Their skeletons are as large as they are, and tracing one would take minutes."""

from ..errors import InputError
from ..input_names import located
from ..volumes.limits import check_foreground
from .shape import Shape

MAX_PIECES = 20_000
MAX_SKELETON_VOXELS = 100_000
MAX_BORDER_VOXELS = 1_000_000


def check_complexity(shape: Shape) -> None:
    """The cheapest count comes first, so that the worst masks are refused soonest."""
    check_foreground(len(shape.mask.voxels), located(shape.mask.name))
    _check(shape, len(shape.mask.voxels.border), MAX_BORDER_VOXELS, "surface voxels")
    _check(shape, len(shape.piece_sizes), MAX_PIECES, "separate pieces")
    _check(shape, len(shape.skeleton.voxels), MAX_SKELETON_VOXELS, "skeleton voxels")


def _check(shape: Shape, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"{located(shape.mask.name)} has {count:,} {what}, and the limit is {limit:,}. It looks like "
            "noise, not like coronary arteries. Check the file and its threshold."
        )

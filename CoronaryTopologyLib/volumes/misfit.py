"""A mask that misses its reference, and would fit it if its array were flipped or transposed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from .grid import LPS_TO_RAS, Grid
from .mask import Mask
from .voxels import VoxelSet, keys_of

SAMPLE = 2000
POOR_DICE = 0.3
FAR_BETTER = 0.3  # by chance, two trees share a few percent


def better_fit(mask: Mask, reference: Mask, placed_by: Grid) -> str | None:
    """A sentence that says what would fit far better than `mask`'s array does on the grid `placed_by`."""
    if not len(mask.voxels) or not len(reference.voxels):
        return None
    indices = _sample(mask)
    present = _dice_on(placed_by, indices, len(mask.voxels), reference)
    if present >= POOR_DICE:
        return None
    fits = (
        (_dice_on(grid, moved, len(mask.voxels), reference), how) for grid, moved, how in _arrangements(mask, reference)
    )
    dice, how = max(fits, key=lambda fit: fit[0])
    if dice < present + FAR_BETTER:
        return None
    remedy = "Save it again in the order of its header." if how else "Use --align index."
    return (
        f"{mask.name} fits {reference.name} far better {f'with its array {how}' if how else 'without its header'}: "
        f"Dice would be about {dice:.2f}, not {present:.2f}. {remedy}"
    )


def in_fitting_space(mask: Mask, reference: Mask) -> Mask:
    """A surface that was read as LPS, turned to RAS if the reference shows that it is."""
    if not len(mask.voxels) or not len(reference.voxels):
        return mask
    turned = Grid(mask.stored.shape, LPS_TO_RAS @ mask.stored.affine)
    as_lps, as_ras = (_dice_on(grid, _sample(mask), len(mask.voxels), reference) for grid in (mask.stored, turned))
    if as_ras < as_lps + FAR_BETTER:
        return mask
    voxels = VoxelSet.of(turned.indices_to_las(mask.stored.indices_from_las(mask.voxels.indices)))
    note = f"{mask.name} fits {reference.name} only in RAS coordinates, so it is read in those after all."
    return replace(mask, stored=turned, voxels=voxels, notes=(*mask.notes, note), may_be_ras=False)


def _sample(mask: Mask) -> np.ndarray:
    """Indices into `mask.stored`."""
    return mask.stored.indices_from_las(mask.voxels[:: 1 + len(mask.voxels) // SAMPLE].indices)


def _dice_on(grid: Grid, sample: np.ndarray, count: int, reference: Mask) -> float:
    """Estimated from a `sample` of the `count` voxels that a mask has on `grid`."""
    at = np.rint(reference.grid.to_index(grid.to_ras(sample))).clip(-1, reference.grid.shape)
    volume_mm3, wanted_mm3 = count * grid.voxel_mm3, len(reference.voxels) * reference.grid.voxel_mm3
    shared_mm3 = min(reference.voxels.contains(keys_of(at)).mean() * volume_mm3, wanted_mm3)
    return float(2 * shared_mm3 / (volume_mm3 + wanted_mm3))


def _arrangements(mask: Mask, reference: Mask) -> Iterator[tuple[Grid, np.ndarray, str]]:
    """Each of the 48, on the reference's grid if it has that shape, or else on the mask's own."""
    indices = _sample(mask)
    for order, flips in product(permutations(range(3)), product((False, True), repeat=3)):
        shape = tuple(mask.stored.shape[axis] for axis in order)
        grid = reference.stored if shape == reference.stored.shape else mask.stored
        moved = np.where(flips, np.array(shape) - 1 - indices[:, order], indices[:, order])
        flipped = " and ".join(map(str, np.flatnonzero(flips)))
        steps = [f"transposed to the axes {order}"] * (order != (0, 1, 2)) + [f"flipped along axis {flipped}"] * any(
            flips
        )
        yield grid, moved, " and then ".join(steps)

"""Putting one mask on another's grid."""

from dataclasses import replace
from itertools import product

import numpy as np

from ..errors import InputError
from ..input_names import located
from ..settings import Alignment
from .doubts import has_default_header
from .grid import Grid, as_position
from .limits import check_foreground
from .mask import Mask
from .misfit import better_fit, in_fitting_space
from .voxels import VoxelSet, keys_of

# Headers round their numbers and carry slight shears; grids within these tolerances are the same.
DIRECTION_TOLERANCE = 2e-3
SPACING_TOLERANCE = 2e-4
ORIGIN_TOLERANCE_VOXELS = 0.05


def aligned(mask: Mask, reference: Mask, align: Alignment = "world") -> Mask:
    """`mask` on the reference's grid. Foreground beyond that grid's edge is kept, with indices outside it."""
    if mask.may_be_ras and align == "world":
        mask = in_fitting_space(mask, reference)
    misfit = better_fit(mask, reference, reference.stored if align == "index" else mask.stored)
    try:
        placed = _by_index(mask, reference) if align == "index" else _by_position(mask, reference)
    except InputError as error:
        if misfit is None:
            raise
        raise InputError(f"{error} {misfit}") from error
    if misfit is None:
        return placed
    doubt = f"{mask.name} is misplaced, flipped or transposed against {reference.name}"
    return replace(placed, notes=(misfit, *placed.notes), earlier_doubts=(doubt, *placed.earlier_doubts))


def _by_position(mask: Mask, reference: Mask) -> Mask:
    grid = reference.grid
    if same_grid(mask.grid, grid):
        return replace(mask, stored=reference.stored)
    if not len(mask.voxels):
        return replace(mask, stored=reference.stored, probability=None)
    check_same_place(mask, reference)
    offset = lattice_offset(mask.grid, grid)
    notes = list(mask.notes)
    doubts = mask.doubts if offset is None else mask.earlier_doubts
    if mask.stored.shape == reference.stored.shape and _same_spacing(mask.stored, reference.stored):
        notes.append(
            f"{mask.name} has the shape and spacing of {reference.name}, but its header places it differently. "
            "If that header is wrong, use --align index."
        )
    if offset is None:
        voxels = _resampled(mask, grid)
        notes.append(
            f"{mask.name} lies on another grid and is resampled (nearest neighbour) to that of {reference.name}."
        )
    else:
        voxels = VoxelSet.of(mask.voxels.indices + offset)
    if offset is not None and grid.holds(voxels.indices).all() and np.prod(mask.grid.shape) > np.prod(grid.shape):
        notes.append(f"{reference.name} covers a smaller box, on which specificity, AUC, ARI and MI are counted.")
    if outside := np.count_nonzero(~grid.holds(voxels.indices)):
        notes.append(
            f"{outside:,} voxels of {mask.name} lie beyond the grid of {reference.name} and count as false positives. "
            "Specificity, AUC, ARI and MI are counted on a box that holds both."
        )
    return replace(mask, stored=reference.stored, voxels=voxels, notes=tuple(notes), earlier_doubts=doubts)


def same_grid(first: Grid, second: Grid) -> bool:
    offset = lattice_offset(first, second)
    return first.shape == second.shape and offset is not None and not offset.any()


def check_same_place(mask: Mask, reference: Mask) -> None:
    if not same_grid(mask.grid, reference.grid):
        _check_origin_kept(mask, reference)
        _check_overlap(mask, reference)


def lattice_offset(source: Grid, target: Grid) -> np.ndarray | None:
    """What to add to an index of `source` to get that of `target`, or None if their voxels do not coincide."""
    if not _same_spacing(source, target) or np.abs(source.directions - target.directions).max() > DIRECTION_TOLERANCE:
        return None
    # A sheared grid is exact only at the corner where its file put the origin, which may be any of them.
    corners = source.corners_ras_mm
    shifts = target.to_index(corners) - source.to_index(corners)
    errors = np.abs(shifts - np.rint(shifts)).max(axis=1)
    best = np.lexsort((np.abs(shifts).max(axis=1), errors > ORIGIN_TOLERANCE_VOXELS))[0]
    return np.rint(shifts[best]).astype(int) if errors[best] <= ORIGIN_TOLERANCE_VOXELS else None


def nearest_index(fractional: np.ndarray) -> np.ndarray:
    """Rounds halves up even after a header's rounding, so that no plane of voxels is lost or doubled."""
    return np.floor(fractional + 0.5 + 1e-4).astype(np.int64)


def _same_spacing(first: Grid, second: Grid) -> bool:
    return np.allclose(first.spacing_mm, second.spacing_mm, rtol=SPACING_TOLERANCE, atol=0)


def _by_index(mask: Mask, reference: Mask) -> Mask:
    source, target = mask.stored, reference.stored
    if source.shape != target.shape:
        raise InputError(
            f"--align index needs arrays of one shape, but {located(mask.name)} has {source.shape} and "
            f"{located(reference.name)} has {target.shape}."
        )
    voxels = VoxelSet.of(target.indices_to_las(source.indices_from_las(mask.voxels.indices)))
    probability = mask.probability
    if probability is not None:
        values = target.array_to_las(source.array_from_las(probability.values))
        probability = replace(probability, stored=target, values=values)
    provenance = mask.provenance.moved(target.affine @ np.linalg.inv(source.affine))
    return replace(mask, stored=target, voxels=voxels, probability=probability, provenance=provenance)


def _check_origin_kept(mask: Mask, reference: Mask) -> None:
    """Resampling a mask whose origin was reset would give a plausible and wrong result."""
    first, second = mask.stored, reference.stored
    if first.shape == second.shape and not _same_spacing(first, second):
        for each, other in ((mask, reference), (reference, mask)):
            if has_default_header(each.stored):
                raise InputError(
                    f"{located(each.name)} has the shape of {located(other.name)}, but an identity header: 1 mm "
                    "voxels from the origin. If their voxels correspond one to one, use --align index."
                )
    origins = as_position(first.affine[:3, 3]), as_position(second.affine[:3, 3])
    # Any corner, because Slicer reverses an axis of some files as it loads them.
    is_reset = any((np.abs(grid.corners_ras_mm) < 0.01).all(axis=1).any() for grid in (first, second))
    if first.shape == second.shape and _same_spacing(first, second) and is_reset:
        raise InputError(
            f"{located(mask.name)} and {located(reference.name)} have the same shape and spacing but lie in different "
            f"places: their origins are {origins[0]} and {origins[1]} RAS mm, so one header was probably reset. "
            "If their voxels correspond one to one, use --align index."
        )


def _check_overlap(mask: Mask, reference: Mask) -> None:
    corners = reference.grid.to_index(mask.grid.corners_ras_mm)
    if (corners.max(axis=0) < -1).any() or (corners.min(axis=0) > reference.grid.shape).any():
        centres = [as_position(each.grid.corners_ras_mm.mean(axis=0)) for each in (mask, reference)]
        raise InputError(
            f"{located(mask.name)} and {located(reference.name)} do not overlap in space: they are centred on "
            f"{centres[0]} and {centres[1]} RAS mm. Check that they are of one case. If their voxels correspond "
            "one to one, use --align index."
        )


def _resampled(mask: Mask, grid: Grid) -> VoxelSet:
    """Each foreground voxel claims the voxels of `grid` whose centres it contains."""
    check_foreground(len(mask.voxels) * mask.grid.voxel_mm3 / grid.voxel_mm3, f"{located(mask.name)}, once resampled,")
    source = mask.voxels.indices
    half_extent = np.abs(np.linalg.solve(grid.affine[:3, :3], mask.grid.affine[:3, :3])).sum(axis=1) / 2 + 0.01
    first = np.ceil(grid.to_index(mask.grid.to_ras(source)) - half_extent).astype(np.int64)
    keys = []
    for step in product(*(range(int(2 * half) + 1) for half in half_extent)):
        candidates = first + step
        claimed = (nearest_index(mask.grid.to_index(grid.to_ras(candidates))) == source).all(axis=1)
        keys.append(keys_of(candidates[claimed]))
    return VoxelSet.of_keys(np.concatenate(keys))

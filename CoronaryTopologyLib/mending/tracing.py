"""Drawing an artery through a few points, on a CTA alone or into a mask."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..centreline.graph import Vessels
from ..errors import InputError
from ..evaluation.ct import calibrated_on
from ..evaluation.stumps import Stumps
from ..evaluation.traced import TracedMask
from ..findings.ct_lumen import MOST_ERROR_MM, MOST_ERROR_SHARE
from ..geometry.lines import arc_mm
from ..input_names import located
from ..lumen.calibration import Calibration
from ..lumen.reading import NARROWED
from ..lumen.routing import route, route_alone
from ..lumen.runs import Run, measure_run, stretches
from ..progress import Progress, silent
from ..settings import Position
from ..volumes.cta import checked_cta
from ..volumes.grid import Grid, as_position
from ..volumes.image import Image
from ..volumes.limits import within_memory
from ..volumes.mask import Mask
from ..volumes.provenance import Provenance
from ..volumes.voxels import VoxelSet, keys_of
from .findings import Guess
from .guides import WIDTH_TOLERANCE
from .tubes import tube

SHORTEST_MM = 3.0
ON_THE_MASK_MM, AT_A_TIP_MM = 0.3, 3.0
OVERLAP, COMPARED, SAME_GUESS = 4, 12, 9  # sections
NO_LUMEN, TOO_THIN = "the CT shows no lumen", "the throat is under two voxels wide"


@dataclass(frozen=True, kw_only=True, eq=False)
class Trace:
    """All that `trace` did."""

    mask: Mask
    """On the grid of the mask that was given, or else of the CTA. It carries the places of the guesses."""
    path_ras_mm: tuple[Position, ...]
    """The middle of the lumen, about every 0.5 mm."""
    radii_mm: tuple[float, ...]
    """As drawn at each point of the path."""
    length_mm: float
    added_voxels: int
    guesses: tuple[Guess, ...]
    warnings: tuple[str, ...]


@within_memory("this CTA")
def trace(
    cta: Image,
    points_ras_mm: Sequence[Sequence[float]] | np.ndarray,
    mask: Mask | TracedMask | None = None,
    *,
    progress: Progress = silent,
) -> Trace:
    """Draw the artery that runs through two or more points, in their order, at the width that `cta` shows.

    A point may lie 2 mm or so off the artery. With a `mask`, only what it lacks is added, and a single point is enough:
    the branch is drawn from there to where it meets the mask. Where the lumen is lost, the width is a guess, which
    keeps that artery from being called negative. Raises `InputError` if the points lie on no artery.
    """
    if not isinstance(cta, Image) or not isinstance(mask, Mask | TracedMask | None):
        raise TypeError("trace takes an image and a mask. Use read_cta and read_mask, or their from_array.")
    traced = TracedMask(mask) if isinstance(mask, Mask) else mask
    given = traced.mask if traced else Mask(cta.stored, VoxelSet.of([]), "the traced artery")
    vessels = traced.vessels if traced and len(given.voxels) else None
    points = _checked(points_ras_mm, cta, given, vessels)
    progress(0.1, "Finding the artery")
    line, calibration, warnings = _routed(cta, points, vessels)
    if arc_mm(line)[-1] < SHORTEST_MM:
        raise InputError(
            "The point lies on the mask already. Place it at the far end of the branch."
            if len(points) == 1
            else f"The points lead to one place. Put them at least {SHORTEST_MM:g} mm apart along the artery."
        )
    progress(0.7, "Measuring the lumen")
    run = calibration and measure_run(cta, calibration, _with_stumps(line, vessels) if vessels else line)
    if not run or not run.seen.any():
        raise InputError(f"{located(cta.name)} shows no artery at these points. Place them on its lumen, in RAS mm.")

    progress(0.9, "Drawing")
    radii_mm, is_new = drawn_radii(run), np.ones(len(run), bool)
    if vessels:
        is_new, scale = _against(run, given, vessels)
        radii_mm *= scale
    is_drawn, voxels = ndimage.maximum_filter1d(is_new, 2 * OVERLAP + 1), given.voxels
    for part in stretches(is_drawn):
        voxels |= tube(given.grid, run.points_ras_mm[part], radii_mm[part])
    if not given.grid.holds(given.grid.to_index(run.points_ras_mm) + 0.5).all():
        warnings.append(f"The artery leaves the grid of {given.name}, and is drawn only where that reaches.")
    guesses = guesses_in(run, given.grid, is_new)
    provenance = Provenance(tuple(each.position_ras_mm for each in guesses))
    return Trace(
        mask=replace(given, voxels=voxels, probability=None).with_provenance(provenance),
        path_ras_mm=tuple(map(as_position, run.points_ras_mm)),
        radii_mm=tuple(radii_mm.round(3).tolist()),
        length_mm=round(run.length_mm, 1),
        added_voxels=len(voxels) - len(given.voxels),
        guesses=guesses,
        warnings=(*warnings, *(each.sentence for each in guesses)),
    )


def drawn_radii(run: Run) -> np.ndarray:
    """Where the lumen is lost, those on either side."""
    along_mm = arc_mm(run.points_ras_mm)
    radii_mm = np.minimum(run.radii_mm, 1.25 * run.healthy_mm)  # a fork reads wide
    return np.interp(along_mm, along_mm[run.seen], radii_mm[run.seen])


def guesses_in(run: Run, grid: Grid, is_new: np.ndarray) -> tuple[Guess, ...]:
    is_thread = (run.radii_mm < grid.spacing_mm.min()) & (run.radii_mm < (1 - NARROWED) * run.healthy_mm)
    is_vague = run.errors_mm > np.maximum(MOST_ERROR_MM, MOST_ERROR_SHARE * run.healthy_mm)
    is_vague = ndimage.binary_opening(is_vague, np.ones(OVERLAP))
    is_guess = (~run.seen | is_thread | is_vague) & is_new & grid.holds(grid.to_index(run.points_ras_mm) + 0.5)
    guesses = []
    for near in stretches(ndimage.maximum_filter1d(is_guess, SAME_GUESS)):
        at = near.start + np.flatnonzero(is_guess[near])
        part, reason = run[at[0] : at[-1] + 1], TOO_THIN
        if part.closed.any():
            reason = NO_LUMEN
        elif not part.seen.all():
            reason = "the way leads through something that is unlike an artery's lumen"
        elif is_vague[near].any():
            reason = "calcium, a stent, motion or noise hides the lumen"
        place = as_position(run.points_ras_mm[at[len(at) // 2]])
        guesses.append(Guess(position_ras_mm=place, length_mm=round(max(part.length_mm, 1.0), 1), reason=reason))
    return tuple(guesses)


def _checked(given: object, cta: Image, mask: Mask, vessels: Vessels | None) -> np.ndarray:
    try:
        points = np.array(given, float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape[1:] != (3,) or not np.isfinite(points).all() or len(points) < (1 if vessels else 2):
        raise InputError("Give two or more points on the artery, each as R,A,S in mm. With a mask, one is enough.")
    for point in points:
        for name, grid in ((cta.name, cta.grid), (mask.name, mask.grid)):
            if not grid.holds(grid.to_index(point) + 0.5):
                low, high = (as_position(each(grid.corners_ras_mm, axis=0)) for each in (np.min, np.max))
                raise InputError(
                    f"The point {as_position(point)} lies outside {located(name)}, which runs from {low} to {high} "
                    "RAS mm. If it is in LPS, as DICOM and ITK give it, change the signs of its first two numbers."
                )
    return points


def _routed(cta: Image, points: np.ndarray, vessels: Vessels | None) -> tuple[np.ndarray, Calibration | None, list]:
    """With the scan's calibration, and the warnings."""
    calibration, warnings = calibrated_on(cta, vessels) if vessels else (None, list(checked_cta(cta).notes))
    if vessels and calibration and vessels.is_vessel.any():
        known = vessels.points_ras_mm[vessels.is_vessel]
        known = known[cta.grid.holds(cta.grid.to_index(known))]
        return route(cta, points, calibration.blood_hu, known), calibration, warnings
    if vessels and len(points) == 1:
        name = located(vessels.shape.mask.name)
        raise InputError(f"{name} has no vessel that lies on those of {located(cta.name)}. Give a second point.")
    return *route_alone(cta, points), warnings


def _with_stumps(line: np.ndarray, vessels: Vessels) -> np.ndarray:
    """A line that starts or stops at a tip of the mask runs on into it, which shows how wide the mask is drawn."""
    stumps = Stumps(vessels)
    for _ in range(2):
        away_mm, node = vessels.node_tree.query(vessels.from_ras(line[0]))
        onward = line[min(10, len(line) - 1)]
        if away_mm < AT_A_TIP_MM and not _inside(onward[None], vessels)[0]:
            stump = stumps.at(int(node), onward)
            line = line if stump.is_side else np.vstack([stump.steady[::-1], line[1:]])
        line = line[::-1]
    return line


def _inside(points: np.ndarray, vessels: Vessels) -> np.ndarray:
    away_mm, nodes = vessels.node_tree.query(vessels.from_ras(points))
    return away_mm <= vessels.radius_mm[nodes] + ON_THE_MASK_MM


def _against(run: Run, mask: Mask, vessels: Vessels) -> tuple[np.ndarray, float]:
    """Which places the mask lacks; and how much wider than the CT it is drawn, lest a step read as a lesion."""
    inside = _inside(run.points_ras_mm, vessels)
    is_new = ~mask.voxels.contains(keys_of(np.rint(mask.grid.to_index(run.points_ras_mm))))
    is_new &= ndimage.maximum_filter1d(~inside, 2 * OVERLAP + 1) | ndimage.minimum_filter1d(is_new, 3)
    compared = inside & run.seen & ~is_new
    if compared.sum() < COMPARED:
        return is_new, 1.0
    nodes = vessels.node_tree.query(vessels.from_ras(run.points_ras_mm[compared]))[1]
    ratio = float(np.clip(np.median(vessels.radius_mm[nodes] / run.healthy_mm[compared]), 0.6, 1.6))
    return is_new, ratio / float(np.clip(ratio, 1 / WIDTH_TOLERANCE, WIDTH_TOLERANCE))

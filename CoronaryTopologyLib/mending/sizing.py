"""Drawing a throat so that the mended mask has the stenosis that the CT shows. Rounding to voxels can cost 5 points."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..centreline.graph import trace_vessels
from ..findings.stenoses import find_narrowings
from ..topology.shape import Shape
from ..tree.gaps import Gaps
from ..tree.search import grow_tree
from ..tree.taper import fit_taper
from ..volumes.mask import Mask
from ..volumes.voxels import VoxelSet
from .guides import Crossing

AROUND_MM, SAME_THROAT_MM = 24.0, 3.0
CLOSE_ENOUGH, MOST_CHANGE, MOST_TRIES = 0.01, 1.2, 4


def sized(
    painted: Callable[[np.ndarray], VoxelSet | None], mask: Mask, crossing: Crossing, upstream_ras_mm: np.ndarray
) -> VoxelSet | None:
    """What `painted` adds at the radii that read most like the CT. The line upstream starts at an ostium."""
    new, reading = painted(crossing.radii_mm), crossing.reading
    if crossing.ct != "narrowed" or not (reading and reading.diameter_stenosis and reading.narrowest_ras_mm):
        return new
    wanted, throat = reading.diameter_stenosis, np.array(reading.narrowest_ras_mm)
    depth_mm = crossing.radii_mm.max() - crossing.radii_mm
    best, least_miss, change = new, np.inf, 1.0
    for tries in range(1, MOST_TRIES + 1):
        read = _stenosis_at(replace(mask, voxels=mask.voxels | new), throat, upstream_ras_mm) if new else None
        if read is None:
            break
        if abs(read - wanted) < least_miss:
            best, least_miss = new, abs(read - wanted)
        if least_miss <= CLOSE_ENOUGH or tries == MOST_TRIES:
            break
        change = np.clip(change * ((1 - wanted) / (1 - read)) ** (tries**-0.5), 1 / MOST_CHANGE, MOST_CHANGE)
        new = painted(crossing.radii_mm * change ** (depth_mm / depth_mm.max()))
    return best


def _stenosis_at(mask: Mask, throat: np.ndarray, upstream: np.ndarray) -> float | None:
    near = np.linalg.norm(mask.grid.to_ras(mask.voxels.indices) - throat, axis=1) <= AROUND_MM
    vessels = trace_vessels(Shape(replace(mask, voxels=mask.voxels[near])))
    from_throat_mm = np.linalg.norm(vessels.points_ras_mm - throat, axis=1)
    outside = np.flatnonzero(np.linalg.norm(upstream - throat, axis=1) > AROUND_MM)
    own = np.flatnonzero(vessels.piece == vessels.piece[from_throat_mm.argmin()])
    inlet = own[np.linalg.norm(vessels.points_ras_mm[own] - upstream[outside.max(initial=0)], axis=1).argmin()]
    tree = grow_tree(Gaps.none(vessels), {"right": int(inlet)}, 0)
    found = find_narrowings(tree, fit_taper(tree, vessels.radius_mm), tree.vessels.radius_mm)
    return max((each.stenosis for each in found if from_throat_mm[each.throat] <= SAME_THROAT_MM), default=None)

"""Judging a mended mask against the known damage, by its voxels alone."""

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib.topology.components import label_pieces
from CoronaryTopologyLib.volumes.voxels import STRIDES

STRAY_MM = 1.5
NEIGHBOURS = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ STRIDES


def joined(case, voxels):
    """For each gap, whether the vessel before it and the vessel after it are one piece, by a way near the gap."""
    grid, found = case.damaged.grid, []
    points, kept = grid.to_ras(voxels.indices), case.damaged.voxels - case.decoys
    sides = KDTree(grid.to_ras(kept.indices))
    for gap in case.gaps:
        first_mm, last_mm = np.add(gap.erased_mm, [-2.5, 2.5])
        near = voxels[KDTree(gap.stretch(first_mm, last_mm)).query(points, distance_upper_bound=5)[0] < 5]
        ends = near.find(kept.keys[sides.query([gap.point(first_mm), gap.point(last_mm)])[1]])
        found.append(bool(ends.min() >= 0 and len(set(label_pieces(near)[ends])) == 1))
    return found


def true_and_false(case, voxels):
    """How many joins there are of each sort. A false one takes in a decoy, or strays from the heart's vessels."""
    grid, before, added = case.damaged.grid, case.damaged.voxels, voxels - case.damaged.voxels
    if not len(added):
        return 0, 0
    pieces, parts, true, false = label_pieces(before), label_pieces(added), 0, 0
    strays = KDTree(grid.to_ras(case.healthy.voxels.indices)).query(grid.to_ras(added.indices))[0] > STRAY_MM
    touched = before.find(added.keys[:, None] + NEIGHBOURS)
    decoys = set(pieces[case.decoys.contains(before.keys)])
    for part in range(parts.max() + 1):
        own = touched[parts == part]
        met = set(pieces[own[own >= 0]])
        wrong = min(max(len(met & decoys), int(strays[parts == part].any())), len(met) - 1)
        true, false = true + len(met) - 1 - wrong, false + wrong
    return true, false

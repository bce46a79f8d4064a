"""A mask's voxels, with some of its centreline at other centres and radii."""

import numpy as np

from ..lumen.runs import stretches
from ..naming.anatomy import Anatomy
from ..topology.components import label_pieces
from ..volumes.voxels import VoxelSet, keys_of
from .tubes import tube

OVERLAP = 3  # nodes, by which a redrawn stretch runs into what stays
WALL_MM = 0.3


def redrawn(
    anatomy: Anatomy, chosen: np.ndarray, centres_ras_mm: np.ndarray, radius_mm: np.ndarray, removed: np.ndarray
) -> VoxelSet:
    """Arrays have an entry for each node. All that the centreline joins stays joined, and no gap grows."""
    tree, vessels = anatomy.tree, anatomy.tree.vessels
    grid, solid, parent = vessels.shape.mask.grid, vessels.shape.mask.voxels, tree.forest.upstream
    points, node = grid.to_ras(solid.indices), vessels.node_of_voxel

    # A stub shares its parent's wall, and what lies beyond a tip ends the vessel where it did.
    stem = tree.forest.heads(tree.carrying)[node]
    is_wall = np.linalg.norm(points - vessels.points_ras_mm[stem], axis=1) <= vessels.radius_mm[stem] + WALL_MM
    goes = chosen[node] | (chosen[stem] & is_wall) | removed[node]
    is_cap = (vessels.degree[node] == 1) & chosen[node]
    outwards = vessels.heading[node[is_cap]] @ grid.directions.T
    aside_mm = np.linalg.norm(np.cross(points[is_cap] - centres_ras_mm[node[is_cap]], outwards), axis=1)
    goes[is_cap] = aside_mm > radius_mm[node[is_cap]]

    drawn = VoxelSet.of([])
    for path in anatomy.taper.paths:
        path = np.append(parent[path[0]], path) if parent[path[0]] != path[0] else path
        for nodes in np.split(path, np.flatnonzero(np.diff(vessels.piece[path])) + 1):
            radii_mm = radius_mm[nodes]
            radii_mm[:1] = radii_mm[1:2].min(initial=radii_mm[0])  # the first may be a wide parent's
            is_near = np.convolve(chosen[nodes], np.ones(2 * OVERLAP + 1))[OVERLAP:-OVERLAP] > 0
            for part in stretches(is_near & ~removed[nodes]):
                drawn |= tube(grid, centres_ras_mm[nodes[part]], radii_mm[part])
    is_moved = tree.forest.at_or_below(chosen) & ~removed
    threaded = np.flatnonzero(
        is_moved & (vessels.piece == vessels.piece[parent]) & chosen[tree.forest.heads(tree.carrying)[parent]]
    )
    steps = np.linspace(centres_ras_mm[threaded], centres_ras_mm[parent[threaded]], 12).reshape(-1, 3)
    drawn |= VoxelSet.of(np.rint(grid.to_index(steps)))

    voxels = solid[~goes] | drawn[grid.holds(drawn.indices)]
    pieces, on_line = label_pieces(voxels), keys_of(np.rint(grid.to_index(centres_ras_mm[~removed])))
    untouched = solid[~np.isin(vessels.shape.pieces, vessels.piece[chosen | removed])]
    at = voxels.find(np.append(on_line, untouched.keys))
    return voxels[np.isin(pieces, pieces[at[at >= 0]])]

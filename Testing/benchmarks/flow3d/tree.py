"""One tree of a mask as it is exported, for the mesher."""

import json
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.export.surface import conditions_path, surface_of, write_surface
from CoronaryTopologyLib.topology.forest import Forest


@dataclass(frozen=True)
class Tree:
    """N nodes from the ostium's cut to the outlets' cuts, each parent before its children."""

    conditions: dict
    """What the export wrote beside the surface."""
    ostium: dict
    outlets: dict[int, dict]
    """By their nodes. These and the ostium are faces of `conditions`."""
    forest: Forest
    points_lps_mm: np.ndarray
    radius_mm: np.ndarray
    healthy_radius_mm: np.ndarray
    main_paths: dict[str, np.ndarray]
    ffr: np.ndarray
    """Ours, with the leaks."""

    @property
    def depth_mm(self):
        steps = self.points_lps_mm - self.points_lps_mm[self.forest.upstream]
        return self.forest.from_root(np.linalg.norm(steps, axis=1))


def exported_tree(mask, settings, ostium_name, path):
    """Writes the whole surface to `path`, as `coronary-topology export` does."""
    traced = TracedMask(mask)
    result = evaluate(traced, settings=settings)
    write_surface(result, mask, path)
    conditions = json.loads(conditions_path(path).read_text())
    faces = {face["name"]: face for face in conditions["faces"]}
    surface, line, anatomy = surface_of(result, mask), result.centrelines.prediction, traced.anatomy(settings)
    whole = surface.tree
    cuts = {end.name: end.node for end in surface.ends if end.node is not None}
    nodes = np.arange(len(whole.parent))
    above_a_cut = whole.forest.from_tips(np.isin(nodes, list(cuts.values())).astype(float)) > 0
    kept = np.flatnonzero(whole.forest.at_or_below(nodes == cuts[ostium_name]) & above_a_cut)
    forest = Forest(np.r_[-1, np.searchsorted(kept, whole.parent[kept[1:]])], np.arange(len(kept)))
    outlets = {int(np.searchsorted(kept, node)): faces[name] for name, node in cuts.items() if node in kept[1:]}

    vessels = anatomy.tree.vessels
    in_line = KDTree(line.points_ras_mm).query(whole.points_mm[kept])[1]
    in_anatomy = KDTree(vessels.points_ras_mm).query(whole.points_mm[kept])[1]
    paths = {artery: np.flatnonzero(np.isin(in_line, path)) for artery, path in line.main_paths.items()}
    return Tree(
        conditions,
        faces[ostium_name],
        outlets,
        forest,
        whole.points_mm[kept] * [-1, -1, 1],
        whole.radius_mm[kept],
        anatomy.taper.healthy_radius_mm[in_anatomy],
        {artery: path for artery, path in paths.items() if len(path)},
        whole.ffr[kept],
    )

"""What a cohort's pages draw of one result, as plain JSON values."""

from typing import Any

import numpy as np

from ..evaluation.comparison import Comparison
from ..naming.anatomy import Anatomy

EVERY = 4  # nodes


def sketch_of(comparison: Comparison) -> dict[str, Any]:
    """The `lines` of each side, and the `breaks` with their distances from the ostium."""
    tree = comparison.anatomies.basis.tree
    breaks = []
    for each in comparison.breaks:
        node = tree.vessels.node_tree.query(tree.vessels.from_ras(np.array(each.position_ras_mm)))[1]
        site = each.kind, each.territory, round(float(tree.depth_mm[node]), 1), each.cut_off_mm
        breaks.append({"site": site, "position_ras_mm": each.position_ras_mm, "beyond_another": each.beyond_another})
    return {"lines": comparison.anatomies.map(_lines).by_name(), "breaks": breaks}


def _lines(anatomy: Anatomy) -> list[dict[str, Any]]:
    """Unbranched stretches, each with its RAS points in mm, and with its artery if it is perfused."""
    tree, forest = anatomy.tree, anatomy.tree.forest
    if not len(tree.vessels):
        return []
    state, across_gap = np.where(tree.perfused, anatomy.names, -1), tree.marks([each.target for each in tree.links])
    head = forest.heads(across_gap | (forest.child_count[forest.upstream] > 1) | (state != state[forest.upstream]))
    order = forest.order[np.argsort(head[forest.order], kind="stable")]
    lines = []
    for nodes in np.split(order, np.flatnonzero(np.diff(head[order])) + 1):
        first = nodes[0]
        drawn = [first if across_gap[first] else forest.upstream[first], *nodes[EVERY:-1:EVERY], nodes[-1]]
        artery = anatomy.artery_or_none(first) if tree.perfused[first] else None
        lines.append({"artery": artery, "points": tree.vessels.points_ras_mm[drawn].round(1).tolist()})
    return lines

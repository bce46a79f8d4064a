"""What a cohort's pages draw of one result, as plain JSON values."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..evaluation.comparison import Comparison
from ..evaluation.result import Result
from ..flow.values import Flow
from ..naming.anatomy import Anatomy
from ..report.findings import is_bridged, site
from ..report.numbers import format_ffr, format_stenosis
from ..settings import Position
from .cases_table import is_on_main_vessel
from .findings_tables import are_together

EVERY = 4  # nodes


def sketch_of(comparison: Comparison, result: Result, flow: Flow) -> dict[str, Any]:
    """The `lines` of each side, the `breaks` with their distances from the ostium, and the `narrowings` in words."""
    tree = comparison.anatomies.basis.tree
    breaks = []
    for each in comparison.breaks:
        node = tree.vessels.node_tree.query(tree.vessels.from_ras(np.array(each.position_ras_mm)))[1]
        branch = "" if is_on_main_vessel(each) or not each.place else each.place.branch
        breaks.append(
            {
                "site": (each.kind, each.territory, round(float(tree.depth_mm[node]), 1), each.cut_off_mm, branch),
                "position_ras_mm": each.position_ras_mm,
                "beyond_another": each.beyond_another,
                "bridged": is_bridged(each, result),
            }
        )
    narrowings = [{"position_ras_mm": place, "text": text} for place, text in _narrowings(result, flow)]
    return {"lines": comparison.anatomies.map(_lines).by_name(), "breaks": breaks, "narrowings": narrowings}


def _narrowings(result: Result, flow: Flow) -> Iterator[tuple[Position, str]]:
    for lesion in flow.prediction.lesions:
        text = f"The {site(lesion.place, lesion.territory)} is narrowed by {format_stenosis(lesion.diameter_stenosis)}"
        text += f", with an FFR of {format_ffr(lesion.ffr)} beyond it"
        if flow.reference:
            is_there = any(are_together(lesion, each) for each in flow.reference.lesions)
            text += f". The reference has {'a' if is_there else 'no'} lesion there"
        yield lesion.position_ras_mm, text
    for each in result.mismatches:
        widths = f"{each.mask_diameter_mm:.1f} mm wide in the mask, and {each.ct_diameter_mm:.1f} mm on the CT"
        yield each.position_ras_mm, f"{each.kind.capitalize()}: the {site(each.place, each.territory)} is {widths}"


def _lines(anatomy: Anatomy) -> list[dict[str, Any]]:
    """Unbranched stretches, each with its RAS points in mm, and with its artery if it is perfused.

    One that flow reaches only across a bridge is `bridged`.
    """
    tree, forest = anatomy.tree, anatomy.tree.forest
    if not len(tree.vessels):
        return []
    state, across_gap = np.where(tree.perfused, anatomy.names, -1), tree.marks([each.target for each in tree.links])
    head = forest.heads(across_gap | (forest.child_count[forest.upstream] > 1) | (state != state[forest.upstream]))
    order = forest.order[np.argsort(head[forest.order], kind="stable")]
    bridged = forest.at_or_below(tree.marks([each.target for each in tree.links if each.kind == "bridge"]))
    lines = []
    for nodes in np.split(order, np.flatnonzero(np.diff(head[order])) + 1):
        first = nodes[0]
        drawn = [first if across_gap[first] else forest.upstream[first], *nodes[EVERY:-1:EVERY], nodes[-1]]
        artery = anatomy.artery_or_none(first) if tree.perfused[first] else None
        points = tree.vessels.points_ras_mm[drawn].round(1).tolist()
        lines.append({"artery": artery, "points": points} | ({"bridged": True} if artery and bridged[first] else {}))
    return lines

"""The signs in one mask that raise each doubt."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from ..findings.breaks import suspect_breaks
from ..findings.extent import short_arteries
from ..findings.grafts import find_grafts
from ..findings.ostial import ostial_stenoses
from ..flow.demand import thin_arteries
from ..flow.solution import Solution
from ..flow.values import TreeFlow
from ..names import Side
from ..naming.anatomy import Anatomy
from ..settings import ARTERIES, POSITIVE_FFR, Artery, Position
from ..tree.aorta import SCRAP_MM, TWINS_MM
from ..tree.taper import LESION_STENOSIS
from ..volumes.grid import as_position
from .doubts import Doubt
from .rule import doubts_of_breaks

WIDEST_CORONARY_MM = 12.0
MOST_STRAY_MM = 30.0  # in pieces that are each over SCRAP_MM long
WHOLE_ROOT_ML = 8.0
SAME_GAP_MM = 6.0
FIRST_ARTERY: dict[Side, Artery] = {"left": "LM", "right": "RCA"}
KNOWN_MIRRORS: dict[tuple[int, ...], str] = {(-1, -1, 1): "turned from LPS to RAS", (1, 1, -1): "turned upside down"}


def doubts_of_ostia(anatomy: Anatomy) -> Iterator[Doubt]:
    """Whether the mask is two coronary trees, and where they start. These matter under either flow model."""
    tree, vessels, search = anatomy.tree, anatomy.tree.vessels, anatomy.search
    yield from (Doubt("input", None, {"cause": each}) for each in vessels.shape.mask.doubts)
    if tree.is_noise:
        yield Doubt("noise", None, {"pieces": len(vessels.piece_length_mm), "length_mm": vessels.piece_length_mm.sum()})
        return
    if search.mirror:
        yield Doubt("mirrored", None, {"how": KNOWN_MIRRORS.get(search.mirror, "flipped")})
    elif search.is_unlike_a_heart:
        yield Doubt("unlike_a_heart")
    else:
        for side, rival in search.rivals.items():
            yield Doubt("rival_ostium", FIRST_ARTERY[side], place=as_position(search.vessels.points_ras_mm[rival]))
    radius_mm = vessels.radius_mm * ~tree.in_aorta
    if 2 * radius_mm.max(initial=0) > WIDEST_CORONARY_MM:
        yield Doubt("chamber", place=tree.position(int(radius_mm.argmax())))
    if tree.parted_at is not None and tree.depth_mm[tree.parted_at] > SCRAP_MM:
        yield Doubt("trees_touch", place=tree.position(tree.parted_at))
    for side, ostium in tree.ostia.items():
        reaches_it = vessels.on_aorta[tree.in_aorta & (tree.root == ostium)].any()
        if vessels.aorta_ml >= WHOLE_ROOT_ML and not reaches_it and side not in search.placed:
            yield Doubt("off_the_aorta", FIRST_ARTERY[side])
    for node, stenosis in ostial_stenoses(tree):
        yield Doubt(
            "ostial_stenosis", "RCA" if tree.root[node] == tree.ostia.get("right") else "LM", {"stenosis": stenosis}
        )
    stray_mm = tree.step_mm[~tree.attached & (vessels.piece_length_mm[vessels.piece] > SCRAP_MM)].sum()
    if stray_mm > MOST_STRAY_MM:
        yield Doubt("stray_vessel", None, {"length_mm": stray_mm})


def doubts_of_arteries(
    solution: Solution, flow: TreeFlow, guessed_ras_mm: Iterable[Position], dismissed_breaks: Iterable[Position] = ()
) -> Iterator[Doubt]:
    """What may hide a stenosis or an occlusion in one artery, or make its FFR mean something else."""
    anatomy, tree = solution.anatomy, solution.anatomy.tree
    suspected = list(suspect_breaks(anatomy))
    for place in dismissed_breaks:  # against a reference, a gap is placed a little differently
        away_mm = [math.dist(place, each.position_ras_mm) for each in suspected]
        if min(away_mm, default=math.inf) <= SAME_GAP_MM:
            del suspected[int(np.argmin(away_mm))]
    yield from doubts_of_breaks(suspected)
    for link in tree.breaks:  # with no left main to go by, the ostium may have been put on either side of such a gap
        at_the_ostium = tree.root[link.source] == tree.ostia.get("left") and tree.depth_mm[link.source] <= TWINS_MM
        if at_the_ostium and tree.fed_mm[link.target] > MOST_STRAY_MM:
            yield Doubt("gap", "LM")
    yield from (Doubt("fusion", each.territory) for each in flow.fusions)
    for position in guessed_ras_mm:
        if (node := tree.vessels.node_at(position)) is not None and (artery := anatomy.artery_or_none(node)):
            yield Doubt("guessed_width", artery)
    for node in find_grafts(anatomy):
        yield Doubt("graft", anatomy.artery(node), place=tree.position(node))
    for artery, length_mm in short_arteries(anatomy).items():
        yield Doubt("short_artery", artery, {"length_mm": length_mm})
    yield from (Doubt("thin_artery", artery) for artery in thin_arteries(anatomy))
    positive = solution.read & (solution.ffr <= POSITIVE_FFR)
    lesions = tree.marks([each.start for each in solution.narrowings if each.stenosis >= LESION_STENOSIS])
    for name in np.setdiff1d(anatomy.names[positive], anatomy.names[positive & tree.forest.at_or_below(lesions)]):
        yield Doubt("no_lesion", ARTERIES[name])

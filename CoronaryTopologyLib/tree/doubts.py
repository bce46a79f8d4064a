"""Signs that a mask is not two whole coronary trees. Each is a clause that can follow "because"."""

import numpy as np

from ..naming.arteries import LAD, RCA
from ..settings import ARTERIES
from ..volumes.grid import as_position
from .aorta import SCRAP_MM, where_the_rca_would_be
from .ends import SAME_PLACE_MM, heading
from .feeding import FARTHEST_MM, SQUARELY
from .necks import ostial_stenosis
from .ostia import SIDES, OstiumSearch
from .ostium_model import MIRRORS
from .rooted import Tree

WIDEST_CORONARY_MM = 12.0
MOST_PIECES, MOST_CENTRELINE_MM = 200, 5_000
MOST_STRAY_MM, GRAVE_STRAY_MM = 20.0, 30.0
SHORTEST_MAIN_ARTERY_MM = 50.0
NARROWEST_FEEDER = 0.6  # of the calibre that it would feed
STUMP_MM = {LAD: 50.0, RCA: 25.0}  # no whole artery is this short, though an RCA that is not dominant comes near

SHORTEST_HEART_MM = 150.0  # less vessel than this does not show which way a heart lies
# In the units of the ostium model, in which a normal heart costs about 2.
CLEARLY_BETTER, AS_GOOD, UNLIKE_A_HEART = 2.0, 0.3, 13.0
ELSEWHERE_MM = 20.0
WHOLE_ROOT_ML = 8.0
KNOWN_MIRRORS: dict[tuple[int, ...], str] = {(-1, -1, 1): "turned from LPS to RAS", (1, 1, -1): "turned upside down"}


def odd_shapes(tree: Tree) -> list[str]:
    """All are grave."""
    vessels, doubts = tree.vessels, []
    radius_mm, pieces, length_mm = vessels.radius_mm, len(vessels.shape.piece_sizes), tree.step_mm.sum()
    if pieces > MOST_PIECES or length_mm > MOST_CENTRELINE_MM:
        doubts.append(f"the mask looks like noise, with {pieces:,} pieces and {length_mm:,.0f} mm of centreline")
    if 2 * radius_mm.max(initial=0) > WIDEST_CORONARY_MM:
        doubts.append(f"the mask seems to include the aorta or a chamber, at {tree.position(int(radius_mm.argmax()))}")
    if tree.parted_at is not None:
        doubts.append(f"the two trees touch, and are parted for flow at {tree.position(tree.parted_at)}")
    for side, ostium in tree.ostia.items():
        if narrowing := ostial_stenosis(tree, ostium):
            doubts.append(f"the mask narrows by {narrowing:.0%} right at the {side} ostium, which FFR leaves out")
    return doubts


def unsure_ostia(search: OstiumSearch) -> list[str]:
    """All are grave. A user who places an ostium has looked at the heart."""
    vessels = search.vessels
    if search.placed or vessels.piece_length_mm.sum() < SHORTEST_HEART_MM:
        return []
    least = search.costs.min()
    mirrored = search.mirrored_costs.min(axis=(1, 2))
    if mirrored.min() + CLEARLY_BETTER < least:
        how = KNOWN_MIRRORS.get(MIRRORS[mirrored.argmin()], "flipped")
        return [f"the header's orientation seems mirrored: the arteries lie as a heart's would if the mask were {how}"]
    if least > UNLIKE_A_HEART:
        return ["the vessels do not lie as a heart's do, so the ostia are a guess"]

    doubts, points = [], vessels.points_ras_mm
    for axis, side in enumerate(SIDES):
        if side not in search.ostia:
            continue
        chosen = points[[search.best[side], search.ostia[side]]]
        elsewhere = np.linalg.norm(points[search.starts.nodes, None] - chosen, axis=2).min(axis=1) > ELSEWHERE_MM
        rivals = np.where(elsewhere, search.costs.min(axis=1 - axis)[:-1], np.inf)
        if rivals.min() < least + AS_GOOD:
            rival = as_position(points[search.starts.nodes[rivals.argmin()]])
            doubts.append(f"the {side} ostium could as well be at {rival}")
        if vessels.aorta_ml >= WHOLE_ROOT_ML and search.ostia[side] not in vessels.on_aorta:
            doubts.append(f"the {side} tree does not reach the aorta that is in the mask")
    return doubts


def missing_parts(tree: Tree, names: np.ndarray) -> tuple[list[str], list[str]]:
    """With no reference to say what should be there: the grave doubts, and the others."""
    grave: list[str] = []
    mild = [
        f"only one tree was found, and it is taken to be the {side} one" for side in tree.ostia if len(tree.ostia) == 1
    ]
    if (stray_mm := tree.step_mm[~tree.attached].sum()) > MOST_STRAY_MM:
        doubts = grave if stray_mm > GRAVE_STRAY_MM else mild
        doubts.append(f"{stray_mm:.0f} mm of vessel lies in unperfused pieces that continue no artery")
    if list(tree.ostia) == ["left"] and _mm_across_the_aorta(tree, tree.ostia["left"]) > SHORTEST_MAIN_ARTERY_MM:
        grave.append("part of the left tree lies where the RCA would, so the two trees may be joined")
    grave += [
        f"the {side} tree may be a part of the other one, beyond a gap at {tree.position(ostium)}"
        for side, ostium in tree.ostia.items()
        if _continues_the_other_tree(tree, ostium)
    ]
    for artery, stump_mm in STUMP_MM.items():
        if 0 < (length_mm := tree.step_mm[names == artery].sum()) < SHORTEST_MAIN_ARTERY_MM:
            doubts = grave if length_mm < stump_mm and tree.step_mm.sum() >= SHORTEST_HEART_MM else mild
            doubts.append(f"the {ARTERIES[artery]} is only {length_mm:.0f} mm long")
    return grave, mild


def _mm_across_the_aorta(tree: Tree, ostium: int) -> float:
    """How much of this tree lies where the RCA would."""
    if "left" not in tree.ostia:
        return 0.0
    return float(tree.step_mm[(tree.root == ostium) & where_the_rca_would_be(tree.vessels, tree.ostia["left"])].sum())


def _continues_the_other_tree(tree: Tree, ostium: int) -> bool:
    """In a mask of one tree, a large loose piece is easily taken for the second. But a wide tip points at it."""
    vessels, points = tree.vessels, tree.vessels.points_mm
    # The rim of the left ostium points across the aorta, at any true RCA.
    rim_mm = SCRAP_MM if _mm_across_the_aorta(tree, ostium) > SHORTEST_MAIN_ARTERY_MM else SAME_PLACE_MM
    tips = (vessels.degree == 1) & tree.perfused & (tree.root != ostium) & (tree.depth_mm > rim_mm)
    away_mm = np.linalg.norm(points[ostium] - points, axis=1)
    tips &= (away_mm <= FARTHEST_MM) & (vessels.wide_calibre_mm >= NARROWEST_FEEDER * vessels.wide_calibre_mm[ostium])
    return ostium not in vessels.on_aorta and any(
        heading(vessels, tip) @ (points[ostium] - points[tip]) >= SQUARELY * away_mm[tip]
        for tip in np.flatnonzero(tips).tolist()
    )

"""Where a mask and its CT differ, and where the CT cannot tell."""

from dataclasses import replace

import numpy as np

from ..lumen.calibration import Calibration
from ..lumen.sampling import sample
from ..naming.anatomy import Anatomy
from ..tree.taper import LESION_STENOSIS
from ..volumes.grid import as_position
from ..volumes.image import Image
from .ct_lumen import CtLumen
from .late_starts import find_late_starts
from .open_ends import find_open_ends
from .stenoses import covered, find_narrowings
from .values import Mismatch, MismatchKind, Unseen

HIDDEN_STENOSIS, LEAST_DIFFERENCE = 0.45, 0.15
"""The CT must show the first, and one side must exceed the other by the second."""
CALCIUM_SHARE, CALCIUM_MARGIN_HU = 1.25, 100.0  # over blood
LEAST_CALCIUM_MM3, LEAST_BULGE_MM = 1.0, 0.2
"""Calcium glows into a right mask too, so the mask's radius must exceed the lumen's there."""
SHORTEST_EMPTY_MM, SHORTEST_UNSEEN_MM = 5.0, 2.0
WIDE_END_MM = 0.9  # a radius: every mask stops somewhere as its vessels fade
AGREES = (0.1, 0.6)
"""A place agrees in full if its widths are within the first share of the lumen's, and not at all from the second."""


def find_mismatches(lumen: CtLumen, cta: Image, calibration: Calibration) -> list[Mismatch]:
    mask, ct, tree = lumen.mask, lumen.anatomy, lumen.mask.tree
    calcium_mm3, found = _calcium_mm3(mask, cta, calibration), list(find_late_starts(ct, cta, calibration))
    in_mask, on_ct = _stenosis(mask), _stenosis(ct)
    bulges = lumen.seen & lumen.counts & (mask.radius_mm - lumen.radius_mm - lumen.excess_mm >= LEAST_BULGE_MM)
    for each in find_narrowings(tree, ct.taper, lumen.solved_radius_mm):
        nodes = covered(tree, each)
        drawn, is_closed = float(in_mask[nodes].max()), lumen.radius_mm[each.throat] == 0
        shown = 1.0 if is_closed else each.stenosis
        if lumen.seen[each.throat] and shown >= max(HIDDEN_STENOSIS, drawn + LEAST_DIFFERENCE):
            kind: MismatchKind = "calcium" if calcium_mm3[nodes].sum() >= LEAST_CALCIUM_MM3 else "hidden stenosis"
            closed = nodes[lumen.radius_mm[nodes] == 0]
            found.append(
                _mismatch(kind, lumen, nodes, closed[len(closed) // 2] if is_closed else each.throat, drawn, shown)
            )
            bulges[nodes] = False
    for each in find_narrowings(tree, mask.taper, mask.radius_mm):
        nodes = covered(tree, each)
        shown = float(on_ct[nodes].max())
        is_open = lumen.seen[nodes].all() and not lumen.ending[each.throat]
        if is_open and each.stenosis >= max(LESION_STENOSIS, shown + LEAST_DIFFERENCE):
            found.append(_mismatch("false stenosis", lumen, nodes, each.throat, each.stenosis, shown))
    for nodes in mask.stretches(bulges, 0):
        if calcium_mm3[nodes].sum() >= LEAST_CALCIUM_MM3:
            node = nodes[calcium_mm3[nodes].argmax()]
            found.append(_mismatch("calcium", lumen, nodes, node, in_mask[node], on_ct[node]))
    for nodes in mask.stretches(lumen.ending & lumen.counts & (lumen.radius_mm == 0), SHORTEST_EMPTY_MM):
        found.append(_mismatch("no vessel", lumen, nodes, nodes[0], 0, 0))
    for node, onward in find_open_ends(mask, cta, calibration, ct.radius_mm, least_radius_mm=WIDE_END_MM).items():
        end = _mismatch("runs on", lumen, np.array([node]), node, 0, onward.occluded_mm > 0)
        ends = end.position_ras_mm, as_position(onward.run.points_ras_mm[-1])
        found.append(
            replace(end, ct_diameter_mm=round(2 * onward.radius_mm, 2), length_mm=onward.length_mm, ends_ras_mm=ends)
        )
    return found


def find_unseen(lumen: CtLumen) -> tuple[Unseen, ...]:
    mask, tree = lumen.mask, lumen.mask.tree
    reasons = {
        "the scan does not cover it": np.isnan(lumen.radius_mm),
        "calcium, a stent, motion or noise hides its lumen": np.isfinite(lumen.radius_mm) & ~lumen.ending,
    }
    return tuple(
        Unseen(
            position_ras_mm=tree.position(middle := nodes[len(nodes) // 2]),
            territory=mask.artery(middle),
            place=mask.branches.place(middle),
            length_mm=round(float(tree.step_mm[nodes].sum()), 1),
            ends_ras_mm=(tree.position(nodes[0]), tree.position(nodes[-1])),
            reason=reason,
        )
        for reason, marked in reasons.items()
        for nodes in mask.stretches(marked & lumen.counts & ~lumen.seen, SHORTEST_UNSEEN_MM)
    )


def ct_agreement(lumen: CtLumen, missed_mm: float) -> float | None:
    """`missed_mm` is the length of artery that the CT shows and the mask lacks."""
    step_mm, judged = lumen.mask.tree.step_mm, lumen.seen & lumen.counts
    agrees = np.interp(np.abs(lumen.mask.radius_mm / lumen.radius_mm.clip(min=1e-3) - 1), AGREES, (1, 0))
    return float(step_mm[judged] @ agrees[judged] / (step_mm[judged].sum() + missed_mm)) if judged.any() else None


def _stenosis(anatomy: Anatomy) -> np.ndarray:
    return (1 - anatomy.radius_mm / anatomy.taper.healthy_radius_mm).clip(min=0) * anatomy.taper.own


def _calcium_mm3(mask: Anatomy, cta: Image, calibration: Calibration) -> np.ndarray:
    """How much of the mask round each node is brighter than any blood."""
    vessels = mask.tree.vessels
    voxels, grid = vessels.shape.mask.voxels, vessels.shape.mask.grid
    bright = sample(cta, grid.to_ras(voxels.indices)) > CALCIUM_SHARE * calibration.blood_hu + CALCIUM_MARGIN_HU
    return np.bincount(vessels.wall.nodes_of(np.flatnonzero(bright)), minlength=len(vessels)) * grid.voxel_mm3


def _mismatch(kind: MismatchKind, lumen: CtLumen, nodes: np.ndarray, node: int, drawn: float, shown: float) -> Mismatch:
    mask, tree = lumen.mask, lumen.mask.tree
    return Mismatch(
        kind=kind,
        position_ras_mm=tree.position(node),
        territory=mask.artery(node),
        place=mask.branches.place(node),
        mask_diameter_mm=round(2 * float(mask.radius_mm[node]), 2),
        ct_diameter_mm=round(2 * float(lumen.radius_mm[node]), 2),
        mask_stenosis=round(float(drawn), 2),
        ct_stenosis=round(float(shown), 2),
        length_mm=round(float(tree.step_mm[nodes[1:]].sum()), 1),
        ends_ras_mm=(tree.position(nodes[0]), tree.position(nodes[-1])),
    )

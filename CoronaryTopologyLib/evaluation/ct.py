"""A case's gaps, read on its CTA."""

from dataclasses import replace

import numpy as np

from ..centreline.graph import Vessels
from ..findings.values import Break
from ..lumen.calibration import Calibration, calibrate
from ..lumen.findings import Reading
from ..lumen.following import measure_gap
from ..lumen.placement import check_overlap, misplacement
from ..lumen.reading import read_gap
from ..tree.rooted import Tree
from ..volumes.cta import checked_cta
from ..volumes.image import Image
from .comparison import Comparison
from .stumps import Stumps, sections_of

SURELY_ARTERY_MM = 30.0  # a shorter piece may be a wide vein, which would set the level of blood
CALIBRATING_SECTIONS = 4000  # all of a heart's, so that an edit in one place hardly moves the calibration


def read_gaps(comparison: Comparison, cta: Image, calibration: Calibration | None) -> tuple[Break, ...]:
    """The breaks, each gap with what the CT suggests is in it."""
    tree = comparison.anatomies.basis.tree
    stumps, is_reference = Stumps(tree.vessels), comparison.anatomies.reference is not None

    def read(found: Break) -> Break:
        if found.ends_ras_mm is None:
            return found
        if calibration is None:
            return replace(found, ct="unclear", ct_reading=Reading(reason="the mask does not lie on the CT's vessels"))
        ends = np.array(found.ends_ras_mm)
        first, last = tree.vessels.node_tree.query(tree.vessels.from_ras(ends))[1].tolist()
        before, after, guess = stumps.at(first, ends[1]), stumps.at(last, ends[0]), None
        if is_reference:
            before, after = replace(before, is_side=False), replace(after, is_side=False)
            guess = np.vstack([before.steady[0], _between(tree, first, last), after.steady[0]])
        verdict, reading = read_gap(measure_gap(cta, calibration, before, after, guess))
        return replace(found, ct=verdict, ct_reading=reading)

    return tuple(map(read, comparison.breaks))


def calibrated_on(cta: Image, vessels: Vessels) -> tuple[Calibration | None, list[str]]:
    """None if the CT cannot be read along these vessels; and the doubts. Raises `InputError` for the wrong image."""
    mask, sections = vessels.shape.mask, sections_of(vessels)
    check_overlap(cta, mask)
    doubts = list(dict.fromkeys(checked_cta(cta).notes))
    if not len(sections.radii_mm):
        return None, doubts
    if doubt := misplacement(cta, sections, mask.name):
        return None, [doubt, *doubts]
    arteries = sections_of(vessels, least_piece_mm=SURELY_ARTERY_MM, most=CALIBRATING_SECTIONS)
    return calibrate(cta, arteries) or calibrate(cta, sections), doubts


def _between(tree: Tree, first: int, last: int) -> np.ndarray:
    return tree.vessels.points_ras_mm[tree.forest.path_between(first, last)]

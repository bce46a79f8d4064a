"""A lesion between the aorta and a mask that starts beyond it. A network often loses just that stretch."""

from collections.abc import Iterator

import numpy as np

from ..geometry.lines import unit
from ..lumen.aorta import aorta_behind
from ..lumen.calibration import Calibration
from ..lumen.course import STEP_MM, Stump
from ..lumen.following import measure_gap
from ..lumen.reading import read_gap
from ..naming.anatomy import Anatomy
from ..volumes.image import Image
from .values import Mismatch

STUMP_MM, INSIDE_MM = 10.0, 2.0  # of the artery, and of the aorta, that are read with the stretch


def find_late_starts(anatomy: Anatomy, cta: Image, calibration: Calibration) -> Iterator[Mismatch]:
    tree, points = anatomy.tree, anatomy.tree.vessels.points_ras_mm
    for ostium in tree.ostia.values():
        path = tree.forest.path_to(int((tree.depth_mm * (tree.root == ostium) * tree.perfused).argmax()))
        nodes = path[tree.depth_mm[path] <= STUMP_MM]
        if nodes[0] != ostium or tree.in_aorta[path].any() or tree.vessels.on_aorta[nodes].any():
            continue
        after = Stump(points[nodes], float(np.median(anatomy.radius_mm[nodes])))
        if after.heading is None or (wall := aorta_behind(cta, calibration, points[ostium], after.heading)) is None:
            continue
        before = Stump(wall + np.outer([0, INSIDE_MM], unit(wall - points[ostium])), after.radius_mm, is_side=True)
        verdict, reading = read_gap(measure_gap(cta, calibration, before, after))
        if verdict in ("narrowed", "no lumen") and reading.narrowest_ras_mm:
            diameter_mm = reading.min_diameter_mm or 0
            yield Mismatch(
                kind="hidden stenosis",
                position_ras_mm=reading.narrowest_ras_mm,
                territory=anatomy.artery(ostium),
                place=anatomy.branches.place(ostium),
                mask_diameter_mm=0.0,
                ct_diameter_mm=diameter_mm,
                ct_stenosis=round(max(1 - diameter_mm / (2 * after.radius_mm), 0), 2),
                length_mm=STEP_MM * len(reading.path_ras_mm),
                ends_ras_mm=(reading.path_ras_mm[0], tree.position(ostium)),
            )

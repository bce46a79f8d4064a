"""Where the CT shows the aorta, it settles the ostia."""

from dataclasses import replace

import numpy as np

from ..geometry.lines import unit
from ..lumen.aorta import opens_into_aorta
from ..lumen.calibration import Calibration
from ..volumes.image import Image
from .traced import TracedMask


def with_ostia_on(cta: Image, calibration: Calibration | None, traced: TracedMask) -> TracedMask:
    """The same object, with all that it has kept, if the CT only confirms what the mask's shape says."""
    search, vessels = traced.search, traced.vessels
    if calibration is None or vessels.is_noise:
        return traced
    nodes = search.starts.nodes
    points = vessels.points_ras_mm[nodes]
    headings = unit(vessels.to_ras(vessels.points_mm[nodes] + vessels.far_outwards[nodes]) - points)
    at_aorta = nodes[opens_into_aorta(cta, calibration, points, headings)]
    if np.isin(list(search.best.values()), at_aorta).all() and not search.rivals:
        return traced
    settled = replace(search, at_aorta=tuple(at_aorta.tolist()))
    if (settled.best, settled.rivals) == (search.best, search.rivals):
        return traced
    seen = TracedMask(traced.mask)
    seen.shape, seen.search = traced.shape, settled
    return seen

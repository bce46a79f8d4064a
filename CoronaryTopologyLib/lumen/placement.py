"""Whether a mask and a CTA belong together."""

import numpy as np

from ..errors import InputError
from ..input_names import located
from ..volumes.grid import as_position
from ..volumes.image import Image
from ..volumes.mask import Mask
from .calibration import Sections, on_vessels
from .sampling import sample

LEAST_ON_VESSELS = 0.5
"""Of a mask's centreline. The thinnest branches are too faint to count even when all is well."""
BRIGHTEST_TISSUE_HU = 600
"""Of the fat and muscle round an artery. Blood tells nothing: at 40 keV it reads as it would with an offset."""
BEYOND_WALL_MM = 2.0


def check_overlap(cta: Image, mask: Mask) -> None:
    points = mask.grid.to_ras(mask.voxels.indices[:: len(mask.voxels) // 5000 + 1])
    if len(points) and np.isnan(sample(cta, points)).all():
        centres = as_position(points.mean(axis=0)), as_position(cta.grid.corners_ras_mm.mean(axis=0))
        raise InputError(
            f"{located(mask.name)} and {located(cta.name)} do not overlap in space: they are centred on "
            f"{centres[0]} and {centres[1]} RAS mm. Check that they are of one case, and that "
            "neither header was reset."
        )


def misplacement(cta: Image, sections: Sections, mask_name: str) -> str | None:
    """A sentence, if the mask plainly does not lie on the CT's vessels. Vessels that are not in HU are refused."""
    covered = np.isfinite(sample(cta, sections.points_ras_mm))
    if not covered.any():
        return f"{cta.name} covers none of the centreline of {mask_name}, so no gap is read on it."
    on = on_vessels(cta, sections[covered])
    if on.mean() < LEAST_ON_VESSELS:
        return (
            f"{mask_name} does not lie on the vessels of {cta.name}: only {on.mean():.0%} of its centreline is "
            "brighter than what surrounds it. They may be of different scans or phases, or the CT may lack contrast. "
            "No gap is read on it."
        )
    around_hu = sections.rings(cta, sections.radii_mm[:, None] + BEYOND_WALL_MM)
    if (level_hu := np.nanmedian(around_hu)) > BRIGHTEST_TISSUE_HU:
        raise InputError(
            f"The tissue round the arteries in {located(cta.name)} reads {level_hu:.0f}, so it is not in "
            "Hounsfield units; its rescale intercept may not have been applied. Give the original CTA."
        )
    return None

"""What a solved tree says against its own FFR."""

import numpy as np

from ..anatomy.taper import LESION_STENOSIS
from ..settings import ARTERIES, POSITIVE_FFR
from .decision import Uncertainty
from .solution import Solution

RESOLVED_VOXELS = 3.0
"""A throat narrower than this reads too wide, and FFR is steep in its width."""
CLEARLY_NEGATIVE_FFR = {"mild": 0.85, "worse": 0.88}
"""By grade. Above it the range, which narrows the whole tree at once, overstates what one throat can hide."""


def unexplained_positives(solution: Solution) -> list[str]:
    """A doubt for each artery whose FFR is positive only where no lesion lies upstream."""
    tree, names = solution.anatomy.tree, solution.anatomy.names
    positive = solution.read & (solution.ffr <= POSITIVE_FFR)
    explained = tree.forest.at_or_below(
        tree.marks([each.start for each in solution.narrowings if each.stenosis >= LESION_STENOSIS])
    )
    return [
        f"the {ARTERIES[name]}'s FFR is {POSITIVE_FFR:.2f} or less with no lesion to explain it: the mask may be too "
        "thin, or the demand too high"
        for name in np.setdiff1d(names[positive], names[positive & explained])
    ]


def unresolved_throats(solution: Solution) -> list[Uncertainty]:
    """Lesions that the voxels cannot size, and that would be positive within the range of demand and radius."""
    anatomy, tree = solution.anatomy, solution.anatomy.tree
    resolved_mm = RESOLVED_VOXELS * np.cbrt(tree.vessels.shape.mask.grid.voxel_mm3)
    could_be_positive = solution.read & (np.min([solution.ffr, *solution.varied_ffr], axis=0) <= POSITIVE_FFR)
    arteries = [
        anatomy.artery(each.throat)
        for each in solution.narrowings
        if each.stenosis >= LESION_STENOSIS
        and 2 * solution.radius_mm[each.throat] < resolved_mm
        and solution.ffr[could_be_positive & tree.forest.below(each.throat)].min(initial=1)
        < CLEARLY_NEGATIVE_FFR["mild" if each.stenosis < 0.5 else "worse"]
    ]
    return [
        Uncertainty(each, f"a lesion in the {each} is too few voxels wide to be sized, and may be positive")
        for each in arteries
    ]

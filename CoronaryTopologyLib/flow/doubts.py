"""What a solved tree says against its own FFR."""

import numpy as np

from ..findings.stenoses import Narrowing
from ..settings import ARTERIES, POSITIVE_FFR
from ..tree.doubts import SHORTEST_MAIN_ARTERY_MM
from ..tree.taper import LESION_STENOSIS
from .decision import Uncertainty
from .lesions import MODERATE_STENOSIS, SEVERE_STENOSIS
from .solution import Solution

AT_THE_OSTIUM_MM = 5.0
RESOLVED_VOXELS = 3.0
"""A throat narrower than this reads too wide, and FFR is steep in its width."""
THREAD_VOXELS = 2.0
"""A mask holds nothing much thinner, so such a throat may be any tighter."""
MAY_BE_SEVERE = SEVERE_STENOSIS - 0.1  # such a throat reads up to 10 points too mild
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
    """Lesions that the voxels cannot size, and that may be all but closed, or positive within the range."""
    anatomy, tree = solution.anatomy, solution.anatomy.tree
    width_voxels = 2 * solution.radius_mm / np.cbrt(tree.vessels.shape.mask.grid.voxel_mm3)
    could_be_positive = solution.read & (np.min([solution.ffr, *solution.varied_ffr], axis=0) <= POSITIVE_FFR)

    def is_unresolved(lesion: Narrowing) -> bool:
        if lesion.stenosis >= MAY_BE_SEVERE and width_voxels[lesion.throat] < THREAD_VOXELS:
            return True
        least_ffr = solution.ffr[could_be_positive & tree.forest.below(lesion.throat)].min(initial=1)
        return (
            width_voxels[lesion.throat] < RESOLVED_VOXELS
            and least_ffr < CLEARLY_NEGATIVE_FFR["mild" if lesion.stenosis < MODERATE_STENOSIS else "worse"]
        )

    lesions = [each for each in solution.narrowings if each.stenosis >= LESION_STENOSIS]
    arteries = [anatomy.artery(each.throat) for each in lesions if is_unresolved(each)]
    return [
        Uncertainty(each, f"a lesion in the {each} is too few voxels wide to be sized, and may be positive")
        for each in arteries
    ]


def gaps_at_the_left_ostium(solution: Solution) -> list[Uncertainty]:
    """With little or no left main, the ostium may have been put beyond such a gap, and on the wrong side of it."""
    tree = solution.anatomy.tree
    at_ostium = (tree.root == tree.ostia.get("left")) & (tree.depth_mm <= AT_THE_OSTIUM_MM)
    below_mm = tree.forest.from_tips(tree.step_mm) - tree.step_mm
    found = any(at_ostium[link.source] and below_mm[link.target] >= SHORTEST_MAIN_ARTERY_MM for link in tree.links)
    return [Uncertainty("LM", "a gap right at the left ostium may be in either of its arteries")] * found

"""What a solved tree says against its own FFR."""

import numpy as np

from ..settings import ARTERIES, POSITIVE_FFR
from ..tree.doubts import SHORTEST_MAIN_ARTERY_MM
from ..tree.taper import LESION_STENOSIS
from .decision import Uncertainty
from .solution import Solution
from .values import TreeFlow

AT_THE_OSTIUM_MM = 5.0
LIKELY_ENOUGH = 0.25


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


def may_be_positive(flow: TreeFlow) -> list[Uncertainty]:
    return [
        Uncertainty(artery, f"the {artery}'s FFR may well be {POSITIVE_FFR:.2f} or less")
        for artery, territory in flow.territories.items()
        if (territory.probability_positive or 0) > LIKELY_ENOUGH and (territory.min_ffr or 0) > POSITIVE_FFR
    ]


def gaps_at_the_left_ostium(solution: Solution) -> list[Uncertainty]:
    """With little or no left main, the ostium may have been put beyond such a gap, and on the wrong side of it."""
    tree = solution.anatomy.tree
    at_ostium = (tree.root == tree.ostia.get("left")) & (tree.depth_mm <= AT_THE_OSTIUM_MM)
    below_mm = tree.forest.from_tips(tree.step_mm) - tree.step_mm
    found = any(at_ostium[link.source] and below_mm[link.target] >= SHORTEST_MAIN_ARTERY_MM for link in tree.links)
    return [Uncertainty("LM", "a gap right at the left ostium may be in either of its arteries")] * found

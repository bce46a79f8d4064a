"""The flow that a tree would carry with no lesion: how much enters, how it splits, and where it drains."""

from collections import defaultdict

import numpy as np

from ..naming.anatomy import Anatomy
from ..settings import WHOLE_HEART_ML_S
from ..names import Side

HYPERAEMIA_ML_MIN_G = 3.6
TYPICAL_RADIUS_MM, TYPICAL_ML_S = 1.5, 2.4
"""A 3 mm artery at 34 cm/s."""
INLET_DEPTHS_MM = (3.0, 8.0, 13.0)
"""A tree's inlet is the narrowest of its healthy cross-sections at these depths, so that a flare does not count."""
TRUNK_HEADROOM, BRANCH_HEADROOM = 1.08, 1.2
"""A vessel may carry this much more than suits its calibre: in the trunk for the radii's noise, and beyond a fork
because real forks scatter round Murray's law."""
LEAST_OF_LIMIT, SMALL_BRANCH_SHARE = 0.8 / BRANCH_HEADROOM, 0.125
"""However little of a branch the mask holds, it claims 80% of what suits it, up to this share of its fork's flow."""
DRAIN_EVERY_MM = 4.0


def demand_of_mass(mass_g: float) -> float:
    return mass_g * HYPERAEMIA_ML_MIN_G / 60


def demand_of_size(anatomy: Anatomy, exponent: float) -> float:
    """What suits the trees' inlets. Labels thicker than any lumen still draw no more than a whole heart."""
    return min(TYPICAL_ML_S * sum(inlet_sizes(anatomy, exponent).values()), WHOLE_HEART_ML_S)


def split_demand(anatomy: Anatomy, demand_ml_s: float, exponent: float) -> dict[Side, float]:
    sizes = inlet_sizes(anatomy, exponent)
    return {side: demand_ml_s * size / sum(sizes.values()) for side, size in sizes.items()}


def inlet_sizes(anatomy: Anatomy, exponent: float) -> dict[Side, float]:
    """As multiples of a typical artery's flow. Zero for an ostium that feeds nothing."""
    tree = anatomy.tree
    size = (anatomy.taper.healthy_radius_mm / TYPICAL_RADIUS_MM) ** exponent
    sizes = {}
    for side, ostium in tree.ostia.items():
        own = tree.carrying & (tree.root == ostium)
        cuts = (own & (tree.depth_mm >= depth) & (tree.depth_mm - tree.step_mm < depth) for depth in INLET_DEPTHS_MM)
        sizes[side] = float(min((size[cut].sum() for cut in cuts if cut.any()), default=size[ostium] * own.any()))
    return sizes


def healthy_flow(anatomy: Anatomy, demands_ml_s: dict[Side, float], exponent: float) -> np.ndarray:
    """On the step to each node, beyond gaps too.

    No vessel carries more than suits its healthy calibre: the rest drains by branches that the mask lacks. Within that
    limit a fork splits its flow by what lies downstream, so a short thick branch cannot starve a long artery.
    """
    tree, forest = anatomy.tree, anatomy.tree.forest
    flow, per_size = np.zeros(len(tree.vessels)), np.zeros(len(tree.vessels))
    for side, size in inlet_sizes(anatomy, exponent).items():
        if size:
            flow[tree.ostia[side]], per_size[tree.ostia[side]] = demands_ml_s[side], demands_ml_s[side] / size
    nodes = forest.order[tree.carrying[forest.order] & (forest.parent[forest.order] >= 0)]
    after_fork = (np.bincount(forest.parent[nodes], minlength=len(flow)) > 1)[forest.upstream] & (forest.parent >= 0)
    size = (anatomy.taper.calibre_mm / TYPICAL_RADIUS_MM) ** exponent
    limit = per_size[tree.root] * size * np.where(forest.at_or_below(after_fork), BRANCH_HEADROOM, TRUNK_HEADROOM)
    stage = tree.depth_mm // DRAIN_EVERY_MM  # draining at every node would only make the network larger
    drains = (stage != stage[forest.upstream]) & (tree.depth_mm > INLET_DEPTHS_MM[-1])
    downstream = forest.from_tips(size * tree.step_mm * tree.carrying) + 1e-9

    children = defaultdict(list)
    for node, parent in zip(nodes.tolist(), forest.parent[nodes].tolist(), strict=True):
        children[parent].append(node)
    for parent, branches in children.items():
        if len(branches) > 1:
            limits = limit[branches]
            if tree.depth_mm[parent] < INLET_DEPTHS_MM[-1]:  # these branches are the inlet, so they take it all
                limits = limits * max(1, flow[parent] / limits.sum())
            least = np.minimum(LEAST_OF_LIMIT * limits, SMALL_BRANCH_SHARE * flow[parent])
            claims = np.maximum(flow[parent] * downstream[branches] / downstream[branches].sum(), least)
            flow[branches] = _shares(flow[parent], claims + 1e-12, limits)
        else:
            (node,) = branches
            flow[node] = min(flow[parent], limit[node]) if drains[node] else flow[parent]
    return flow


def _shares(flow: float, weights: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """In proportion to the weights; what is over one branch's limit goes to the others."""
    shares = np.zeros(len(weights))
    order = np.argsort(limits / weights)
    for turn, branch in enumerate(order):
        shares[branch] = min(limits[branch], flow * weights[branch] / weights[order[turn:]].sum())
        flow -= shares[branch]
    return shares

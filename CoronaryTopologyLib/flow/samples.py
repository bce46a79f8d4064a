"""How unsure an FFR is: the physiological model, solved again for samples of all that a mask leaves open.

Each source of doubt has one draw for the whole heart, so the samples do not depend on how the nodes are numbered.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from ..settings import ARTERIES, Artery
from . import kirchhoff
from .circuit import Segments
from .physiological import Model
from .resolution import resolution_mm

SAMPLES, SEED = 100, 0
INTERVAL = (0.05, 0.95)
# Standard deviations: of a radius in the mask's real voxels, and of the logarithms of factors.
WALL_VOXELS, THROAT_VOXELS = 0.06, 0.2
DEMAND_SPREAD, LOSS_SPREAD = 0.3, 0.12
THROAT_STENOSIS = (0.15, 0.45)
"""From the one to the other, a wall becomes a throat."""
THREAD_VOXELS, RESOLVED_VOXELS = 1.5, 3.0
THREAD_STENOSIS = (0.45, 0.65)
"""A mask holds nothing much thinner than a thread. So as a throat nears the first of those widths and the second of
these stenoses, it may be tighter than it reads, with this chance:"""
TIGHTER_CHANCE = 0.5
SPREAD_PER_MEAN_ERROR = 1.6  # a normal distribution's is 1.25, but a scan is never quite like the drawn ones
LEAST_WIDTH = 0.6
"""As a share of the width that was read."""


def _latin_hypercube(dimensions: int) -> np.ndarray:
    """(dimensions, SAMPLES), each row spread evenly between 0 and 1."""
    ranks = np.tile(np.arange(SAMPLES), (dimensions, 1))
    return (np.random.default_rng(SEED).permuted(ranks, axis=1) + 0.5) / SAMPLES


def sampled_minima(
    model: Model, read: np.ndarray, demand_is_held: bool, error_mm: np.ndarray | None = None
) -> dict[Artery, np.ndarray]:
    """For each artery with a node that is `read`, the least FFR among them in each sample.

    Radii that were measured on the CT come with `error_mm`, the mean error of each.
    """
    anatomy, tree = model.anatomy, model.anatomy.tree
    if not read.any():
        return {}
    wall, throat, demand, loss = _latin_hypercube(4)
    outlet_resistance, labels = model.outlet_resistance, np.where(read, anatomy.names, -1)
    changes = tree.forest.of_children(tree.flowing & (labels != labels[tree.forest.upstream])) > 0
    segments = Segments(anatomy, (outlet_resistance > 0) | changes)
    radii_mm = _radii_mm(model, wall, throat) if error_mm is None else _measured_radii_mm(model, error_mm, throat)
    network = segments.network(*model.losses(radii_mm), outlet_resistance[:, None])
    losses, demands = np.exp(LOSS_SPREAD * ndtri(loss)), np.exp(DEMAND_SPREAD * ndtri(demand) * (not demand_is_held))
    network = replace(
        network,
        resistance=network.resistance * losses,
        expansion=network.expansion * losses,
        outlet_resistance=network.outlet_resistance / demands,
    )
    ffr, labels = network.ffr(kirchhoff.solve(network)), labels[segments.heads]
    return {ARTERIES[name]: ffr[labels == name].min(axis=0) for name in np.unique(labels[labels >= 0])}


def _radii_mm(model: Model, wall: np.ndarray, throat: np.ndarray) -> np.ndarray:
    """(N, SAMPLES). The voxels' errors even out along a wall, but not in the few sections that make a throat."""
    voxel_mm, radius_mm = resolution_mm(model.anatomy.tree.vessels.shape.mask), model.radius_mm
    stenosis, width_voxels = 1 - radius_mm / model.anatomy.taper.healthy_radius_mm, 2 * radius_mm / voxel_mm
    throatness = np.interp(stenosis, THROAT_STENOSIS, (0, 1))
    threadness = np.interp(stenosis, THREAD_STENOSIS, (0, 1))
    threadness *= np.interp(width_voxels, (THREAD_VOXELS, RESOLVED_VOXELS), (1, 0))
    shifts = np.column_stack([np.full(len(radius_mm), WALL_VOXELS), THROAT_VOXELS * throatness])
    sampled_mm = radius_mm[:, None] + voxel_mm * shifts @ ndtri([wall, throat])
    threads = np.flatnonzero(threadness)
    sampled_mm[threads] *= 1 - np.outer(threadness[threads], (1 - throat / TIGHTER_CHANCE).clip(min=0))
    return np.maximum(sampled_mm, LEAST_WIDTH * radius_mm[:, None])


def _measured_radii_mm(model: Model, error_mm: np.ndarray, throat: np.ndarray) -> np.ndarray:
    """(N, SAMPLES). An error all along a vessel moves its demand too, so only that in a throat counts."""
    radius_mm = model.radius_mm[:, None]
    throatness = np.interp(1 - model.radius_mm / model.anatomy.taper.healthy_radius_mm, THROAT_STENOSIS, (0, 1))
    sampled_mm = radius_mm + np.outer(SPREAD_PER_MEAN_ERROR * error_mm * throatness, ndtri(throat))
    return np.maximum(sampled_mm, LEAST_WIDTH * radius_mm)

"""Scoring one whole validation case."""

import numpy as np
import torch
from torch import nn

from CoronaryTopologyLib.metrics.connectedness import bcs
from CoronaryTopologyLib.segmentation.resampling import foreground
from CoronaryTopologyLib.segmentation.windows import vessel_margin
from CoronaryTopologyLib.settings import Settings
from CoronaryTopologyLib.topology.skeleton import Skeleton
from CoronaryTopologyLib.topology.thinning import thin
from CoronaryTopologyLib.volumes.voxels import VoxelSet

from ..data.cache import CachedCase
from ..data.patches import VOLUMES, Patch, collate
from ..losses.objective import topology_loss
from ..recipe import Recipe

OVERLAP = 0.25  # at the 0.75 of inference, validating would take longer than training
FLOODED = 5  # times the label's volume: such a prediction is no tree, and is slow to thin


def validate(network: nn.Module, case: CachedCase, recipe: Recipe) -> dict[str, float | None]:
    """Dice on the network's grid, BCS on the native one, and the loss's topology term."""
    volumes = {name: case.array(name) for name in VOLUMES}
    margin = vessel_margin(network, np.asarray(volumes["image"], np.float32), recipe.window_size, OVERLAP)
    if not np.isfinite(margin).all():
        raise FloatingPointError(f"the network's output on the validation case {case.case.name} is not finite")
    predicted, true = np.count_nonzero(margin > 0), np.count_nonzero(volumes["label"])
    shared = np.count_nonzero(margin[volumes["label"]] > 0)
    scores: dict[str, float | None] = {"val_dice": float(2 * shared / (predicted + true)), "val_bcs": None}
    if predicted <= FLOODED * true:
        skeleton = Skeleton(thin(foreground(margin, case.grid, case.stored.las)))
        scores["val_bcs"] = bcs(skeleton, Skeleton(VoxelSet(np.array(case.array("skeleton")))), Settings())
    if recipe.is_fine_tune:
        device = next(network.parameters()).device
        whole = collate([Patch(volumes, case.array("stubs"), case.case.name)])
        whole = whole._replace(label=whole.label.to(device), tube=whole.tube.to(device))
        probability = torch.from_numpy(margin).to(device).sigmoid()[None]
        scores["val_topology_term"] = float(topology_loss(recipe.loss, probability, whole))
    return scores

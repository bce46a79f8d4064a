"""Scoring one whole validation case."""

import math

import numpy as np
import torch
from torch import nn

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.evaluation.chosen_scores import score_masks
from CoronaryTopologyLib.segmentation.resampling import foreground
from CoronaryTopologyLib.segmentation.windows import vessel_margin
from CoronaryTopologyLib.settings import Settings
from CoronaryTopologyLib.volumes.mask import Mask

from ..data.cache import CachedCase
from ..data.patches import POINTS, VOLUMES, Patch, collate
from ..losses.objective import topology_loss
from ..recipe import Recipe

OVERLAP = 0.25  # at the 0.75 of inference, validating would take longer than training
FLOODED = 5  # times the label's volume: such a prediction is no tree, and is slow to trace
TREE_SCORES = ("bcs", "breaks")


def validate(network: nn.Module, case: CachedCase, recipe: Recipe) -> dict[str, float | None]:
    """Dice on the network's grid, BCS and breaks on the native one, and the loss's topology term."""
    volumes = {name: case.array(name) for name in VOLUMES}
    margin = vessel_margin(network, np.asarray(volumes["image"], np.float32), recipe.window_size, OVERLAP)
    if not np.isfinite(margin).all():
        raise FloatingPointError(f"the network's output on the validation case {case.case.name} is not finite")
    predicted, true = np.count_nonzero(margin > 0), np.count_nonzero(volumes["label"])
    shared = np.count_nonzero(margin[volumes["label"]] > 0)
    scores: dict[str, float | None] = {"val_dice": float(2 * shared / (predicted + true))}
    found = tree_scores(margin, case) if predicted <= FLOODED * true else {}
    scores |= {f"val_{key}": found.get(key) for key in TREE_SCORES}
    if recipe.is_fine_tune:
        device = next(network.parameters()).device
        whole = collate([Patch(volumes, {name: case.array(name) for name in POINTS}, case.case.name)])
        whole = whole._replace(label=whole.label.to(device), tube=whole.tube.to(device))
        probability = torch.from_numpy(margin).to(device).sigmoid()[None]
        scores["val_topology_term"] = float(topology_loss(recipe.loss, probability, whole))
    return scores


def tree_scores(margin: np.ndarray, case: CachedCase) -> dict[str, float]:
    """Those that are defined: `TopologyMetric`'s values, with no dense copy of the native grid."""
    try:
        prediction = Mask(case.stored, foreground(margin, case.grid, case.stored.las))
    except InputError:  # too many voxels to be arteries
        return {}
    scores = score_masks(prediction, case.label, TREE_SCORES, Settings())
    return {key: value for key, value in scores.items() if not math.isnan(value)}

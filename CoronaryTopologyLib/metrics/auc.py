"""The area under the ROC curve of a probability map."""

import numpy as np

from ..volumes.alignment import nearest_index, same_grid
from ..volumes.image import Image
from ..volumes.mask import Mask
from .overlap import share


def probability_auc(probability: Image, reference: Mask) -> float | None:
    """The chance that a reference voxel outranks a background voxel; a tie counts half."""
    grid = reference.grid
    on_grid, indices = same_grid(probability.grid, grid), reference.voxels.indices
    positives = np.sort(probability.values[tuple(indices.T)] if on_grid else _sample(probability, reference, indices))
    plane_indices = np.indices((*grid.shape[:2], 1)).reshape(3, -1).T
    doubled_wins = 0
    for plane in range(grid.shape[2]):
        if on_grid:
            values = probability.values[:, :, plane]
        else:
            values = _sample(probability, reference, plane_indices + np.array([0, 0, plane]))
        ranked = np.sort(values, axis=None)
        doubled_wins += int((np.searchsorted(ranked, positives) + np.searchsorted(ranked, positives, "right")).sum())
    count = len(positives)
    # Positives were ranked against each other too, which added count² to the doubled wins.
    return share(doubled_wins - count**2, 2 * count * (int(np.prod(grid.shape)) - count))


def _sample(probability: Image, reference: Mask, indices: np.ndarray) -> np.ndarray:
    source = nearest_index(probability.grid.to_index(reference.grid.to_ras(indices)))
    inside = probability.grid.holds(source)
    values = np.zeros(len(indices), np.float32)
    values[inside] = probability.values[tuple(source[inside].T)]
    return values

"""BCR (Owusu-Ansah et al. 2026): whether two skeletons have the same branches, connected or not."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..topology.shape import Shape
from .overlap import share

MIN_BRANCH_VOXELS = 4
MATCH_MM = 3.0


def branch_recall_and_precision(prediction: Shape, reference: Shape) -> tuple[float | None, float | None]:
    """The matched fractions of reference and of predicted branches, paired one to one, closest first."""
    predicted, wanted = _branches_mm(prediction), _branches_mm(reference)
    used_predicted: set[int] = set()
    used_wanted: set[int] = set()
    pairs = [(_chamfer_mm(predicted[p], wanted[w]), p, w) for p, w in _close_pairs(predicted, wanted)]
    for distance, p, w in sorted(pairs):
        if distance <= MATCH_MM and p not in used_predicted and w not in used_wanted:
            used_predicted.add(p)
            used_wanted.add(w)
    return share(len(used_wanted), len(wanted)), share(len(used_predicted), len(predicted))


def _branches_mm(shape: Shape) -> list[np.ndarray]:
    return [shape.in_mm(branch) for branch in shape.skeleton.branches if len(branch) >= MIN_BRANCH_VOXELS]


def _close_pairs(first: list[np.ndarray], second: list[np.ndarray]) -> list[list[int]]:
    """Branches can match only if some two of their points lie within the matching distance."""
    if not first or not second:
        return []
    trees = [KDTree(np.concatenate(branches)) for branches in (first, second)]
    owners = [np.repeat(np.arange(len(branches)), list(map(len, branches))) for branches in (first, second)]
    close = trees[0].sparse_distance_matrix(trees[1], MATCH_MM + 0.01, output_type="ndarray")
    codes = np.unique(owners[0][close["i"]] * len(second) + owners[1][close["j"]])
    return np.column_stack(np.divmod(codes, len(second))).tolist()


def _chamfer_mm(first: np.ndarray, second: np.ndarray) -> float:
    """The mean of the two directed means, rounded so that a header's rounding cannot reorder ties."""
    distances = cdist(first, second)
    return round(float(distances.min(axis=0).mean() + distances.min(axis=1).mean()) / 2, 5)

"""The worker's part of mending. Like `repair`, it never sees the reference."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from CoronaryTopologyLib import Settings
from CoronaryTopologyLib.mending.findings import Join
from CoronaryTopologyLib.progress import Progress
from CoronaryTopologyLib.settings import Position
from CoronaryTopologyLib.volumes.mask import Mask
from CoronaryTopologyLib.volumes.voxels import VoxelSet, keys_of

from . import tasks
from .packed import Packed
from .snapshot import Snapshot

Ends = tuple[Position, Position]


class Proposed(NamedTuple):
    joins: list[Join]
    doubts: list[str]
    added: Snapshot
    points_ras_mm: np.ndarray
    """The centre of each added voxel."""
    values: np.ndarray
    """For each, the value of the prediction's nearest voxel: its n-th segment has the value n."""


def mend_gap(ends: Ends, prediction: Packed, settings: Settings, *, progress: Progress) -> Proposed:
    from CoronaryTopologyLib.mending.proposing import propose_join

    traced = tasks.traced("prediction", prediction)
    proposal = propose_join(traced, ends, tasks.held_cta(), settings)
    return _proposed([proposal.join], [], proposal.voxels, traced.mask, prediction)


def join_points(ends: Ends, prediction: Packed, settings: Settings, *, progress: Progress) -> Proposed:
    from CoronaryTopologyLib.mending.proposing import propose_path

    traced = tasks.traced("prediction", prediction)
    proposal = propose_path(traced, ends, tasks.held_cta(), settings)
    return _proposed([proposal.join], [], proposal.voxels, traced.mask, prediction)


def mend_all(prediction: Packed, settings: Settings, *, progress: Progress) -> Proposed:
    from CoronaryTopologyLib.mending.growing import grow

    traced = tasks.traced("prediction", prediction)
    grown = grow(traced, tasks.held_cta(), settings, progress)
    return _proposed(grown.joins, grown.doubts, grown.traced.mask.voxels - traced.mask.voxels, traced.mask, prediction)


def _proposed(joins: list[Join], doubts: list[str], added: VoxelSet, mask: Mask, prediction: Packed) -> Proposed:
    from scipy.spatial import KDTree

    points = mask.grid.to_ras(added.indices)
    values = np.ones(len(points), int)
    if prediction.values.cropped and len(points):
        box = prediction.unpacked()
        ijk = np.argwhere(box.array)
        places = ijk @ box.affine[:3, :3].T + box.affine[:3, 3]
        is_vessel = mask.voxels.contains(keys_of(np.rint(mask.grid.to_index(places)).astype(int)))
        values = box.array[tuple(ijk[is_vessel][KDTree(places[is_vessel]).query(points)[1]].T)]
    shown = Snapshot.of_mask(replace(mask, voxels=added), "Proposed mend")
    return Proposed(joins, doubts, shown, points, values.astype(int))

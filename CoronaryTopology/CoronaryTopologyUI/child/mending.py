"""The worker's part of mending, fitting and tracing. Like `repair`, it never sees the reference."""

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
TRACED_NAME = "Traced arteries"


class Voxels(NamedTuple):
    shown: Snapshot
    points_ras_mm: np.ndarray
    """The centre of each."""
    values: np.ndarray
    """For each, the value of the prediction's nearest voxel: its n-th segment has the value n."""


class Proposed(NamedTuple):
    title: str
    """What Undo calls it."""
    sentences: list[str]
    added: Voxels
    removed: Voxels
    guessed_ras_mm: list[Position]
    look_at_ras_mm: Position | None = None

    @property
    def changes_voxels(self) -> bool:
        return len(self.added.values) + len(self.removed.values) > 0


def mend_gap(ends: Ends, prediction: Packed, settings: Settings, *, progress: Progress) -> Proposed:
    from CoronaryTopologyLib.mending.proposing import propose_join

    traced = tasks.traced("prediction", prediction)
    proposal = propose_join(traced, ends, tasks.held_cta(), settings)
    return _mend([proposal.join], [], proposal.voxels, traced.mask, prediction)


def join_points(ends: Ends, prediction: Packed, settings: Settings, *, progress: Progress) -> Proposed:
    from CoronaryTopologyLib.mending.proposing import propose_path

    traced = tasks.traced("prediction", prediction)
    proposal = propose_path(traced, ends, tasks.held_cta(), settings)
    return _mend([proposal.join], [], proposal.voxels, traced.mask, prediction)


def mend_all(prediction: Packed, settings: Settings, *, progress: Progress) -> Proposed:
    from CoronaryTopologyLib.mending.growing import grow

    traced = tasks.traced("prediction", prediction)
    grown = grow(traced, tasks.held_cta(), settings, progress)
    return _mend(grown.joins, grown.doubts, grown.traced.mask.voxels - traced.mask.voxels, traced.mask, prediction)


def fit(around: Position | None, prediction: Packed, settings: Settings, *, progress: Progress) -> Proposed:
    """The stretch `around` a place, or the whole tree."""
    from CoronaryTopologyLib.mending.refining import refine

    cta, traced = tasks.held_cta(), tasks.traced("prediction", prediction)
    assert cta is not None
    refined = refine(traced, cta, settings, around=[around] if around else None)
    added, removed = _difference(traced.mask, refined.mask.voxels, prediction)
    counts = f"Adds {len(added.values):,} voxels (magenta) and removes {len(removed.values):,} (orange)."
    said = counts if len(added.values) + len(removed.values) else "The mask already fits all that the CT shows here."
    guessed = [each.position_ras_mm for each in refined.guesses]
    return Proposed("fit", [said, *refined.warnings], added, removed, guessed)


def trace(points_ras_mm: list[Position], prediction: Packed | None, *, progress: Progress) -> Proposed:
    """With no prediction, on the CTA's grid."""
    from CoronaryTopologyLib.mending.tracing import trace as trace_artery

    cta, traced = tasks.held_cta(), tasks.traced("prediction", prediction) if prediction else None
    assert cta is not None
    drawn = trace_artery(cta, points_ras_mm, traced, progress=progress)
    before = traced.mask if traced else replace(drawn.mask, voxels=VoxelSet.of([]))
    said = [f"Traced {drawn.length_mm:.0f} mm.", *drawn.warnings]
    guessed = [each.position_ras_mm for each in drawn.guesses]
    return Proposed("trace", said, *_difference(before, drawn.mask.voxels, prediction), guessed)


def _mend(joins: list[Join], doubts: list[str], added: VoxelSet, mask: Mask, prediction: Packed) -> Proposed:
    said = [*doubts, *map(_describe, joins)] or ["There is no piece to join."]
    guessed = [each.guessed_ras_mm for each in joins if each.guessed_ras_mm]
    look_at = next((each.position_ras_mm for each in joins if each.status == "joined"), None)
    return Proposed("mend", said, *_difference(mask, mask.voxels | added, prediction), guessed, look_at)


def _describe(join: Join) -> str:
    if join.status == "refused":
        where = f"the {join.territory}" if join.territory else "a loose piece"
        return f"Makes no join at {where}, because {join.reason}."
    what = f"the {join.territory} gap" if join.territory else "a loose piece"
    guess = " Its width is a guess, so the artery will not be called negative." if join.guessed_ras_mm else ""
    return f"Fills {what} with {join.added_voxels} voxels, shown in magenta, because {join.reason}.{guess}"


def _difference(before: Mask, after: VoxelSet, prediction: Packed | None) -> tuple[Voxels, Voxels]:
    """What is added, and what is removed."""
    return _voxels(after - before.voxels, before, prediction), _voxels(before.voxels - after, before, prediction)


def _voxels(voxels: VoxelSet, mask: Mask, prediction: Packed | None) -> Voxels:
    from scipy.spatial import KDTree

    points = mask.grid.to_ras(voxels.indices)
    values = np.ones(len(points), int)
    if prediction and prediction.values.cropped and len(points) and len(mask.voxels):
        box = prediction.unpacked()
        ijk = np.argwhere(box.array)
        places = ijk @ box.affine[:3, :3].T + box.affine[:3, 3]
        is_vessel = mask.voxels.contains(keys_of(np.rint(mask.grid.to_index(places)).astype(int)))
        values = box.array[tuple(ijk[is_vessel][KDTree(places[is_vessel]).query(points)[1]].T)]
    return Voxels(Snapshot.of_mask(replace(mask, voxels=voxels), TRACED_NAME), points, values.astype(int))

"""Redrawing a mask at the lumen that its CT shows, and following its arteries on beyond their ends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from ..evaluation.ct import calibrated_on
from ..evaluation.ostia_on_ct import with_ostia_on
from ..evaluation.traced import TracedMask
from ..findings.ct_lumen import CtLumen, read_lumen
from ..findings.mismatches import SHORTEST_EMPTY_MM, SHORTEST_UNSEEN_MM
from ..findings.open_ends import find_open_ends
from ..findings.stenoses import covered, find_narrowings
from ..geometry.smoothing import Blur
from ..input_names import located
from ..lumen.reading import COARSEST_BLUR_MM, NARROWED
from ..lumen.runs import Run, stretches
from ..naming.anatomy import Anatomy
from ..settings import Position, Settings
from ..topology.forest import label_nodes
from ..volumes.grid import as_position
from ..volumes.image import Image
from ..volumes.mask import Mask
from ..volumes.provenance import Provenance
from .findings import Change, Guess
from .guides import WIDTH_TOLERANCE
from .redrawing import redrawn
from .tracing import NO_LUMEN, TOO_THIN, drawn_radii, guesses_in
from .tubes import tube

NEAR_MM, FARTHEST_MM, BLEND_MM = 6.0, 30.0, 1.0  # round a place: all; what differs; and the step to what stays
CONFIRMED = 2.0  # times the CT's expected error
NOTABLE_MM, NOTABLE_LENGTH_MM = 0.25, 2.0  # of a change of radius


@dataclass(frozen=True, eq=False)
class Refined:
    mask: Mask
    """On the grid of the one given. It carries the places of the guesses."""
    changes: tuple[Change, ...] = ()
    guesses: tuple[Guess, ...] = ()
    warnings: tuple[str, ...] = ()


def refine(traced: TracedMask, cta: Image, settings: Settings, around: Sequence[Position] | None = None) -> Refined:
    """With `around`, only the stretches at those places, and at the scale of the rest of the mask.

    What the CT cannot show stays as it is. An occlusion within an artery is drawn as a thread, and marked as a guess.
    """
    mask = traced.mask
    calibration, doubts = calibrated_on(cta, traced.vessels) if len(mask.voxels) else (None, [])
    anatomy = with_ostia_on(cta, calibration, traced).anatomy(settings)
    if calibration is None or anatomy.tree.is_noise or calibration.blur_mm > COARSEST_BLUR_MM:
        return Refined(
            mask, warnings=(*doubts, f"{cta.name} cannot show the lumen of {mask.name}, so it is not redrawn.")
        )
    lumen, tree = read_lumen(anatomy, cta, calibration), anatomy.tree
    chosen, removed, centres, radius_mm = _targets(lumen)
    scale, within = 1.0, np.ones(len(chosen), bool)
    if around is not None:
        scale = _scale(lumen)
        within = _stretches_at(anatomy, around, np.abs(scale * radius_mm - anatomy.radius_mm) > NOTABLE_MM)
        share = Blur(tree.vessels.points_mm, tree.vessels.edges, BLEND_MM)(1.0 * within)
        share = (2 * share - 1).clip(min=0) * chosen
        chosen, removed = chosen & within, tree.forest.at_or_below(removed & within)
        radius_mm = anatomy.radius_mm + share * (scale * radius_mm - anatomy.radius_mm)
        centres = tree.vessels.points_ras_mm + share[:, None] * (centres - tree.vessels.points_ras_mm)

    solid = tree.vessels.shape.mask.voxels
    voxels = (mask.voxels - solid) | redrawn(anatomy, chosen, centres, radius_mm, removed)
    changes = list(_changes(lumen, chosen, removed, within, radius_mm))
    guesses = list(_guesses(lumen, chosen, centres, radius_mm))
    among = within & ~removed
    for node, onward in find_open_ends(anatomy, cta, calibration, lumen.anatomy.radius_mm, among).items():
        run = _clear_of(onward.run, replace(mask, voxels=voxels), scale)
        if run.seen.any():
            radii_mm = scale * drawn_radii(run) * ~run.closed
            voxels |= tube(mask.grid, np.vstack([centres[node], run.points_ras_mm]), np.append(radii_mm[0], radii_mm))
            guesses += guesses_in(run, mask.grid, np.ones(len(run), bool))
            changes.append(_extension(anatomy, node, run.length_mm, 2 * scale * onward.radius_mm))
    provenance = Provenance(tuple(each.position_ras_mm for each in guesses))
    warnings = [*doubts, *(each.sentence for each in guesses)]
    if unseen_mm := sum(each.length_mm for each in changes if each.kind == "left alone"):
        warnings.append(f"The CT cannot show the lumen along {unseen_mm:.0f} mm, which is left as it was.")
    refined = replace(mask, voxels=voxels, probability=None).with_provenance(provenance)
    return Refined(refined, tuple(changes), tuple(guesses), tuple(warnings))


def _targets(lumen: CtLumen) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The nodes to redraw and those to remove; and each node's centre and radius after that."""
    anatomy, tree = lumen.mask, lumen.mask.tree
    points, closed = tree.vessels.points_ras_mm, lumen.radius_mm == 0
    # No lumen is seen in a vessel that is too thin to judge, whether or not it has one.
    measured = tree.carrying & anatomy.taper.own & lumen.seen & (~closed | (lumen.counts & ~lumen.ending))
    chosen, removed = measured.copy(), np.zeros(len(points), bool)
    shifts, radius_mm = np.zeros_like(points), anatomy.radius_mm.copy()
    for path in anatomy.taper.paths:
        along_mm, sure = tree.depth_mm[path], measured[path]
        empty = path[(lumen.ending & closed)[path]]
        if tree.step_mm[empty[lumen.counts[empty]]].sum() >= SHORTEST_EMPTY_MM:
            removed[empty] = True
        if not sure.any():
            continue
        for part in stretches(~sure):  # brief doubts, and a branch's start within its parent
            nodes = path[part]
            is_brief = tree.step_mm[nodes[anatomy.taper.own[nodes]]].sum() < SHORTEST_UNSEEN_MM
            chosen[nodes] = is_brief & ~tree.in_aorta[nodes] & np.isfinite(lumen.radius_mm[nodes])
        own = chosen[path]
        radius_mm[path[own]] = np.interp(along_mm[own], along_mm[sure], lumen.radius_mm[path[sure]])
        brief = path[own & ~sure & anatomy.taper.own[path] & ~closed[path]]  # it may be a throat
        radius_mm[brief] = np.minimum(radius_mm[brief], lumen.radius_mm[brief])
        if (is_open := sure & ~closed[path]).any():
            for axis, shift_mm in enumerate((lumen.centres_ras_mm - points)[path[is_open]].T):
                shifts[path[own], axis] = np.interp(along_mm[own], along_mm[is_open], shift_mm)
    removed, kept = tree.forest.at_or_below(removed), _confirmed_throats(lumen)
    shifts[kept], radius_mm[kept] = 0, anatomy.radius_mm[kept]
    return chosen & ~removed & ~kept, removed, points + shifts, radius_mm


def _confirmed_throats(lumen: CtLumen) -> np.ndarray:
    """Marks the mask's narrowings that are within the CT's error. A tenth of a mm there moves FFR by as much."""
    anatomy, kept = lumen.mask, lumen.mask.tree.marks([])
    for each in find_narrowings(anatomy.tree, anatomy.taper, anatomy.radius_mm):
        nodes = covered(anatomy.tree, each)
        apart_mm = abs(lumen.radius_mm[nodes].min() - anatomy.radius_mm[each.throat])
        kept[nodes] = max(apart_mm, abs(lumen.excess_mm)) <= CONFIRMED * lumen.error_mm[nodes].max()
    return kept


def _scale(lumen: CtLumen) -> float:
    """How much wider than the CT the mask is drawn. A stretch that did not follow suit would read as a lesion."""
    usual = lumen.seen & lumen.counts & (lumen.radius_mm > 0)
    ratio = float(np.median(lumen.mask.radius_mm[usual] / lumen.radius_mm[usual])) if usual.any() else 1.0
    return ratio / float(np.clip(ratio, 1 / WIDTH_TOLERANCE, WIDTH_TOLERANCE))


def _stretches_at(anatomy: Anatomy, places: Sequence[Position], differs: np.ndarray) -> np.ndarray:
    vessels, within = anatomy.tree.vessels, np.zeros(len(differs), bool)

    def reached(node: int, marked: np.ndarray) -> np.ndarray:
        parts = label_nodes(vessels.edges[marked[vessels.edges].all(axis=1)], len(marked))
        return parts == parts[node]

    for place in places:
        if (node := vessels.node_at(place)) is None:
            raise InputError(f"{place} is on no vessel of {located(vessels.shape.mask.name)}. Give a place on one.")
        away_mm = np.linalg.norm(vessels.points_mm - vessels.points_mm[node], axis=1)
        core = reached(node, (away_mm < NEAR_MM / 2) | (differs & (away_mm < FARTHEST_MM)))
        within |= reached(node, KDTree(vessels.points_mm[core]).query(vessels.points_mm)[0] < NEAR_MM * 0.7)
    return within


def _changes(
    lumen: CtLumen, chosen: np.ndarray, removed: np.ndarray, within: np.ndarray, radius_mm: np.ndarray
) -> Iterator[Change]:
    anatomy, after_mm = lumen.mask, radius_mm * ~removed
    gain_mm = (after_mm - anatomy.radius_mm) * anatomy.taper.own
    for kind, marked in (
        ("narrowed", chosen & (gain_mm < -NOTABLE_MM)),
        ("widened", chosen & (gain_mm > NOTABLE_MM)),
        ("removed", removed),
        ("left alone", within & lumen.counts & ~lumen.seen & ~chosen & ~removed),
    ):
        for nodes in anatomy.stretches(marked, NOTABLE_LENGTH_MM):
            node = nodes[(np.abs(gain_mm) * chosen)[nodes].argmax()]
            yield Change(
                kind=kind,  # type: ignore[arg-type]
                position_ras_mm=anatomy.tree.position(node),
                territory=anatomy.artery_or_none(node),
                length_mm=round(float(anatomy.tree.step_mm[nodes].sum()), 1),
                before_diameter_mm=round(2 * float(anatomy.radius_mm[node]), 2),
                after_diameter_mm=round(2 * float(after_mm[node]), 2),
            )


def _clear_of(run: Run, mask: Mask, scale: float) -> Run:
    """As far as it touches no other vessel, which would make a loop."""
    away_mm = KDTree(mask.grid.to_ras(mask.voxels.border.indices)).query(run.points_ras_mm)[0]
    is_clear = away_mm > scale * np.maximum(run.radii_mm, run.healthy_mm) + np.linalg.norm(mask.grid.spacing_mm)
    return run[: next((each.stop for each in stretches(is_clear)), 0)]


def _extension(anatomy: Anatomy, node: int, length_mm: float, diameter_mm: float) -> Change:
    return Change(
        kind="extended",
        position_ras_mm=anatomy.tree.position(node),
        territory=anatomy.artery_or_none(node),
        length_mm=round(length_mm, 1),
        before_diameter_mm=0.0,
        after_diameter_mm=round(diameter_mm, 2),
    )


def _guesses(lumen: CtLumen, chosen: np.ndarray, centres: np.ndarray, radius_mm: np.ndarray) -> Iterator[Guess]:
    anatomy = lumen.mask
    is_thread = chosen & lumen.counts & (radius_mm < anatomy.tree.vessels.shape.mask.grid.spacing_mm.min())
    is_thread &= ~lumen.ending & (radius_mm < (1 - NARROWED) * lumen.anatomy.taper.healthy_radius_mm)
    for nodes in anatomy.stretches(is_thread, 0):
        length_mm = round(float(anatomy.tree.step_mm[nodes].sum()), 1)
        reason = NO_LUMEN if (lumen.radius_mm[nodes] == 0).any() else TOO_THIN
        yield Guess(
            position_ras_mm=as_position(centres[nodes[len(nodes) // 2]]), length_mm=max(length_mm, 1.0), reason=reason
        )

"""Hearts with known gaps over open lumen, stenoses and occlusions, with decoy pieces, and their CTAs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from CoronaryTopologyLib import Settings
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.geometry.lines import arc_mm, evenly
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.mask import Mask
from CoronaryTopologyLib.volumes.voxels import VoxelSet, keys_of
from Testing.lumen.renderer import Scene, across
from Testing.shapes import ball, tube

KINDS = ("open", "narrowed", "no lumen")
DECOYS_PER_GAP = 1.3
STEP_MM = 0.1
SUBVOXELS = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) / 3


@dataclass(frozen=True, eq=False)
class Gap:
    kind: str
    line: np.ndarray
    """The vessel's centreline, from its ostium through the gap to its end."""
    at_mm: np.ndarray
    """Along `line`, from the middle of the lesion."""
    erased_mm: tuple[float, float]
    lesion_mm: float
    stenosis: float
    radius_mm: float
    """Of the healthy vessel."""
    at_fork: bool
    artery: str | None = None

    @property
    def throat_mm(self):
        return 2 * self.radius_mm * (1 - self.stenosis)

    @property
    def reach_mm(self):
        return max(self.lesion_mm / 2, *np.abs(self.erased_mm))

    def point(self, at_mm=0.0):
        return self.line[np.abs(self.at_mm - at_mm).argmin()]

    def stretch(self, first_mm, last_mm):
        return self.line[(self.at_mm >= first_mm) & (self.at_mm <= last_mm)]


@dataclass(frozen=True, eq=False)
class Case:
    healthy: Mask
    truth: Mask
    """With the lesions."""
    damaged: Mask
    cta: Image
    gaps: list[Gap]
    decoys: VoxelSet
    ostia: Settings


def damage(mask, seed, kinds, *, one_per_artery=False, tightest_mm=0.7):
    """One gap for each of `kinds` that finds room."""
    random = np.random.default_rng(seed)
    anatomy = TracedMask(mask).anatomy(Settings())
    tree = anatomy.tree
    gaps = []
    for kind in kinds:
        for _ in range(200):
            gap, taken = _sited(anatomy, kind, tightest_mm, random), {"LM", *(each.artery for each in gaps)}
            if gap and all(_apart(gap, other) for other in gaps) and not (one_per_artery and gap.artery in taken):
                gaps.append(gap)
                break
    scene, truth, erased, extras = Scene(mask, random), mask.voxels, VoxelSet.of([]), []
    for gap in gaps:
        truth = _narrow(gap, truth, scene, random)
        erased |= erased_by(gap, mask, random)
        extras += scene.surround(gap)
    kept = truth - erased
    false = _decoys(extras, gaps, tree, mask, scene, random)
    ostia = Settings(**{f"{side}_ostium_ras_mm": tree.position(node) for side, node in tree.ostia.items()})
    return Case(mask, replace(mask, voxels=truth), replace(mask, voxels=kept | false), scene.scan(), gaps, false, ostia)


def _sited(anatomy, kind, tightest_mm, random):
    tree = anatomy.tree
    forest, vessels = tree.forest, tree.vessels
    line_nodes = forest.path_to(random.choice(tree.outlets))
    points = ndimage.gaussian_filter1d(vessels.points_ras_mm[line_nodes], 1, axis=0, mode="nearest")
    along_mm, line = arc_mm(points), evenly(points, STEP_MM)
    middle_mm = random.uniform(0, along_mm[-1])
    radius_mm = float(np.median(vessels.radius_mm[line_nodes][np.abs(along_mm - middle_mm) < 1.5]))
    if radius_mm < (0.7 if kind == "narrowed" else 0.6):
        return None
    erased_mm, lesion_mm, stenosis = lesion_and_gap(kind, radius_mm, tightest_mm, random)
    forks_mm = along_mm[forest.child_count[line_nodes] > 1] - middle_mm
    at_fork = bool(((forks_mm > erased_mm[0] - 2) & (forks_mm < erased_mm[1] + 2)).any())
    artery = anatomy.artery(line_nodes[np.abs(along_mm - middle_mm).argmin()])
    gap = Gap(kind, line, arc_mm(line) - middle_mm, erased_mm, lesion_mm, stenosis, radius_mm, at_fork, artery)
    on_fork = stenosis > 0 and (np.abs(forks_mm) < lesion_mm / 2 + 2.5).any()
    fits = gap.reach_mm + 7 < middle_mm < along_mm[-1] - gap.reach_mm - 12
    return gap if fits and not on_fork else None


def lesion_and_gap(kind, radius_mm, tightest_mm, random):
    """The stretch to erase, the lesion's length and its stenosis. The gap holds the throat, or a whole occlusion."""
    gap_mm = random.uniform(3 if kind == "no lumen" else 1, 15)
    if kind == "no lumen":
        stenosis, lesion_mm = 1.0, random.uniform(3, min(gap_mm, 10))
    else:
        mild, severe = (
            random.choice([0, random.uniform(0, 0.29)]),
            random.uniform(0.5, 1 - tightest_mm / 2 / max(radius_mm, 0.7)),
        )
        stenosis, lesion_mm = mild if kind == "open" else severe, random.uniform(4, 14)
    middle_mm = random.uniform(-1, 1) * ((gap_mm - lesion_mm) / 2 if kind == "no lumen" else gap_mm / 4)
    return (middle_mm - gap_mm / 2, middle_mm + gap_mm / 2), lesion_mm, stenosis


def _apart(gap, other):
    first, second = (each.stretch(-each.reach_mm, each.reach_mm) for each in (gap, other))
    return KDTree(first).query(second)[0].min() > 6


def _round(gap, voxels, grid, first_mm, last_mm):
    """The voxels of the gap's vessel between two places on it, with each one's place and distance from the line."""
    points = grid.to_ras(voxels.indices)
    near = np.linalg.norm(points - gap.point(), axis=1) < max(-first_mm, last_mm) + 5
    distance_mm, nearest = KDTree(gap.line).query(points[near])
    at_mm = gap.at_mm[nearest]
    inside = (at_mm >= first_mm) & (at_mm <= last_mm) & (distance_mm < 1.35 * gap.radius_mm + 0.8)
    return voxels[near][inside], at_mm[inside], distance_mm[inside]


def _narrow(gap, truth, scene, random):
    """Shrink each cross-section about a point, so that it keeps its own outline. Plaque takes the room."""
    if not gap.stenosis:
        return truth
    grid, taper_mm = scene.grid, random.choice([0.01, random.uniform(0.5, 2)])
    half_mm = gap.lesion_mm / 2 + taper_mm * (gap.stenosis == 1)
    voxels = _round(gap, scene.mask.voxels.dilated(1), grid, -half_mm, half_mm)[0]
    points = grid.to_ras(voxels.indices[:, None] + SUBVOXELS)
    nearest = KDTree(gap.line).query(points)[1]
    if gap.stenosis == 1:
        lost = ((half_mm - np.abs(gap.at_mm[nearest])) / taper_mm).clip(0, 1)
    else:
        lost = gap.stenosis * np.cos(np.pi * (gap.at_mm[nearest] / gap.lesion_mm).clip(-0.5, 0.5)) ** 2
    aside = across(gap.point(1) - gap.point(-1), random) * gap.radius_mm * random.choice([0, random.uniform(0, 0.8)])
    centres, offsets = gap.line[nearest], points - gap.line[nearest]
    lumen = scene.in_mask(centres + (offsets - lost[..., None] * aside) / (1 - lost[..., None]).clip(min=1e-6))
    lumen &= np.linalg.norm(offsets - lost[..., None] * aside, axis=-1) < (1.35 * gap.radius_mm + 1) * (1 - lost)
    bulge = 1 + random.choice([0, random.uniform(0, 0.25)]) * lost[..., None]
    scene.draw_lesion(voxels, lumen.mean(axis=1), (scene.in_mask(centres + offsets / bulge) & ~lumen).mean(axis=1))
    truth = (truth - voxels) | voxels[lumen[:, len(SUBVOXELS) // 2]]
    if gap.stenosis == 1:
        return truth
    share = gap.stenosis * np.cos(np.pi * gap.at_mm / gap.lesion_mm) ** 2
    thread = (gap.line + share[:, None] * aside)[np.abs(gap.at_mm) <= half_mm]
    return truth | VoxelSet.of(np.rint(grid.to_index(thread)))


def erased_by(gap, mask, random):
    """The two faces are flat, or come to a point as a network leaves them."""
    first_mm, last_mm = gap.erased_mm
    voxels, at_mm, distance_mm = _round(gap, mask.voxels, mask.grid, first_mm - 3, last_mm + 3)
    point_mm = random.choice([0, random.uniform(0, 1.5)]) * (distance_mm / gap.radius_mm).clip(max=1.3) ** 2
    return voxels[(at_mm >= first_mm - point_mm) & (at_mm <= last_mm + point_mm)]


def _decoys(extras, gaps, tree, mask, scene, random):
    """Pieces that are not artery: part of a vein or calcium at a gap, a vein ahead of a true end, or a speck."""
    grid, pieces, forbidden = mask.grid, [], mask.voxels.dilated(3)
    for _ in range(10 * len(gaps)):
        choice = random.random()
        if choice < 0.5 and extras:
            piece = extras.pop(random.integers(len(extras)))
        elif choice < 0.8:
            end = tree.vessels.points_ras_mm[tree.forest.path_to(random.choice(tree.outlets))[-10:]]
            heading = (end[-1] - end[0]) / np.linalg.norm(end[-1] - end[0])
            start = end[-1] + heading * random.uniform(3, 8) + across(heading, random) * random.uniform(0, 3)
            line = start + np.outer([0, random.uniform(6, 20)], heading + across(heading, random) * random.random())
            piece = scene.draw_vein(evenly(line, 3), random.uniform(0.7, 1.4))
        else:
            gap = gaps[random.integers(len(gaps))]
            aside = across(gap.point(1) - gap.point(-1), random) * (gap.radius_mm + random.uniform(1.5, 5))
            centre = gap.point(random.uniform(-6, 6)) + aside
            piece = ball(centre, random.uniform(0.5, 1.2), grid) | tube([centre, centre + 0.8], 0.5, grid)
        piece = piece[grid.holds(piece.indices)] - forbidden
        if len(piece) >= 4 and len(pieces) < DECOYS_PER_GAP * len(gaps):
            pieces.append(piece)
    return VoxelSet.of_keys(np.concatenate([keys_of([]), *(piece.keys for piece in pieces)]))

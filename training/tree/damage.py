"""Phantoms as labellers and networks would leave them, with where their vessels really run."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from CoronaryTopologyLib.geometry.lengths import step_lengths
from CoronaryTopologyLib.geometry.lines import evenly, unit
from CoronaryTopologyLib.names import SIDES, Side
from CoronaryTopologyLib.phantom.varied import VariedPhantom, make_varied_phantom
from CoronaryTopologyLib.phantom.vessels import Stenosis
from CoronaryTopologyLib.settings import ARTERIES
from CoronaryTopologyLib.topology.forest import Forest
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.mask import Mask
from CoronaryTopologyLib.volumes.voxels import VoxelSet

SPACINGS_MM = ((0.35, 0.35, 0.5), (0.4, 0.4, 0.625), (0.5, 0.5, 0.5), (0.7, 0.7, 0.5))


@dataclass(frozen=True, eq=False)
class Truth:
    """A phantom's exact centreline, in the mm of its grid."""

    points_mm: np.ndarray
    radius_mm: np.ndarray
    forest: Forest
    is_right: np.ndarray
    winding: float = 0.0
    """The steepest slope of the waves that were added to it."""

    @classmethod
    def of(cls, heart: VariedPhantom) -> "Truth":
        vessels, grid = heart.healthy_vessels, heart.mask.grid
        counts = [len(each.radii_mm) for each in vessels]
        firsts = np.cumsum([0, *counts])
        parent = np.arange(firsts[-1]) - 1
        for first, vessel in zip(firsts, vessels, strict=False):
            if len(vessel.radii_mm):
                parent[first] = -1 if vessel.parent < 0 else firsts[vessel.parent] + vessel.origin
        return cls(
            grid.to_index(np.vstack([each.points_ras_mm for each in vessels])) * grid.spacing_mm,
            np.concatenate([each.radii_mm for each in vessels]),
            Forest(parent, np.arange(len(parent))),
            np.repeat([each.artery == "RCA" for each in vessels], counts),
        )

    @cached_property
    def depth_mm(self) -> np.ndarray:
        return self.forest.from_root(step_lengths(self.points_mm, self.forest))

    @cached_property
    def nearest(self) -> KDTree:
        return KDTree(self.points_mm)

    def ostia_mm(self, side: Side) -> np.ndarray:
        return self.points_mm[(self.forest.parent < 0) & (self.is_right == (side == "right"))]


@dataclass(frozen=True, eq=False)
class Example:
    mask: Mask
    truth: Truth
    sides: tuple[Side, ...]
    decoys: VoxelSet


def examples_of(seed: int, count: int) -> list[Example]:
    """One heart, spoilt in `count` ways, and last with only a gap near an ostium. Every other has a tight lesion."""
    random = np.random.default_rng([seed, 7])
    lesion = Stenosis(
        ARTERIES[random.integers(1, 4)],
        random.uniform(0.6, 1),
        at=random.uniform(0.01, 0.25),
        length_mm=random.uniform(4, 16),
    )
    heart = make_varied_phantom(seed, spacing_mm=SPACINGS_MM[random.integers(4)], stenoses=[lesion] * (seed % 2))
    mask, truth = _wound(heart.mask, Truth.of(heart), random.uniform(0, 0.9), random)
    spoilt = [_Spoiler(mask, truth, random).spoilt() for _ in range(count)]
    return [*spoilt, _Spoiler(mask, truth, random).cut_near_an_ostium()]


def _wound(mask: Mask, truth: Truth, slope: float, random: np.random.Generator) -> tuple[Mask, Truth]:
    """Patients' arteries wind more than a phantom's. Rows of voxels slide past each other, so that none is lost."""
    indices, points_mm, spacing_mm = mask.voxels.indices.copy(), truth.points_mm.copy(), mask.grid.spacing_mm
    for moved, along in ((0, 2), (1, 0), (2, 1)):
        per_mm, phase = 2 * np.pi / random.uniform(12, 24), random.uniform(0, 2 * np.pi)
        shifts_mm = slope / per_mm * np.sin(per_mm * indices[:, along] * spacing_mm[along] + phase)
        indices[:, moved] += np.rint(shifts_mm / spacing_mm[moved]).astype(int)
        points_mm[:, moved] += slope / per_mm * np.sin(per_mm * points_mm[:, along] + phase)
    wound = replace(mask, voxels=VoxelSet.of(indices[mask.grid.holds(indices)]))
    return wound, replace(truth, points_mm=points_mm, winding=slope)


class _Spoiler:
    def __init__(self, mask: Mask, truth: Truth, random: np.random.Generator) -> None:
        self.mask, self.truth, self.random, self.spacing_mm = mask, truth, random, mask.grid.spacing_mm
        self.kept = np.ones(len(truth.radius_mm), bool)

    def spoilt(self) -> Example:
        truth, random, voxels = self.truth, self.random, self.mask.voxels
        sides = SIDES if random.random() > 0.25 else (SIDES[random.integers(2)],)
        self.kept &= np.isin(truth.is_right, [side == "right" for side in sides])
        if random.random() < 0.4:  # a thick label, which stops where its vessels get thin and tapers little
            least_mm = random.uniform(0.6, 0.95)
            self.kept &= truth.forest.from_tips(truth.radius_mm, np.maximum) >= least_mm
            voxels |= self._tube(truth.points_mm[self.kept][::4], random.uniform(1.1, 1.6))
        for _ in range(random.choice([0, 0, 1, 2])):  # an artery that ends early
            self.kept &= ~truth.forest.below(self._site(12, np.inf))
        whole = self.kept.copy()
        for _ in range(random.choice([0, 1, 1, 2, 4, 8])):
            self._cut(self._site(5, 30 if random.random() < 0.3 else np.inf))
        voxels = self._kept_of(voxels)
        voxels |= self._conus() if "right" in sides and random.random() < 0.25 else voxels
        voxels |= self._false_join(whole) if len(sides) == 2 and random.random() < 0.08 else voxels
        decoys = self._decoys(whole) - voxels.dilated(2)
        turned = self.mask.grid.affine.copy()
        turned[:3, :3] = Rotation.from_rotvec(random.normal(0, 0.17, 3)).as_matrix() @ turned[:3, :3]
        mask = replace(self.mask, stored=Grid(self.mask.grid.shape, turned), voxels=voxels | decoys)
        return Example(mask, truth, sides, decoys)

    def cut_near_an_ostium(self) -> Example:
        """What is left before the gap may be a mere stump."""
        self._cut(self._site(2, 8))
        return Example(replace(self.mask, voxels=self._kept_of(self.mask.voxels)), self.truth, SIDES, VoxelSet.of([]))

    def _cut(self, site: int) -> None:
        truth, random = self.truth, self.random
        width_mm = random.uniform(1, random.choice([7, 18]))
        self.kept &= ~(truth.forest.below(site) & (truth.depth_mm < truth.depth_mm[site] + width_mm))
        if random.random() < 0.3:
            self.kept &= np.linalg.norm(truth.points_mm - truth.points_mm[site], axis=1) > truth.radius_mm[site] + 1

    def _kept_of(self, voxels: VoxelSet) -> VoxelSet:
        return voxels[self.kept[self.truth.nearest.query(voxels.indices * self.spacing_mm)[1]]]

    def _site(self, nearest_mm: float, farthest_mm: float) -> int:
        """Likelier in a wide vessel."""
        depth_mm = self.truth.depth_mm
        chances = (self.kept + 1e-9) * (depth_mm > nearest_mm) * (depth_mm < farthest_mm) * self.truth.radius_mm
        return int(self.random.choice(len(chances), p=chances / chances.sum()))

    def _conus(self) -> VoxelSet:
        """A wide branch that shares the right ostium, so that the tree starts at an elbow and has no tip there."""
        random, (ostium,) = self.random, self.truth.ostia_mm("right")
        first, then = (unit(way + random.normal(0, 0.4, 3)) for way in ([-0.7, 0.5, 0.5], [0.3, 1, 0.2]))  # in LAS
        knots = ostium + np.cumsum([random.normal(0, 0.5, 3), random.uniform(6, 18) * first, 25 * then], axis=0)
        return self._tube(evenly(knots, 0.4)[: random.integers(30, 110)], random.uniform(0.8, 1.6))

    def _false_join(self, whole: np.ndarray) -> VoxelSet:
        """The two trees touch where they are nearest, or through a ring of the aorta's wall."""
        truth = self.truth
        if self.random.random() < 0.5:
            left, right = (truth.ostia_mm(side)[0] for side in SIDES)
            behind = unit(np.cross(right - left, [0, 0, 1])) * np.linalg.norm(right - left) / 2
            angles = np.linspace(0, 2 * np.pi, 200)[:, None]
            ring = (left + right) / 2 + np.cos(angles) * (right - left) / 2 + np.sin(angles) * behind
            return self._tube(ring, self.random.uniform(1, 2))
        lefts, rights = (truth.points_mm[whole & (truth.is_right == each) & (truth.depth_mm > 40)] for each in (0, 1))
        if not len(lefts) or not len(rights):
            return VoxelSet.of([])
        away_mm, nearest = KDTree(rights).query(lefts)
        return self._tube(evenly(np.array([lefts[away_mm.argmin()], rights[nearest[away_mm.argmin()]]]), 0.3), 0.7)

    def _decoys(self, whole: np.ndarray) -> VoxelSet:
        """Veins beside a vessel or ahead of its true end, scraps of other vessels, and specks."""
        truth, random, decoys = self.truth, self.random, VoxelSet.of([])
        tips = np.flatnonzero(whole & (truth.forest.of_children(whole) == 0))
        for kind in random.choice(["beside", "ahead", "astray", "speck"], random.choice([0, 2, 5, 12])):
            site = random.choice(tips if kind == "ahead" else np.flatnonzero(whole))
            course = truth.points_mm[truth.forest.path_to(site)[-random.integers(30, 140) :]]
            along, aside = unit(course[-1] - course[-24:][0]), unit(random.normal(size=3))
            aside = unit(aside - (aside @ along) * along)
            if kind == "beside":
                line = course[::2] + aside * (truth.radius_mm[site] + random.uniform(2, 6))
            else:
                start = course[-1] + along * random.uniform(3, 10) + aside * random.uniform(0, 4)
                start += (kind != "ahead") * random.normal(0, 8, 3)
                way = unit(along * (kind == "ahead") + random.random() * unit(random.normal(size=3)))
                line = start + np.outer(np.arange(0, random.uniform(0.1, 3 if kind == "speck" else 22), 0.4), way)
            decoys |= self._tube(line, random.uniform(0.6, 1.8 if kind == "speck" else 1.5))
        if random.random() < 0.06:
            centres = truth.points_mm[random.choice(np.flatnonzero(whole), 150)] + random.normal(0, 10, (150, 3))
            decoys |= self._tube(centres, random.uniform(0.6, 1.6))
        return decoys

    def _tube(self, points_mm: np.ndarray, radius_mm: float) -> VoxelSet:
        half = np.ceil(radius_mm / self.spacing_mm).astype(int)
        indices = np.rint(points_mm / self.spacing_mm).astype(int)[:, None] + (
            np.indices(2 * half + 1).reshape(3, -1).T - half
        )
        indices = indices[np.linalg.norm(indices * self.spacing_mm - points_mm[:, None], axis=2) <= radius_mm]
        return VoxelSet.of(indices[self.mask.grid.holds(indices)])

"""Synthetic hearts that differ as patients' do, for measuring how often the analysis is right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from ..names import BRANCHES
from ..settings import ARTERIES, Position
from ..volumes.grid import Grid, as_position
from ..volumes.image import Image
from ..volumes.mask import Mask
from ..volumes.voxels import VoxelSet
from .chambers import Chambers
from .courses import grow_varied
from .heart import Phantom, grid_round
from .lumen import rasterise
from .variants import Variant
from .varied_scan import Scanner, draw_scan
from .vessels import STEP_MM, Stenosis, Vessel

RAMUS_LABEL = 5
_OSTIAL_MM = 8.0
_REOPENS_MM = 6.0


@dataclass(frozen=True, eq=False)
class VariedPhantom(Phantom):
    """In `artery_labels` the aorta has 0, and a ramus, which belongs to neither artery, has RAMUS_LABEL.

    With no left main, the first of `vessels` has no samples.
    """

    variant: Variant
    stenoses: tuple[Stenosis, ...]
    healthy_vessels: tuple[Vessel, ...]
    """`vessels` as they would be without the stenoses."""

    @property
    def ostia_ras_mm(self) -> dict[str, Position]:
        return {"left": as_position(self.chambers.ostia[0]), "right": as_position(self.vessels[3].points_ras_mm[0])}

    @property
    def junctions_ras_mm(self) -> tuple[Position, ...]:
        return tuple(dict.fromkeys(as_position(each.points_ras_mm[0]) for each in self.vessels if each.parent >= 0))

    @cached_property
    def branch_labels(self) -> np.ndarray:
        """One for each of `mask.voxels`: the ImageCAS-X class of its nearest centreline point, or 0 in the aorta."""
        classes = np.concatenate(
            [np.full(len(each.radii_mm), BRANCHES.index(each.branch) + 1) for each in self.vessels]
        )
        centrelines = KDTree(np.vstack([each.points_ras_mm for each in self.vessels]))
        labels, coronary = np.zeros_like(self.artery_labels), self.artery_labels > 0
        labels[coronary] = classes[centrelines.query(self.mask.grid.to_ras(self.mask.voxels.indices[coronary]))[1]]
        return labels

    @cached_property
    def cta(self) -> Image:
        return self.scanned()

    def scanned(self, scanner: Scanner | None = None, around: Position | None = None, reach_mm: float = 25) -> Image:
        """The CTA, by default with the seed's own scanner; of the whole grid, or of a cube of it round a place."""
        scanner = scanner or Scanner.random(np.random.default_rng([self.seed, 4]))
        grid = self.mask.grid
        if around is not None:
            half = np.ceil(reach_mm / grid.spacing_mm).astype(int)
            affine = grid.affine.copy()
            affine[:3, 3] = grid.to_ras(np.rint(grid.to_index(around)) - half)
            grid = Grid(tuple((2 * half + 1).tolist()), affine)
        rng = np.random.default_rng([self.seed, 1])
        values = draw_scan(self.chambers, self.vessels, self.healthy_vessels, self.stenoses, scanner, grid, rng)
        return Image(grid, values, f"the CTA of varied phantom {self.seed}")


def make_varied_phantom(
    seed: int,
    *,
    spacing_mm: float | Sequence[float] = (0.35, 0.35, 0.5),
    stenoses: Sequence[Stenosis] = (),
    variant: Variant | None = None,
) -> VariedPhantom:
    """The heart of this seed, the same at any spacing and with any stenoses. The seed also picks the default variant.

    A stenosis that is tighter than the voxels parts the mask.
    """
    variant = variant or Variant.random(np.random.default_rng([seed, 2]))
    rng = np.random.default_rng([seed, 3])
    chambers = Chambers.varied(rng)
    healthy = grow_varied(chambers, variant, rng)
    if variant.aorta == "flared":
        healthy = [_flared(each, rng) if each.parent < 0 else each for each in healthy]
    vessels, throats = list(healthy), []
    for stenosis in stenoses:
        number = ARTERIES.index(stenosis.artery)
        if not len(vessels[number].radii_mm):
            raise InputError(f"Phantom {seed} has no left main to narrow.")
        vessels = _narrowed(vessels, number, stenosis)
        throats.append(as_position(vessels[number].points_ras_mm[vessels[number].sample_at(stenosis.at)]))

    grid = grid_round(vessels, np.broadcast_to(spacing_mm, 3))
    threads = [each.radii_mm == whole.radii_mm for each, whole in zip(vessels, healthy, strict=True)]
    lumen = rasterise(vessels, grid, 0, threads)
    inside = np.flatnonzero(lumen.depth_mm >= 0)
    inside = inside[chambers.aorta_depth_mm(grid.to_ras(lumen.voxels.indices[inside])) < 0]
    origins = [each.points_ras_mm[0] for each in vessels if each.parent < 0 and len(each.radii_mm)]
    voxels = lumen.voxels[inside] | _aorta(chambers, variant, origins, grid, rng)
    of_vessel = [
        RAMUS_LABEL if each.artery == "LM" and each.parent >= 0 else ARTERIES.index(each.artery) + 1 for each in vessels
    ]
    labels = np.zeros(len(voxels), np.uint8)
    labels[voxels.find(lumen.voxels.keys[inside])] = np.array(of_vessel)[lumen.vessel[inside]]
    mask = Mask(grid, voxels, f"varied phantom {seed}")
    return VariedPhantom(
        seed, mask, labels, tuple(throats), tuple(vessels), chambers, variant, tuple(stenoses), tuple(healthy)
    )


def _flared(vessel: Vessel, rng: np.random.Generator) -> Vessel:
    along_mm = np.arange(len(vessel.radii_mm)) * STEP_MM
    return replace(
        vessel, radii_mm=vessel.radii_mm * (1 + rng.uniform(0.5, 1.1) * np.exp(-along_mm / rng.uniform(1.5, 3)))
    )


def _narrowed(vessels: list[Vessel], number: int, stenosis: Stenosis) -> list[Vessel]:
    """A branch that rises within the stenosis starts as narrowed as its parent, or it would hold the throat open."""
    artery = vessels[number].narrowed(stenosis)
    lost = 1 - artery.radii_mm / vessels[number].radii_mm.clip(min=1e-9)
    narrowed = [*vessels[:number], artery, *vessels[number + 1 :]]
    for child, vessel in enumerate(vessels):
        if vessel.parent == number:
            fading = np.cos(np.pi / 2 * np.minimum(np.arange(len(vessel.radii_mm)) * STEP_MM / _REOPENS_MM, 1)) ** 2
            narrowed[child] = replace(vessel, radii_mm=vessel.radii_mm * (1 - lost[vessel.origin] * fading.round(9)))
    return narrowed


def _aorta(
    heart: Chambers, variant: Variant, origins: list[np.ndarray], grid: Grid, rng: np.random.Generator
) -> VoxelSet:
    """The aorta's voxels that are in the mask: those in a ball round each origin, or round the whole root."""
    balls = {
        "scraps": [(origin + rng.uniform(-1, 1, 3), rng.uniform(3.5, _OSTIAL_MM)) for origin in origins],
        "root": [(heart.root + 6 * heart.aortic_axis, rng.uniform(23, 28))],
    }
    voxels = VoxelSet.of([])
    for centre, radius_mm in balls.get(variant.aorta, []):
        half = np.ceil(radius_mm / grid.spacing_mm).astype(int)
        indices = np.indices(2 * half + 1).reshape(3, -1).T - half + np.rint(grid.to_index(centre)).astype(int)
        points = grid.to_ras(indices).astype(np.float32)
        near = np.flatnonzero((np.linalg.norm(points - centre, axis=1) <= radius_mm) & grid.holds(indices))
        voxels |= VoxelSet.of(indices[near[heart.aorta_depth_mm(points[near]) >= 0]])
    return voxels

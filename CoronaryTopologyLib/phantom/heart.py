"""A synthetic heart with known answers, for the demo, the tests and training without patients."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..settings import ARTERIES, Position
from ..volumes.grid import LAS_SIGNS, Grid, as_position
from ..volumes.image import Image
from ..volumes.mask import Mask
from ..volumes.voxels import VoxelSet
from .chambers import Chambers
from .lumen import rasterise
from .scan import sampled, scan
from .vessels import Stenosis, Vessel, grow_vessels

_MARGIN_MM = 12.0


@dataclass(frozen=True, eq=False)
class Phantom:
    seed: int
    mask: Mask
    """The lumen of the left and the right tree: two pieces, without the aorta."""
    artery_labels: np.ndarray
    """One for each of `mask.voxels`; label n is ARTERIES[n - 1]. A side branch has its parent's."""
    stenoses_ras_mm: tuple[Position, ...]
    """The throat of each stenosis, in the order given."""
    vessels: tuple[Vessel, ...]
    """The true centrelines and radii: the arteries in the order of ARTERIES, then the side branches."""
    chambers: Chambers
    calcified: tuple[Vessel, ...] = field(default=(), kw_only=True)
    """Each calcified stenosis, as the stretch of healthy vessel that it fills."""

    @property
    def ostia_ras_mm(self) -> dict[str, Position]:
        left, right = self.chambers.ostia
        return {"left": as_position(left), "right": as_position(right)}

    @property
    def junctions_ras_mm(self) -> tuple[Position, ...]:
        """The left main's fork, then the origin of each side branch."""
        return tuple(
            as_position(each.points_ras_mm[0]) for each in self.vessels if each.name not in ("LM", "LCx", "RCA")
        )

    @cached_property
    def cta(self) -> Image:
        rng = np.random.default_rng([self.seed, 1])
        values = scan(self.chambers, list(self.vessels), list(self.calcified), self.mask.grid, rng)
        return Image(self.mask.stored, values, f"the CTA of phantom {self.seed}")

    @cached_property
    def myocardium(self) -> Mask:
        """The left ventricle's wall."""
        inside = sampled(self.chambers.myocardium_depth_mm, self.mask.grid) > 0
        return Mask(self.mask.stored, VoxelSet.of(np.argwhere(inside)), f"the myocardium of phantom {self.seed}")


def make_phantom(seed: int, *, spacing_mm: float | Sequence[float] = 0.5, stenoses: Sequence[Stenosis] = ()) -> Phantom:
    """The heart of this seed, the same at any spacing (one value, or one each for L, A and S)."""
    rng = np.random.default_rng([seed, 0])
    chambers = Chambers.random(rng)
    vessels = grow_vessels(chambers, rng)
    throats, calcified = [], []
    for stenosis in stenoses:
        artery = vessels[ARTERIES.index(stenosis.artery)]
        narrowed = vessels[ARTERIES.index(stenosis.artery)] = artery.narrowed(stenosis)
        calcified += [artery.part(narrowed.radii_mm < 0.8 * artery.radii_mm)] * stenosis.calcified
        throats.append(as_position(artery.points_ras_mm[artery.sample_at(stenosis.at)]))

    grid = grid_round(vessels, np.broadcast_to(spacing_mm, 3))
    lumen = rasterise(vessels, grid, margin_mm=0)
    inside = (lumen.depth_mm >= 0) & (chambers.aorta_depth_mm(grid.to_ras(lumen.voxels.indices)) < 0)
    mask = Mask(grid, lumen.voxels[inside], f"phantom {seed}")
    labels = np.array([ARTERIES.index(vessel.artery) + 1 for vessel in vessels], np.uint8)[lumen.vessel[inside]]
    return Phantom(seed, mask, labels, tuple(throats), tuple(vessels), chambers, calcified=tuple(calcified))


def grid_round(vessels: list[Vessel], spacing_mm: np.ndarray) -> Grid:
    points = np.vstack([vessel.points_ras_mm for vessel in vessels]) * LAS_SIGNS
    low, high = points.min(axis=0) - _MARGIN_MM, points.max(axis=0) + _MARGIN_MM
    affine = np.diag([*spacing_mm * LAS_SIGNS, 1.0])
    affine[:3, 3] = np.floor(low) * LAS_SIGNS
    return Grid(tuple(np.ceil((high - low) / spacing_mm).astype(int).tolist()), affine)

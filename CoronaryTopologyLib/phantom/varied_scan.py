"""A varied phantom's CTA, in HU: its arteries with their plaque, and the veins and calcium that lie beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..settings import ARTERIES
from ..volumes.grid import Grid
from .chambers import Chambers, unit
from .lumen import rasterise
from .scan import FAT_HU, sampled, tissues
from .vessels import STEP_MM, Stenosis, Vessel

_FAT_SLEEVE_MM, _WALL_MM = 2.0, 0.4
_WITH_A_VEIN = ("LAD", "LCx", "R-PDA", "L-PDA")


@dataclass(frozen=True, kw_only=True)
class Scanner:
    """How a heart looks, apart from its shape."""

    blood_hu: float = 420.0
    blur_mm: float = 0.4
    """The σ of the point spread."""
    noise_hu: float = 20.0
    vein_share: float = 0.45
    """A vein's attenuation over an artery's; 0 for no veins."""
    plaque_hu: float = 55.0
    calcium_hu: float = 1000.0
    calcium_spots: int = 2
    """In the walls of the main arteries, where they narrow nothing."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Scanner":
        return cls(
            blood_hu=rng.uniform(280, 600),
            blur_mm=rng.uniform(0.3, 0.6),
            noise_hu=rng.uniform(12, 40),
            vein_share=rng.uniform(0.25, 0.6),
            plaque_hu=rng.uniform(25, 95),
            calcium_hu=rng.uniform(800, 1500),
            calcium_spots=int(rng.integers(0, 7)),
        )


def draw_scan(
    heart: Chambers,
    vessels: Sequence[Vessel],
    healthy: Sequence[Vessel],
    stenoses: Sequence[Stenosis],
    scanner: Scanner,
    grid: Grid,
    rng: np.random.Generator,
) -> np.ndarray:
    """The same veins and calcium lie in any `grid`."""
    right_heart_hu = scanner.blood_hu * rng.uniform(0.3, 0.6)
    values = sampled(lambda points: tissues(heart, points, scanner.blood_hu, right_heart_hu), grid)
    pairs = list(zip(healthy, vessels, strict=True))
    layers = [
        (FAT_HU, [replace(each, radii_mm=each.radii_mm + _FAT_SLEEVE_MM) for each in healthy]),
        (scanner.vein_share * scanner.blood_hu, _veins(heart, healthy, rng) if scanner.vein_share else []),
        (scanner.plaque_hu, [_plaque(whole, each) for whole, each in pairs]),
        (scanner.calcium_hu, _calcium(pairs, stenoses, scanner.calcium_spots, rng)),
        (scanner.blood_hu, vessels),
    ]
    for hu, tubes in layers:
        indices, share = _partial_volumes(tubes, grid)
        if tubes is not vessels:
            share *= np.clip(-heart.aorta_depth_mm(grid.to_ras(indices)) - 0.5, 0, 1)
        values[tuple(indices.T)] += (hu - values[tuple(indices.T)]) * share

    ndimage.gaussian_filter(values, scanner.blur_mm / grid.spacing_mm, output=values, truncate=3)
    for plane in values:
        plane += scanner.noise_hu * rng.standard_normal(plane.shape, np.float32)
    return np.rint(values, out=values)


def _partial_volumes(tubes: Sequence[Vessel], grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Voxels of `grid`, and the share of each that the tubes fill. A tube of any width gets its true area."""
    low, high = grid.corners_ras_mm.min(axis=0) - 6, grid.corners_ras_mm.max(axis=0) + 6
    near = [tube.part(((tube.points_ras_mm > low) & (tube.points_ras_mm < high)).all(axis=1)) for tube in tubes]
    if not any(len(tube.radii_mm) for tube in near):
        return np.empty((0, 3), int), np.empty(0)
    edge_mm = grid.spacing_mm.mean()
    lumen = rasterise(near, grid, edge_mm / 2, [np.zeros(len(tube.radii_mm), bool) for tube in near])
    radius = lumen.radius_mm / edge_mm
    under_ramp = np.where(radius > 0.5, radius**2 + 1 / 12, (radius + 0.5) ** 3 / 3)
    share = np.clip(0.5 + lumen.depth_mm / edge_mm, 0, 1) * np.where(radius > 2, 1, radius**2 / under_ramp)
    kept = (share > 0) & grid.holds(lumen.voxels.indices)
    return lumen.voxels.indices[kept], share[kept]


def _plaque(whole: Vessel, narrowed: Vessel) -> Vessel:
    return replace(whole, radii_mm=whole.radii_mm + _WALL_MM).part(narrowed.radii_mm < 0.97 * whole.radii_mm)


def _veins(heart: Chambers, arteries: Sequence[Vessel], rng: np.random.Generator) -> list[Vessel]:
    """Each keeps to one side of its artery, now touching it and now a few mm off."""
    veins = []
    for artery in (each for each in arteries if each.name in _WITH_A_VEIN):
        points, along_mm = artery.points_ras_mm, np.arange(len(artery.radii_mm)) * STEP_MM
        course = ndimage.gaussian_filter1d(np.gradient(points, axis=0), 4 / STEP_MM, axis=0)
        sideways = rng.choice([-1, 1]) * np.cross(course, points - heart.at(0, 8, 25))
        sideways /= np.linalg.norm(sideways, axis=1, keepdims=True)
        radii_mm = artery.radii_mm * rng.uniform(0.9, 1.4)
        fat_mm = rng.uniform(0.5, 2) * (1 + np.sin(2 * np.pi * (along_mm / rng.uniform(40, 80) + rng.random())))
        beside = points + sideways * (artery.radii_mm + radii_mm + _WALL_MM + fat_mm)[:, None]
        veins.append(replace(artery, points_ras_mm=beside, radii_mm=radii_mm).part(along_mm > 15))
    return veins


def _calcium(
    pairs: list[tuple[Vessel, Vessel]], stenoses: Sequence[Stenosis], spots: int, rng: np.random.Generator
) -> list[Vessel]:
    """Spindles that reach from the lumen to beyond the healthy wall, on one side."""
    places = [(ARTERIES.index(each.artery), each.at, each.length_mm) for each in stenoses if each.calcified]
    places += [(int(rng.integers(1, 4)), rng.uniform(0.05, 0.7), rng.uniform(2, 7)) for _ in range(spots)]
    spindles = []
    for number, at, length_mm in places:
        whole, narrowed = pairs[number]
        middle = whole.sample_at(at)
        side = unit(np.cross(np.gradient(whole.points_ras_mm, axis=0)[middle], rng.standard_normal(3)))
        profile = 1 - (2 * (np.arange(len(whole.radii_mm)) - middle) * STEP_MM / (rng.uniform(0.5, 1) * length_mm)) ** 2
        radii_mm = (whole.radii_mm + rng.uniform(0.8, 1.5) - narrowed.radii_mm) / 2 * np.sqrt(profile.clip(min=0))
        points = whole.points_ras_mm + np.outer(narrowed.radii_mm + radii_mm, side)
        spindles.append(replace(whole, points_ras_mm=points, radii_mm=radii_mm).part(profile > 0))
    return spindles

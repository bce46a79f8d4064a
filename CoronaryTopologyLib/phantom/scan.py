"""What a scanner would see of the phantom, in HU."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..volumes.grid import Grid
from .chambers import Chambers, capsule_depth_mm
from .lumen import rasterise
from .vessels import Vessel

LUNG_HU, FAT_HU, LIVER_HU, MUSCLE_HU, CALCIUM_HU = -800, -90, 60, 95, 900
_COARSE_MM = 1.5
_FAT_SLEEVE_MM = 2.0


def scan(
    heart: Chambers, vessels: list[Vessel], calcified: list[Vessel], grid: Grid, rng: np.random.Generator
) -> np.ndarray:
    """Calcium fills what the lumen leaves of the `calcified` tubes."""
    blood_hu, right_heart_hu = rng.uniform(340, 480), rng.uniform(140, 260)
    values = sampled(lambda points: tissues(heart, points, blood_hu, right_heart_hu), grid)

    lumen = rasterise(vessels, grid, _FAT_SLEEVE_MM)
    at = tuple(lumen.voxels.indices.T)
    outside_aorta = np.clip(-heart.aorta_depth_mm(grid.to_ras(lumen.voxels.indices)) - 0.5, 0, 1)
    near = values[at]
    near += (FAT_HU - near) * np.clip(lumen.depth_mm + _FAT_SLEEVE_MM, 0, 1) * outside_aorta
    if calcified:
        values[at], plaque = near, rasterise(calcified, grid, margin_mm=0)
        values[tuple(plaque.voxels.indices[plaque.depth_mm >= 0].T)] = CALCIUM_HU
        near = values[at]
    near += (blood_hu - near) * np.clip(0.5 + lumen.depth_mm / grid.spacing_mm.mean(), 0, 1)
    values[at] = near

    ndimage.gaussian_filter(values, rng.uniform(0.35, 0.5) / grid.spacing_mm, output=values, truncate=3)
    noise_hu = rng.uniform(12, 28)
    for plane in values:
        plane += noise_hu * rng.standard_normal(plane.shape, np.float32)
    return np.rint(values, out=values)


def sampled(field: Callable[[np.ndarray], np.ndarray], grid: Grid) -> np.ndarray:
    """A smooth function of position on `grid`, computed on a coarser one and interpolated."""
    steps = np.maximum(1, _COARSE_MM / grid.spacing_mm)
    coarse_shape = (np.array(grid.shape) / steps).astype(int) + 2
    values = field(grid.to_ras(np.moveaxis(np.indices(coarse_shape), 0, -1) * steps).astype(np.float32))
    for axis in (2, 1, 0):
        share, low = np.modf(np.arange(grid.shape[axis]) / steps[axis])
        rise = np.diff(values, axis=axis).take(low.astype(int), axis)
        rise *= share.astype(np.float32).reshape([-1] + [1] * (2 - axis))
        rise += values.take(low.astype(int), axis)
        values = rise
    return values


def tissues(heart: Chambers, points: np.ndarray, blood_hu: float, right_heart_hu: float) -> np.ndarray:
    def capsule(start: np.ndarray, end: np.ndarray, radius_mm: float) -> np.ndarray:
        return capsule_depth_mm(points, start, end, radius_mm)

    root = heart.root
    ventricles, left_ventricle = heart.ventricles_depth_mm(points), heart.left_ventricle_depth_mm(points)
    aorta = heart.aorta_depth_mm(points)
    left_atrium = capsule(heart.at(-2, -6, -25), heart.at(4, 0, -42), 19)
    right_atrium = capsule(heart.at(-14, 36, -26), heart.at(-4, 38, -32), 18)
    vena_cava = capsule(heart.at(-4, 36, -38), heart.at(-4, 36, -38) + np.array([0, -4, 90]), 9)
    pulmonary_valve = root + np.array([-17, 25, 14])
    pulmonary = np.maximum(
        capsule(heart.at(18, 36, 16), pulmonary_valve, 10.5),
        capsule(pulmonary_valve, root + np.array([-26, -8, 34]), 11),
    )
    descending = capsule(np.array([-8, -58, -120]), np.array([-14, -58, 120]), 11)
    mediastinum = np.maximum.reduce([ventricles, aorta, left_atrium, right_atrium, pulmonary, descending - 6]) + 11
    layers = [
        (FAT_HU, mediastinum),
        (LIVER_HU, np.minimum(capsule(np.array([40, 15, -125]), np.array([5, 20, -130]), 80), -ventricles - 8)),
        (MUSCLE_HU, np.maximum.reduce([ventricles, left_atrium + 1.5, right_atrium + 1.5])),
        (right_heart_hu, np.minimum(ventricles - 3, -left_ventricle)),
        (right_heart_hu, np.maximum.reduce([right_atrium, vena_cava, pulmonary])),
        (blood_hu, np.maximum.reduce([left_ventricle - heart.wall_mm, left_atrium, descending])),
        (blood_hu, capsule(heart.at(-3, -5, -20), heart.at(0, 0, 10), 14)),  # the mitral valve, open
        (MUSCLE_HU, aorta + 1.5),
        (blood_hu, np.maximum(aorta, capsule(heart.at(4, 6, 14), root - 8 * heart.aortic_axis, 10))),
    ]
    values = np.full(points.shape[:-1], LUNG_HU, np.float32)
    for hu, depth_mm in layers:
        values += (hu - values) * np.clip(0.5 + depth_mm / _COARSE_MM, 0, 1)
    return values

"""How wide the surface for CFD leaves a stenosis: python -m Testing.benchmarks.surface"""

import numpy as np
from scipy.spatial.transform import Rotation

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.export.surface import surface_of
from Testing import shapes

THROAT_MM = 1.5
SEEDS = range(100, 112)  # the smoothing was fitted on 0 to 5


def stenosed_tube(severity, seed, radius_mm=1.6, length_mm=8):
    """A straight vessel in any direction, with its throat at the origin. Returns its mask and that direction."""
    axis = Rotation.random(random_state=seed).apply([0, 0, 1])
    along = np.array([-20, *np.linspace(-length_mm / 2, length_mm / 2, 17), 25])
    radii = radius_mm * (1 - severity * np.cos(np.pi * along / length_mm) ** 2 * (np.abs(along) < length_mm / 2))
    return shapes.mask(shapes.tube(np.outer(along, axis), radii)), axis


def surface_from(mask, ostium):
    return surface_of(evaluate(mask, settings=Settings(left_ostium_ras_mm=tuple(ostium))), mask)


def diameter_mm(mesh, axis, at_mm):
    """Of a circle with the cross-section's area, which is that of the wall beyond it as seen along the axis."""
    heights = np.sort((mesh.points_mm @ axis)[mesh.triangles] - at_mm, axis=1).T
    low, middle, high = heights
    with np.errstate(all="ignore"):
        above = np.select(
            [low >= 0, high <= 0, middle <= 0],
            [1, 0, high**2 / (high - low) / (high - middle)],
            1 - low**2 / (middle - low) / (high - low),
        )
    return 2 * np.sqrt(above @ mesh.area_vectors_mm2 @ axis / np.pi)


def throats_mm(mesh, mask, axis):
    """The mean diameter of the throat, by the surface and by counting voxels."""
    diameters = [diameter_mm(mesh, axis, at) for at in np.linspace(-0.45, 0.45, 10) * THROAT_MM]
    count = np.count_nonzero(np.abs(mask.grid.to_ras(mask.voxels.indices) @ axis) < THROAT_MM / 2)
    return np.sqrt(np.mean(np.square(diameters))), 2 * np.sqrt(count * mask.grid.voxel_mm3 / THROAT_MM / np.pi)


def throat_errors_mm():
    def error(mask, axis):
        return np.subtract(*throats_mm(surface_from(mask, -20 * axis).mesh, mask, axis))

    return {
        severity: np.array([error(*stenosed_tube(severity, seed)) for seed in SEEDS]) for severity in (0.5, 0.7, 0.8)
    }


if __name__ == "__main__":
    for severity, errors in throat_errors_mm().items():
        print(f"{severity:.0%}: surface less voxels {errors.mean():+.3f} mm, at worst {np.abs(errors).max():.3f} mm")

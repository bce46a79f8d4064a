"""A vessel pulled straight: evenly spaced cross-sections that do not twist about it."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from ..geometry import lines
from ..volumes.image import Image
from ..volumes.mask import Mask
from ..volumes.voxels import STRIDES, keys_of
from . import sampling

STEP_MM = 0.25
HALF_WIDTH_MM = 8.0
SMOOTHING_MM = 1.0
"""Takes the voxels' stairs out of a centreline, which would lengthen it."""
TANGENT_SMOOTHING_MM = 1.5
"""A cross-section's rim swings far with a slight wobble of its axis."""
OUTSIDE_HU = -1024.0


@dataclass(frozen=True, eq=False)
class Frames:
    """N right-handed frames (normal, binormal, tangent), `step_mm` apart. Each array is (N, 3), in RAS."""

    centres_ras_mm: np.ndarray
    tangents: np.ndarray
    normals: np.ndarray
    step_mm: float

    @classmethod
    def along(cls, points_ras_mm: ArrayLike, step_mm: float = STEP_MM) -> "Frames":
        """The points may be spaced in any way, and must span at least one step."""
        points = _evenly(np.asarray(points_ras_mm, float), step_mm)
        if len(points) < 2:
            raise ValueError(f"A path shorter than {step_mm} mm has no direction.")
        smooth = _smoothed(points, SMOOTHING_MM / step_mm)
        smooth += _smoothed(points - smooth, SMOOTHING_MM / step_mm)  # gives back what smoothing cuts off a bend
        centres = _evenly(smooth, step_mm)
        normals, binormals = lines.frames(_smoothed(centres, TANGENT_SMOOTHING_MM / step_mm)).transpose(1, 0, 2)
        return cls(centres, np.cross(normals, binormals), normals, step_mm)

    @property
    def binormals(self) -> np.ndarray:
        return np.cross(self.tangents, self.normals)

    @property
    def distance_mm(self) -> np.ndarray:
        return self.step_mm * np.arange(len(self.centres_ras_mm))

    def distance_of(self, position_ras_mm: ArrayLike) -> float:
        """How far along the nearest frame is."""
        return float(self.distances_of(np.reshape(position_ras_mm, (1, 3)))[0])

    def distances_of(self, points_ras_mm: np.ndarray) -> np.ndarray:
        return self.step_mm * cdist(points_ras_mm, self.centres_ras_mm, "sqeuclidean").argmin(axis=1)

    def spun(self, degrees: float) -> "Frames":
        angle = np.radians(degrees)
        return replace(self, normals=np.cos(angle) * self.normals + np.sin(angle) * self.binormals)

    def to_ras(self, distance_mm: ArrayLike, x_mm: ArrayLike = 0.0, y_mm: ArrayLike = 0.0) -> np.ndarray:
        """From the nearest frame, `x_mm` along its normal and `y_mm` along its binormal. The three broadcast."""
        at = np.rint(np.asarray(distance_mm) / self.step_mm).astype(int).clip(0, len(self.normals) - 1)
        x, y = np.asarray(x_mm)[..., None], np.asarray(y_mm)[..., None]
        return self.centres_ras_mm[at] + x * self.normals[at] + y * self.binormals[at]

    def offsets_mm(self, half_width_mm: float = HALF_WIDTH_MM) -> np.ndarray:
        steps = round(half_width_mm / self.step_mm)
        return self.step_mm * np.arange(-steps, steps + 1)

    def lengthwise(self, volume: Image | Mask, half_width_mm: float = HALF_WIDTH_MM) -> np.ndarray:
        """[along, x]: the cut that holds the axis and the normals."""
        return values_at(volume, self.to_ras(self.distance_mm[:, None], self.offsets_mm(half_width_mm)))

    def across(self, volume: Image | Mask, distance_mm: float, half_width_mm: float = HALF_WIDTH_MM) -> np.ndarray:
        """[y, x]: one cross-section."""
        offsets = self.offsets_mm(half_width_mm)
        return values_at(volume, self.to_ras(distance_mm, offsets, offsets[:, None]))

    def sample(self, volume: Image | Mask, half_width_mm: float = HALF_WIDTH_MM) -> np.ndarray:
        """[along, y, x]: the whole straightened volume, in cubes of `step_mm`, with the axis at its middle."""
        offsets = self.offsets_mm(half_width_mm)
        slabs = np.array_split(self.distance_mm, len(self.normals) // 16 + 1)  # which bounds the memory
        return np.concatenate(
            [values_at(volume, self.to_ras(slab[:, None, None], offsets, offsets[:, None])) for slab in slabs]
        )


def values_at(volume: Image | Mask, points_ras_mm: np.ndarray) -> np.ndarray:
    """Trilinear. A mask gives 0 to 1, with its surface at a half; beyond an image there is air."""
    if isinstance(volume, Image):
        return np.nan_to_num(sampling.sample(volume, points_ras_mm), nan=OUTSIDE_HU)
    indices = volume.grid.to_index(points_ras_mm.reshape(-1, 3))
    low = np.floor(indices)
    keys, weights = keys_of(low), (1 - (indices - low), indices - low)
    values = np.zeros(len(keys), np.float32)
    for i, j, k in product((0, 1), repeat=3):
        inside = volume.voxels.contains(keys + STRIDES @ (i, j, k))
        values += inside * weights[i][:, 0] * weights[j][:, 1] * weights[k][:, 2]
    return values.reshape(points_ras_mm.shape[:-1])


def _evenly(points: np.ndarray, step_mm: float) -> np.ndarray:
    """In steps of exactly `step_mm`, so that the straightened voxels are cubes."""
    return lines.at_arc(points, step_mm * np.arange(round(lines.arc_mm(points)[-1] / step_mm) + 1))


def _smoothed(points: np.ndarray, sigma_steps: float) -> np.ndarray:
    """Mirrored through each end, so that the ends stay where they are."""
    reach = int(np.ceil(3 * sigma_steps))
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma_steps) ** 2)
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return np.column_stack([np.convolve(each, kernel / kernel.sum(), "valid") for each in padded.T])

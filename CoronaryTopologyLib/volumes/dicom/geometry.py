"""The grid of a stack of slices, checked against each slice's own tags."""

import numpy as np

from ...errors import InputError
from ..grid import LPS_TO_RAS, Grid
from ..stored import checked_grid
from .slices import Slice

TOLERANCE_MM = 0.11  # some scanners round positions to a tenth of a mm
TOLERANCE_STEPS = 0.35


def normal_of(one: Slice) -> np.ndarray:
    normal = np.cross(*one.steps_lps_mm)
    if not normal.any():
        raise InputError(f"{one.path} has no usable ImageOrientationPatient or PixelSpacing. Export the series again.")
    return normal / np.linalg.norm(normal)


def grid_of(slices: list[Slice], name: str) -> Grid:
    """Of slices in order along their normal. No pixel may lie off the grid: ITK would move it there in silence."""
    first, normal = slices[0], normal_of(slices[0])
    offsets = np.array([each.position_lps_mm for each in slices]) - first.position_lps_mm
    heights = offsets @ normal
    step_mm = heights[-1] / (len(slices) - 1)
    tolerance_mm = min(TOLERANCE_MM, TOLERANCE_STEPS * step_mm)
    sideways_mm = np.linalg.norm(offsets - np.outer(heights, normal), axis=1)
    if sideways_mm.max() > TOLERANCE_MM:
        raise InputError(
            f"The slices of {name} are shifted sideways, as by a gantry tilt of "
            f"{np.degrees(np.arctan2(sideways_mm.max(), heights[sideways_mm.argmax()])):.0f}°, so no grid holds them. "
            "Correct the tilt first, for example with dcm2niix."
        )
    steps = np.diff(heights)
    if np.abs(heights - step_mm * np.arange(len(slices))).max() > tolerance_mm:
        cause = "missing slices" if steps.max() > 1.75 * np.median(steps) else "uneven slice spacing"
        raise InputError(
            f"{name} has {cause}: its steps run from {steps.min():.3g} to {steps.max():.3g} mm, so no grid holds them. "
            "Export the whole series, or resample it first."
        )
    for each in slices:
        if np.abs((each.steps_lps_mm - first.steps_lps_mm).T @ first.size).max() > TOLERANCE_MM:
            raise InputError(f"The slices of {name} differ in orientation or pixel size, as {each.path.name} does.")
    affine = np.eye(4)
    affine[:3] = np.column_stack([*first.steps_lps_mm, normal * step_mm, first.position_lps_mm])
    return checked_grid((*first.size, len(slices)), LPS_TO_RAS @ affine, name)

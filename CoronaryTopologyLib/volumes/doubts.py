"""Grids on which a lesion can go unseen, so that no FFR from them may reassure."""

import numpy as np

from .grid import Grid

COARSEST_MM = 1.25  # networks write 1 mm; past this, a 3 mm lumen that is narrowed by half is about one voxel wide


def has_default_header(grid: Grid) -> bool:
    """1 mm voxels along the axes, with a corner at the origin: what every library writes when it is given no geometry.

    Any corner, because Slicer reverses an axis of some files as it loads them.
    """
    along_axes = np.allclose(np.abs(grid.las.affine[:3, :3]), np.eye(3), atol=1e-6)
    return bool(along_axes and (np.abs(grid.corners_ras_mm) < 0.01).all(axis=1).any())


def grid_doubts(grid: Grid, name: str) -> tuple[str, ...]:
    """Clauses that can follow "because"."""
    if has_default_header(grid):
        return (
            f"{name} has an identity header (1 mm voxels from the origin), so its true voxel size and orientation "
            "were probably lost when it was saved",
        )
    if grid.spacing_mm.max() > COARSEST_MM + 1e-3:
        size = "×".join(f"{side:.2g}" for side in grid.spacing_mm)
        return (f"the voxels of {name} ({size} mm) are too coarse for lesions and FFR",)
    return ()

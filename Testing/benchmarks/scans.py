"""A phantom scan of ImageCAS's size, for the benchmarks of segmentation and training."""

import numpy as np

from CoronaryTopologyLib import Mask
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.writing import write_image, write_mask

SHAPE = (512, 512, 275)


def write_full_size_case(folder):
    """The paths of the CTA and of its label."""
    phantom = make_phantom(2026, spacing_mm=(0.35, 0.35, 0.5))
    grid = phantom.mask.grid
    padding = [(0, side) for side in np.subtract(SHAPE, grid.shape)]
    values = np.pad(phantom.cta.values.astype(np.int16), padding, mode="edge")
    paths = folder / "1.img.nii.gz", folder / "1.label.nii.gz"
    stored = Grid(SHAPE, grid.affine)
    write_image(Image(stored, values), paths[0])
    write_mask(Mask(stored, phantom.mask.voxels), paths[1])
    return paths

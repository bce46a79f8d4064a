"""Which series and phase a CTA in the scene came from. The panel has no --series, so its voxels must tell."""

from pathlib import Path

import numpy as np

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.volumes.alignment import lattice_offset
from CoronaryTopologyLib.volumes.dicom.series import Series, every_series
from CoronaryTopologyLib.volumes.image import Image

ROUNDING_HU = 1.0


def series_of(cta: Image | None, paths: list[Path]) -> Series:
    found, where = every_series(paths), paths[0] if len(paths) == 1 else paths[0].parent
    if cta:
        found = [each for each in found if lattice_offset(cta.grid, each.grid.las) is not None]
        if not found:
            raise InputError(
                f"{cta.name} does not lie where any series in {where} does, so the SEG would be misplaced. It is "
                "another scan, or has been moved or resampled. Choose the CTA as it was loaded from that series."
            )
        if len(found) > 1:
            found = [each for each in found if _has_voxels(each, cta)][:1]
    if len(found) != 1:
        raise InputError(
            f"{where} holds several series or phases. Load the one that was segmented, choose it unchanged as the CTA, "
            "and export again."
        )
    return found[0]


def _has_voxels(series: Series, cta: Image) -> bool:
    if series.grid.las.shape != cta.grid.shape:
        return False
    planes = series.grid.array_from_las(cta.values).T
    return all(
        np.abs(one.pixels() - plane).max() <= ROUNDING_HU for one, plane in zip(series.slices, planes, strict=True)
    )

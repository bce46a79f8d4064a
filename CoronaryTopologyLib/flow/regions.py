"""FFR region by region of the myocardium."""

import numpy as np

from ..naming.territories import mass_g
from ..settings import ARTERIES, Artery
from ..volumes.label_map import LabelMap
from .values import Region


def compare_regions(
    territories: LabelMap, predicted_ffr: np.ndarray, reference_ffr: np.ndarray | None
) -> dict[Artery, Region]:
    """The FFR arrays hold, for each myocardial voxel, that of its nearest vessel; NaN if that is unperfused."""
    regions = {}
    for label, artery in enumerate(ARTERIES, start=1):
        inside = territories.labels == label
        if inside.any():
            share = float(inside.mean())
            regions[artery] = Region(
                mass_g=share * mass_g(territories.mask),
                share=share,
                ffr_prediction=_perfused_mean(predicted_ffr[inside]),
                ffr_reference=None if reference_ffr is None else _perfused_mean(reference_ffr[inside]),
                unperfused_share=float(np.isnan(predicted_ffr[inside]).mean()),
            )
    return regions


def _perfused_mean(ffr: np.ndarray) -> float | None:
    perfused = ffr[~np.isnan(ffr)]
    return float(perfused.mean()) if perfused.size else None

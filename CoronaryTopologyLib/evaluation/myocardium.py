"""The myocardium's part in a case: the demand, the territory map and FFR by region."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..flow.regions import compare_regions
from ..flow.solution import Solution
from ..flow.values import Region
from ..input_names import located
from ..naming.territories import feeding_nodes, mass_g
from ..settings import Alignment, Artery, Settings
from ..volumes.alignment import aligned, check_same_place, same_grid
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from .sides import Sides
from .traced import TracedMask

LIGHTEST_G, HEAVIEST_G = 40, 500


def is_plausible(myocardium: Mask) -> bool:
    return LIGHTEST_G <= mass_g(myocardium) <= HEAVIEST_G


def placed_myocardium(myocardium: Mask, arteries: Mask, align: Alignment) -> Mask:
    """It stays on its own grid, unless its header is to be ignored as the prediction's is."""
    if not len(myocardium.voxels):
        raise InputError(f"The myocardium {located(myocardium.name)} is empty. Check the file, or leave it out.")
    if not is_plausible(myocardium):
        note = f"{myocardium.name} weighs {mass_g(myocardium):.0f} g, unlike a left ventricle, so it sets no demand."
        myocardium = replace(myocardium, notes=(*myocardium.notes, note))
    if align == "index" and not same_grid(myocardium.grid, arteries.grid):
        return aligned(myocardium, arteries, align)
    check_same_place(myocardium, arteries)
    return myocardium


def territories_and_regions(
    myocardium: Mask | None, solutions: Sides[Solution], traced_basis: TracedMask, settings: Settings
) -> tuple[LabelMap | None, dict[Artery, Region]]:
    """The territories are those of the basis."""
    if myocardium is None:
        return None, {}
    prediction, basis = solutions.prediction, solutions.basis
    basis_nodes = traced_basis.feeding_nodes(myocardium, settings)
    nodes = feeding_nodes(myocardium, prediction.anatomy) if solutions.reference else basis_nodes
    if basis_nodes is None:
        return None, {}
    territories = LabelMap(myocardium, (basis.anatomy.names[basis_nodes] + 1).astype(np.uint8))
    predicted_ffr = np.full(len(basis_nodes), np.nan) if nodes is None else prediction.ffr[nodes]
    return territories, compare_regions(
        territories, predicted_ffr, basis.ffr[basis_nodes] if solutions.reference else None
    )

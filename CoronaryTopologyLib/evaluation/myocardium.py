"""The myocardium's part in a case: the demand, the territory map and FFR by region."""

import numpy as np

from ..anatomy.territories import TerritoryMap, feeding_nodes
from ..errors import InputError
from ..flow.findings import Region
from ..flow.regions import compare_regions
from ..flow.solution import Solution
from ..settings import Artery
from ..volumes.alignment import check_same_place
from ..volumes.mask import Mask


def check_myocardium(myocardium: Mask, arteries: Mask) -> None:
    """It stays on its own grid, so it only has to lie in the same place."""
    if not len(myocardium.voxels):
        raise InputError(f"The myocardium {myocardium.name} is empty. Check the file, or leave it out.")
    check_same_place(myocardium, arteries)


def territories_and_regions(
    myocardium: Mask, prediction: Solution, reference: Solution | None, reference_nodes: np.ndarray | None
) -> tuple[TerritoryMap | None, dict[Artery, Region]]:
    """The territories are the reference's, if there is one."""
    nodes = feeding_nodes(myocardium, prediction.anatomy)
    basis, basis_nodes = (prediction, nodes) if reference is None else (reference, reference_nodes)
    if basis_nodes is None:
        return None, {}
    territories = TerritoryMap(myocardium, (basis.anatomy.names[basis_nodes] + 1).astype(np.uint8))
    predicted_ffr = np.full(len(basis_nodes), np.nan) if nodes is None else prediction.ffr[nodes]
    return territories, compare_regions(
        territories, predicted_ffr, None if reference is None else basis.ffr[basis_nodes]
    )

"""A reference, prepared once for all its predictions."""

import numpy as np

from ..anatomy.heart import Anatomy, anatomy_alone, trace
from ..anatomy.territories import feeding_nodes
from ..errors import InputError
from ..settings import Settings
from ..topology.complexity import check_complexity
from ..topology.shape import Shape
from ..volumes.mask import Mask


class Reference:
    """Keeps the work that does not depend on the prediction."""

    def __init__(self, mask: Mask) -> None:
        if not len(mask.voxels):
            raise InputError(
                f"The reference {mask.name} is empty, so nothing can be scored against it. Check the file."
            )
        self.mask = mask
        self.shape = Shape(mask)
        check_complexity(self.shape)
        self._anatomies: dict[str, Anatomy] = {}
        self._feeding_nodes: dict[tuple[Anatomy, Mask], np.ndarray | None] = {}

    def anatomy(self, settings: Settings) -> Anatomy:
        key = repr(
            (settings.bridge_mm, settings.left_ostium_ras_mm, settings.right_ostium_ras_mm, settings.artery_names)
        )
        if key not in self._anatomies:
            self._anatomies[key] = anatomy_alone(trace(self.shape), settings)
        return self._anatomies[key]

    def feeding_nodes(self, myocardium: Mask, settings: Settings) -> np.ndarray | None:
        key = self.anatomy(settings), myocardium
        if key not in self._feeding_nodes:
            self._feeding_nodes = {key: feeding_nodes(myocardium, key[0])}
        return self._feeding_nodes[key]

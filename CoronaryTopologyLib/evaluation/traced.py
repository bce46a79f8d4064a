"""The first stage: one mask, traced once, to serve as either side of any number of evaluations."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..centreline.graph import Vessels
from ..centreline.tracing import trace
from ..errors import InputError
from ..input_names import in_role, located
from ..naming.anatomy import Anatomy, anatomy_alone
from ..naming.territories import feeding_nodes
from ..settings import SETTINGS, Alignment, Settings
from ..topology.complexity import check_complexity
from ..topology.shape import Shape
from ..tree.search import Search
from ..volumes.alignment import aligned
from ..volumes.mask import Mask
from .sides import Sides


class TracedMask:
    """Keeps the work that depends on this mask alone. Of what depends on settings too, it keeps the latest."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self._anatomy: dict[tuple, Anatomy] = {}
        self._feeding_nodes: dict[tuple[Anatomy, Mask], np.ndarray | None] = {}

    @cached_property
    def shape(self) -> Shape:
        shape = Shape(self.mask)
        check_complexity(shape)
        return shape

    @cached_property
    def search(self) -> Search:
        return Search.of(trace(self.shape))

    @property
    def vessels(self) -> Vessels:
        return self.search.vessels

    def anatomy(self, settings: Settings) -> Anatomy:
        """As the mask stands alone, with its own ostia and names."""
        key = tuple(getattr(settings, name) for name, setting in SETTINGS.items() if setting.shapes_anatomy)
        if key not in self._anatomy:
            self._anatomy = {key: anatomy_alone(self.search, settings)}
        return self._anatomy[key]

    def feeding_nodes(self, myocardium: Mask, settings: Settings) -> np.ndarray | None:
        key = self.anatomy(settings), myocardium
        if key not in self._feeding_nodes:
            self._feeding_nodes = {key: feeding_nodes(myocardium, key[0])}
        return self._feeding_nodes[key]


def on_one_grid(given: Sides[Mask | TracedMask], align: Alignment) -> Sides[TracedMask]:
    """A prediction that lies on its reference's grid already keeps its tracing."""
    masks = given.map(lambda each: each if isinstance(each, TracedMask) else TracedMask(each))
    if masks.reference is None:
        return masks
    reference = masks.reference.mask
    if not len(reference.voxels):
        raise InputError(
            f"The reference {located(reference.name)} is empty, so nothing can be scored against it. Check the file."
        )
    prediction = masks.prediction.mask
    if reference.name == prediction.name:
        reference = replace(reference, name=in_role(reference.name, "reference"))
    moved = aligned(prediction, reference, align)
    same_header = (
        moved.stored.shape == prediction.stored.shape and (moved.stored.affine == prediction.stored.affine).all()
    )
    return masks if same_header and moved.notes == prediction.notes else Sides(TracedMask(moved), masks.reference)

"""Where the left and the right tree start."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..centreline.graph import Vessels
from ..errors import InputError
from ..geometry.lengths import settled
from ..settings import Position
from .feeding import attach
from .inlets import inlet_tip, stump_before
from .links import Link, edges_with
from .ostium_model import FIRST_COURSE, costs
from .starts import Starts

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

OSTIUM_REACH_MM = 6.0
"""A mask that starts within this distance of an ostium is fed by it."""
SPECK_MM3 = 5.0
LONGEST_SCRAP_MM = 15.0


@dataclass(frozen=True, eq=False)
class OstiumSearch:
    """The `placed` ostia, and for the rest the pair of starts that is most like a heart's."""

    vessels: Vessels
    gaps: list[Link]
    """A tree is followed across these, because the piece beyond a break can be the larger and the thicker."""
    placed: dict[Side, Position]

    @cached_property
    def fixed(self) -> dict[Side, int]:
        fixed = {side: _placed_node(self.vessels, side, position) for side, position in self.placed.items()}
        if len(set(fixed.values())) < len(fixed):
            raise InputError("The left and the right ostium are in one place. Put each at the start of its own tree.")
        return fixed

    @property
    def needed(self) -> bool:
        return len(self.fixed) < 2 and len(self.vessels) > 0

    @cached_property
    def starts(self) -> Starts:
        return Starts(self.vessels, self.gaps, tuple(self.fixed.values()))

    @cached_property
    def mirrored_costs(self) -> np.ndarray:
        return settled(costs(self.starts, {side: number for number, side in enumerate(self.fixed)}))

    @property
    def costs(self) -> np.ndarray:
        return self.mirrored_costs[0]

    @cached_property
    def best(self) -> dict[Side, int]:
        nodes, numbers = self.starts.nodes, np.unravel_index(self.costs.argmin(), self.costs.shape)
        return {side: int(nodes[number]) for side, number in zip(SIDES, numbers, strict=True) if number < len(nodes)}

    @cached_property
    def found(self) -> tuple[dict[Side, int], list[Link]]:
        """The ostia; and `gaps`, after any that lies between an ostium and its tree."""
        if not self.needed:
            return self.fixed, self.gaps
        vessels, ostia, first_gaps = self.vessels, dict(self.best), []
        fed = np.zeros(len(vessels.piece_length_mm), bool)
        fed[vessels.piece[list(ostia.values())]] = True
        edges = edges_with(vessels, attach(vessels, self.gaps, list(ostia.values()), []))
        for side, start in self.best.items():
            if side in self.fixed or start in vessels.on_aorta:
                continue
            # The RCA's first centimetres turn every way, but the left main always comes from the aorta's side.
            tip = inlet_tip(vessels, edges, start, FIRST_COURSE[side], any_way=side == "right")
            taken = tip in ostia.values() or (fed[vessels.piece[tip]] and vessels.piece[tip] != vessels.piece[start])
            ostia[side] = start if taken else tip
            fed[vessels.piece[ostia[side]]] = True
            if stump := stump_before(vessels, ostia[side], FIRST_COURSE[side], ~fed[vessels.piece]):
                ostia[side] = stump[0]
                fed[vessels.piece[stump[0]]] = True
                first_gaps.append(stump[1])
        return ostia, first_gaps + self.gaps

    @property
    def ostia(self) -> dict[Side, int]:
        return self.found[0]


def node_at(vessels: Vessels, position_ras_mm: Position | np.ndarray) -> int | None:
    """The node that an ostium at this place feeds: the nearest of the nearest piece that is more than a speck."""
    shape, point = vessels.shape, vessels.from_ras(np.asarray(position_ras_mm))
    voxel_distance = np.linalg.norm(shape.in_mm(shape.mask.voxels) - point, axis=1)
    near = np.flatnonzero(voxel_distance <= OSTIUM_REACH_MM)
    if not near.size:
        return _beyond_the_aorta(vessels, point)
    is_speck = shape.piece_sizes[shape.pieces[near]] * shape.mask.grid.voxel_mm3 < SPECK_MM3
    piece = shape.pieces[near[np.lexsort((voxel_distance[near], is_speck))[0]]]
    nodes = np.flatnonzero(vessels.piece == piece)
    return int(nodes[np.linalg.norm(vessels.points_mm[nodes] - point, axis=1).argmin()])


def _beyond_the_aorta(vessels: Vessels, point_mm: np.ndarray) -> int | None:
    """For a place on what was taken off the mask: the nearest vessel that left it."""
    on_it = np.linalg.norm(vessels.shape.in_mm(vessels.aorta) - point_mm, axis=1).min(initial=np.inf) <= OSTIUM_REACH_MM
    away_mm = np.linalg.norm(vessels.points_mm[list(vessels.on_aorta)] - point_mm, axis=1)
    return vessels.on_aorta[away_mm.argmin()] if on_it and away_mm.min(initial=np.inf) <= LONGEST_SCRAP_MM else None


def _placed_node(vessels: Vessels, side: Side, position: Position) -> int:
    node = node_at(vessels, position)
    if node is None:
        raise InputError(
            f"The {side} ostium at {position} is more than {OSTIUM_REACH_MM:g} mm from any vessel of "
            f"{vessels.shape.mask.name}. Place it on the vessel, in RAS mm."
        )
    return node

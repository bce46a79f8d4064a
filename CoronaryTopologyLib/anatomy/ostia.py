"""Where the left and the right tree start."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..errors import InputError
from ..settings import Position
from ..topology.forest import Forest
from .lengths import settled, step_lengths
from .links import Link, attach, edges_with
from .ostium_model import FIRST_COURSE, costs
from .starts import Starts
from .vessels import Vessels

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

OSTIUM_REACH_MM = 6.0
"""A mask that starts within this distance of an ostium is fed by it."""
SPECK_MM3 = 5.0
LONGEST_INLET_MM = 40.0
LONGEST_NARROWED_INLET_MM = 22.0
NARROWEST_INLET = 0.62  # of its artery's width; a side branch is thinner
TOWARDS_THE_AORTA = 0.4  # a cosine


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
    def costs(self) -> np.ndarray:
        return settled(costs(self.starts, {side: number for number, side in enumerate(self.fixed)}))

    @cached_property
    def best(self) -> dict[Side, int]:
        nodes, numbers = self.starts.nodes, np.unravel_index(self.costs.argmin(), self.costs.shape)
        return {side: int(nodes[number]) for side, number in zip(SIDES, numbers, strict=True) if number < len(nodes)}

    @cached_property
    def ostia(self) -> dict[Side, int]:
        if not self.needed:
            return self.fixed
        fed = np.zeros(len(self.vessels.piece_length_mm), bool)
        fed[self.vessels.piece[list(self.best.values())]] = True
        edges = edges_with(self.vessels, attach(self.vessels, self.gaps, fed))
        return {side: self.fixed.get(side, self._inlet(side, start, edges)) for side, start in self.best.items()}

    def _inlet(self, side: Side, start: int, edges: np.ndarray) -> int:
        """The tip of any vessel that leads into `start`: a narrowed left main, or a stump before a gap."""
        vessels, forest = self.vessels, Forest.grown(edges, len(self.vessels), [start])
        if forest.child_count[start] < 2 or start in vessels.on_aorta:
            return start
        step_mm = step_lengths(vessels.points_mm, forest)
        depth_mm, arm = forest.from_root(step_mm), forest.heads(forest.parent == start)
        arms = np.flatnonzero(forest.parent == start)
        artery = arms[forest.from_tips(step_mm)[arms].argmax()]
        tips = np.flatnonzero(
            np.isin(arm, arms[arms != artery]) & (forest.child_count == 0) & (depth_mm <= LONGEST_INLET_MM)
        )
        offsets = vessels.points_ras_mm[start] - vessels.points_ras_mm[tips]
        on_course = offsets @ FIRST_COURSE[side] / np.linalg.norm(offsets, axis=1).clip(min=1e-6)
        for tip, cosine in sorted(zip(tips.tolist(), on_course.tolist(), strict=True), key=lambda each: -each[1]):
            width = np.median(vessels.radius_mm[forest.path_to(tip)]) / self.starts.width_mm[artery]
            wide, short = width >= NARROWEST_INLET, depth_mm[tip] <= LONGEST_NARROWED_INLET_MM
            # The RCA's first centimetres turn every way, but the left main always comes from the aorta's side.
            if (wide or short) if cosine >= TOWARDS_THE_AORTA else (wide and side == "right"):
                return tip
        return start


def node_at(vessels: Vessels, position_ras_mm: Position | np.ndarray) -> int | None:
    """The node that an ostium at this place feeds: the nearest of the nearest piece that is more than a speck."""
    shape, point = vessels.shape, vessels.from_ras(np.asarray(position_ras_mm))
    voxel_distance = np.linalg.norm(shape.in_mm(shape.mask.voxels) - point, axis=1)
    near = np.flatnonzero(voxel_distance <= OSTIUM_REACH_MM)
    if not near.size:
        return None
    is_speck = shape.piece_sizes[shape.pieces[near]] * shape.mask.grid.voxel_mm3 < SPECK_MM3
    piece = shape.pieces[near[np.lexsort((voxel_distance[near], is_speck))[0]]]
    nodes = np.flatnonzero(vessels.piece == piece)
    return int(nodes[np.linalg.norm(vessels.points_mm[nodes] - point, axis=1).argmin()])


def _placed_node(vessels: Vessels, side: Side, position: Position) -> int:
    node = node_at(vessels, position)
    if node is None:
        raise InputError(
            f"The {side} ostium at {position} is more than {OSTIUM_REACH_MM:g} mm from any vessel of "
            f"{vessels.shape.mask.name}. Place it on the vessel, in RAS mm."
        )
    return node

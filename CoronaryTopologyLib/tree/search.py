"""The one search: the likeliest ostia, and the likeliest links by which they feed the rest of the mask."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from ..centreline.graph import OSTIUM_REACH_MM, Vessels
from ..errors import InputError
from ..geometry.lengths import settled
from ..geometry.lines import arc_mm
from ..input_names import located
from ..names import SIDES, Side
from ..settings import Position
from ..topology.forest import Forest
from .aorta import SCRAP_MM
from .gaps import Gaps
from .links import bridges, likeliest_gaps, mouths
from .rooted import AS_LIKELY, Tree
from .starts import SHORTEST_HEART_MM, Starts

MIRRORS = tuple(product((1, -1), repeat=3))[1:]
ELSEWHERE_MM = 15.0
FAR_LIKELIER, LEAST_LOG_ODDS = 3.0, -2.0
AT_THE_AORTA = 12.0  # in log odds: more than shape alone is ever wrong by


@dataclass(frozen=True, eq=False)
class Search:
    gaps: Gaps
    placed: Mapping[Side, int]
    """The ostia that a user or a reference gives."""
    at_aorta: tuple[int, ...] = ()
    """The ends that a CT shows to open into the aorta."""

    @classmethod
    def of(cls, vessels: Vessels) -> "Search":
        """In noise some two ends always face each other, so no gap is looked for."""
        return cls(Gaps.none(vessels) if vessels.is_noise else Gaps.of(vessels), {})

    @property
    def vessels(self) -> Vessels:
        return self.gaps.vessels

    def from_places(self, places: Mapping[Side, Position]) -> "Search":
        nodes = {side: self._placed_node(side, position) for side, position in places.items()}
        if len(set(nodes.values())) < len(nodes):
            raise InputError("The left and the right ostium are in one place. Put each at the start of its own tree.")
        return replace(self, placed=nodes) if nodes else self

    def _placed_node(self, side: Side, position: Position) -> int:
        if (node := self.vessels.node_at(position)) is None:
            raise InputError(
                f"The {side} ostium at {position} is more than {OSTIUM_REACH_MM:g} mm from any vessel of "
                f"{located(self.vessels.shape.mask.name)}. Place it on the vessel, in RAS mm."
            )
        return node

    @cached_property
    def starts(self) -> Starts:
        return Starts(self.gaps, tuple(self.placed.values()))

    @cached_property
    def log_odds(self) -> np.ndarray:
        """Of each pair of starts that keeps the placed ostia."""
        log_odds = self._by_shape.copy()
        for number, side in enumerate(self.placed):
            others = np.arange(len(log_odds)) != number
            log_odds[others if side == "left" else (slice(None), others)] = -np.inf
        # The CT moves an ostium, and makes no second tree out of one: a side that is missing gains as much.
        is_missing = np.array(np.unravel_index(log_odds.argmax(), log_odds.shape)) == len(log_odds) - 1
        left, right = (np.append(np.isin(self.starts.nodes, self.at_aorta), each) for each in is_missing)
        return log_odds + AT_THE_AORTA * (left[:, None].astype(int) + right)

    @cached_property
    def _by_shape(self) -> np.ndarray:
        return self.starts.log_odds()

    @cached_property
    def best(self) -> Mapping[Side, int]:
        if len(self.placed) == len(SIDES) or not len(self.vessels):
            return self.placed
        for side, placed in self.placed.items():  # an ostium in an odd place must not drag the other one along
            found = replace(self, placed={}).best
            pieces = [self.vessels.piece[node] for other, node in found.items() if other != side]
            if pieces and self.vessels.piece[placed] not in pieces:
                return {**found, side: placed}
        nodes, numbers = self.starts.nodes, np.unravel_index(self.log_odds.argmax(), self.log_odds.shape)
        return {side: int(nodes[number]) for side, number in zip(SIDES, numbers, strict=True) if number < len(nodes)}

    @cached_property
    def _can_be_judged(self) -> bool:
        """A user who places an ostium has looked at the heart, and little vessel does not show how a heart lies."""
        return not self.placed and bool(self.vessels.piece_length_mm.sum() >= SHORTEST_HEART_MM)

    @cached_property
    def rivals(self) -> dict[Side, int]:
        """For each side, a start elsewhere that is nearly as likely."""
        found, twins = {}, [each.target for each in mouths(self.vessels, [*self.best.values()], self.best.get("left"))]
        for side, best in self.best.items() if self._can_be_judged else ():
            nodes, points = self.starts.nodes, self.vessels.points_mm
            elsewhere = np.linalg.norm(points[nodes] - points[best], axis=1) > ELSEWHERE_MM
            elsewhere |= ~np.isin(self.vessels.piece[nodes], self.vessels.piece[[best, *twins]])
            rivals = np.where(elsewhere, self.log_odds.max(axis=1 - SIDES.index(side))[:-1], -np.inf)
            if rivals.max() > self.log_odds.max() - AS_LIKELY:
                found[side] = int(nodes[rivals.argmax()])
        return found

    @cached_property
    def mirror(self) -> tuple[int, ...] | None:
        """The flips of RAS under which the mask would be far more like a heart."""
        gains = [self.starts.log_odds(each).max() - self._by_shape.max() for each in MIRRORS * self._can_be_judged]
        return MIRRORS[np.argmax(gains)] if max(gains, default=0) > FAR_LIKELIER else None

    @property
    def is_unlike_a_heart(self) -> bool:
        return self._can_be_judged and self._by_shape.max() < LEAST_LOG_ODDS

    @property
    def is_unsure(self) -> bool:
        return bool(self.rivals or self.mirror or self.is_unlike_a_heart)

    def tree(self, bridge_mm: float) -> Tree:
        """A start that lies in a scrap of aorta gives way to where its vessel leaves the scrap."""
        tree = grow_tree(self.gaps, self.best, bridge_mm)
        ostia = {side: tree.way_out(node) for side, node in self.best.items()} | dict(self.placed)
        return tree if ostia == tree.ostia else grow_tree(self.gaps, ostia, bridge_mm)


def grow_tree(gaps: Gaps, ostia: Mapping[Side, int], bridge_mm: float) -> Tree:
    vessels, roots = gaps.vessels, list(ostia.values())
    links = mouths(vessels, roots, ostia.get("left"))

    def fed() -> np.ndarray:
        nodes = [*roots, *(each.target for each in links)]
        return np.isin(np.arange(len(vessels.piece_length_mm)), vessels.piece[nodes])

    links += [] if vessels.is_noise else bridges(vessels, fed(), bridge_mm)
    links += likeliest_gaps(gaps, fed())
    edges = np.vstack([vessels.edges, *((each.source, each.target) for each in links)])
    parted_at = None
    if len(roots) == 2 and vessels.piece[roots[0]] == vessels.piece[roots[1]]:
        path = Forest.grown(vessels.edges, len(vessels), [ostia["left"]]).path_to(ostia["right"])
        along_mm, margin = arc_mm(vessels.points_mm[path]), len(path) // 10  # an ostium may itself be narrow
        cut = margin + int(settled(vessels.radius_mm[path[margin : len(path) - 1 - margin]]).argmin())
        if along_mm[-1] < 2 * SCRAP_MM:  # trees that share a scrap part in its middle, and not at a stenosis
            cut = int(np.searchsorted(along_mm, along_mm[-1] / 2)) - 1
        parted_at = int(path[cut])
        edges = edges[~np.isin(edges, path[cut : cut + 2]).all(axis=1)]
    return Tree(gaps, Forest.grown(edges, len(vessels), roots), dict(ostia), tuple(links), parted_at)

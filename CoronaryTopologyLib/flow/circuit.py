"""From a centreline's N nodes to a network's segments, and from its flows back to FFR at every node."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ..naming.anatomy import Anatomy
from ..topology.forest import Forest
from .network import AORTIC_PRESSURE, Network, poiseuille_resistance


class Segments:
    """The flowing nodes as unbranched runs, each of which ends at a fork or at a node that is marked in `ends`."""

    def __init__(self, anatomy: Anatomy, ends: np.ndarray) -> None:
        flowing, forest = anatomy.tree.flowing, anatomy.tree.forest
        head = forest.heads(((forest.of_children(flowing) > 1) | ends)[forest.upstream])
        self.anatomy = anatomy
        self.heads = forest.order[flowing[forest.order] & (head[forest.order] == forest.order)]
        """The first node of each, parents first."""
        number = np.full(len(head), -1)
        number[self.heads] = np.arange(len(self.heads))
        self.of_node = np.where(flowing, number[head], -1)

    def network(self, resistance: np.ndarray, expansion: np.ndarray, outlet_resistance: np.ndarray) -> Network:
        """From values with a row for each node."""
        tree, heads, nodes = self.anatomy.tree, self.heads, np.flatnonzero(self.of_node >= 0)
        parent = np.where(tree.forest.parent[heads] < 0, -1, self.of_node[tree.forest.upstream[heads]])
        summed = csr_array((np.ones(len(nodes)), (self.of_node[nodes], nodes)), (len(heads), len(self.of_node)))
        return Network(
            Forest(parent, np.arange(len(heads))),
            summed @ resistance,
            summed @ expansion,
            summed @ outlet_resistance,
            [self.anatomy.artery(head) for head in heads],
            summed @ tree.step_mm / 10,
        )


@dataclass(frozen=True, eq=False)
class Circuit:
    """Per node: the losses on the step from its parent, and the resistance of its outlet if it has one."""

    anatomy: Anatomy
    radius_mm: np.ndarray
    resistance: np.ndarray
    expansion: np.ndarray
    outlet_resistance: np.ndarray

    @cached_property
    def _segments(self) -> Segments:
        return Segments(self.anatomy, self.outlet_resistance > 0)

    @cached_property
    def network(self) -> Network:
        return self._segments.network(self.resistance, self.expansion, self.outlet_resistance)

    def at_nodes(self, segment_flow: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Flow in mL/s and FFR at each node; NaN where it is unperfused."""
        tree = self.anatomy.tree
        flow = np.append(segment_flow, 0.0)[self._segments.of_node]
        ffr = 1 - tree.forest.from_root((self.resistance + self.expansion * flow) * flow) / AORTIC_PRESSURE
        solved = tree.perfused & tree.flowing[tree.root]
        return np.where(solved, flow, np.nan), np.where(solved, ffr, np.nan)


def step_resistance(anatomy: Anatomy, radius_mm: np.ndarray) -> np.ndarray:
    """Of radii with a row for each node. Averages r⁻⁴ and not r, which would lose most of a lesion's resistance."""
    per_mm = poiseuille_resistance(1.0, radius_mm)
    return ((per_mm + per_mm[anatomy.tree.forest.upstream]).T * (anatomy.tree.step_mm / 2)).T

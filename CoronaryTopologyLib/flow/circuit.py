"""From a centreline's N nodes to a network's segments, and from its flows back to FFR at every node."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..naming.anatomy import Anatomy
from ..topology.forest import Forest
from . import kirchhoff
from .network import AORTIC_PRESSURE, Network, poiseuille_resistance


@dataclass(frozen=True, eq=False)
class Circuit:
    """Per node: the losses on the step from its parent, and the resistance of its outlet if it has one."""

    anatomy: Anatomy
    radius_mm: np.ndarray
    resistance: np.ndarray
    expansion: np.ndarray
    outlet_resistance: np.ndarray

    @cached_property
    def _segments(self) -> tuple[np.ndarray, np.ndarray]:
        """The first node of each segment, parents first; and each node's segment, or -1. Forks and outlets end one."""
        flowing, forest = self.anatomy.tree.flowing, self.anatomy.tree.forest
        head = forest.heads(((forest.of_children(flowing) > 1) | (self.outlet_resistance > 0))[forest.upstream])
        heads = forest.order[flowing[forest.order] & (head[forest.order] == forest.order)]
        number = np.full(len(head), -1)
        number[heads] = np.arange(len(heads))
        return heads, np.where(flowing, number[head], -1)

    @cached_property
    def network(self) -> Network:
        tree = self.anatomy.tree
        heads, segment = self._segments
        parent = np.where(tree.forest.parent[heads] < 0, -1, segment[tree.forest.upstream[heads]])

        def summed(values: np.ndarray) -> np.ndarray:
            return np.bincount(segment[tree.flowing], values[tree.flowing], len(heads))

        return Network(
            Forest(parent, np.arange(len(heads))),
            summed(self.resistance),
            summed(self.expansion),
            summed(self.outlet_resistance),
            [self.anatomy.artery(head) for head in heads],
            summed(tree.step_mm) / 10,
        )

    def at_nodes(self, segment_flow: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Flow in mL/s and FFR at each node; NaN where it is unperfused."""
        tree = self.anatomy.tree
        flow = np.append(segment_flow, 0.0)[self._segments[1]]
        ffr = 1 - tree.forest.from_root((self.resistance + self.expansion * flow) * flow) / AORTIC_PRESSURE
        solved = tree.perfused & tree.flowing[tree.root]
        return np.where(solved, flow, np.nan), np.where(solved, ffr, np.nan)

    def ffr(self) -> np.ndarray:
        """By the built-in solver."""
        return self.at_nodes(kirchhoff.solve(self.network))[1]


def step_resistance(anatomy: Anatomy, radius_mm: np.ndarray) -> np.ndarray:
    """Averages r⁻⁴ and not r, which would lose most of a tight lesion's resistance."""
    tree = anatomy.tree
    upstream_mm = radius_mm[tree.forest.upstream]
    return (poiseuille_resistance(tree.step_mm, radius_mm) + poiseuille_resistance(tree.step_mm, upstream_mm)) / 2

"""Rooted trees as one array of parents, and sweeps along them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree


def graph_of(edges: np.ndarray, count: int, weights: np.ndarray | None = None) -> csr_array:
    """A sparse graph of `count` nodes from (E, 2) edges. Treat it as undirected."""
    data = np.ones(len(edges)) if weights is None else weights + 1e-9  # scipy takes 0 for no edge
    return coo_array((data, tuple(edges.astype(np.int32).T)), shape=(count, count)).tocsr()


def label_nodes(edges: np.ndarray, count: int) -> np.ndarray:
    """(N,): each node's connected component."""
    return connected_components(graph_of(edges, count), directed=False)[1]


def spanning_edges(edges: np.ndarray, count: int) -> np.ndarray:
    """The positions of the distinct edges that are kept if each is taken in turn unless it closes a loop."""
    ranks = np.arange(1.0, len(edges) + 1)
    return np.sort(np.rint(minimum_spanning_tree(graph_of(edges, count, ranks)).data).astype(int) - 1)


def best_of_each(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The position of the highest score in each group, in the groups' order. The first wins a tie."""
    order = np.lexsort((-scores, groups))
    return order[np.unique(groups[order], return_index=True)[1]]


@dataclass(frozen=True, eq=False)
class Forest:
    """N nodes. Values passed to the sweeps, and returned by them, have one entry for each."""

    parent: np.ndarray
    """-1 at a root."""
    order: np.ndarray
    """All nodes, parents before their children."""

    @classmethod
    def grown(cls, edges: np.ndarray, count: int, roots: Sequence[int] | np.ndarray = ()) -> "Forest":
        """Root loop-free `edges` at `roots`, and every other component at its first node."""
        components = label_nodes(edges, count)
        starts = np.unique(components, return_index=True)[1]
        starts[components[list(roots)]] = roots
        hub = np.column_stack([np.full(len(starts), count), starts])
        order, parent = breadth_first_order(graph_of(np.concatenate([edges, hub]), count + 1), count, directed=False)
        return cls(np.where(parent[:count] == count, -1, parent[:count]), order[1:])

    @cached_property
    def upstream(self) -> np.ndarray:
        """Each node's parent; a root stands for its own."""
        return np.where(self.parent < 0, np.arange(len(self.parent)), self.parent)

    @cached_property
    def child_count(self) -> np.ndarray:
        return np.bincount(self.parent[self.parent >= 0], minlength=len(self.parent))

    @cached_property
    def _ancestors(self) -> list[np.ndarray]:
        """For 1, 2, 4… steps: each node's ancestor so far up, or -1. One more entry gives that of -1."""
        ancestors = [np.append(self.parent, -1).astype(np.intp)]
        while ancestors[-1].max() >= 0:
            ancestors.append(ancestors[-1].take(ancestors[-1]))
        return ancestors[:-1]

    @cached_property
    def _jumps(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For 1, 2, 4… steps: the nodes that have an ancestor so far up, and those ancestors."""
        return [(np.flatnonzero(each >= 0), each[each >= 0]) for each in self._ancestors]

    def from_root(self, values: np.ndarray, combine: np.ufunc = np.add) -> np.ndarray:
        """Accumulate along the path to each node."""
        result = values.copy()
        for nodes, ancestors in self._jumps:
            result[nodes] = combine(result.take(ancestors), result.take(nodes))
        return result

    def from_tips(self, values: np.ndarray, combine: np.ufunc = np.add) -> np.ndarray:
        """Accumulate over each node and all that lies below it."""
        result = values.copy()
        for nodes, ancestors in self._jumps:
            combine.at(result, ancestors, result.take(nodes))
        return result

    def of_children(self, values: np.ndarray) -> np.ndarray:
        """The sum over each node's children."""
        has_parent = self.parent >= 0
        return np.bincount(self.parent[has_parent], values[has_parent], len(self.parent))

    def inherited(self, labels: np.ndarray) -> np.ndarray:
        """Each label of -1 replaced by the nearest one upstream."""
        source = np.where(labels < 0, self.upstream, np.arange(len(labels)))
        for _ in self._ancestors:  # each turn doubles the reach
            source = source.take(source)
        return labels.take(source)

    def heads(self, starts: np.ndarray) -> np.ndarray:
        """For each node, the nearest one at or above it that is a root or is marked in `starts`."""
        return self.inherited(np.where(starts | (self.parent < 0), np.arange(len(starts)), -1))

    def below(self, node: int) -> np.ndarray:
        """Marks `node` and all that descends from it."""
        return self.at_or_below(np.arange(len(self.parent)) == node)

    def at_or_below(self, marked: np.ndarray) -> np.ndarray:
        return marked[self.heads(marked)]

    def favourites(self, scores: np.ndarray) -> np.ndarray:
        """Marks the child with the highest score among each node's children."""
        marked = np.zeros(len(self.parent), bool)
        marked[best_of_each(self.parent, scores)] = True
        return marked & (self.parent >= 0)

    def path_to(self, node: int) -> np.ndarray:
        """The nodes from the root to `node`."""
        path = np.array([node])
        for ancestor in self._ancestors:  # each doubles it
            path = np.append(path, ancestor.take(path))
        return path[path >= 0][::-1]

    def common_ancestors(self, pairs: np.ndarray) -> np.ndarray:
        """The lowest node at or above both of each of (L, 2) pairs, which must share a root."""
        level = self.from_root((self.parent >= 0).astype(int))
        upper, lower = np.take_along_axis(pairs, level[pairs].argsort(axis=1), axis=1).T
        for power, jump in enumerate(self._ancestors):
            lower = np.where((level[lower] - level[upper]) >> power & 1, jump[lower], lower)
        for jump in reversed(self._ancestors):
            apart = jump[upper] != jump[lower]
            upper, lower = np.where(apart, jump[upper], upper), np.where(apart, jump[lower], lower)
        return np.where(upper == lower, upper, self.upstream[upper])

    def path_between(self, first: int, second: int) -> np.ndarray:
        """The nodes from one to the other, which must share a root."""
        one, other = self.path_to(first), self.path_to(second)
        shared = len(np.intersect1d(one, other))
        return np.concatenate([one[shared:][::-1], other[shared - 1 :]])

"""Walking a result's centreline, on across its gaps."""

from functools import cached_property

from ..settings import ARTERIES
from .result import Centreline


class Walks:
    def __init__(self, centreline: Centreline) -> None:
        self.centreline = centreline
        before_gap = {beyond: before for before, beyond in centreline.links}
        self.parent = [before_gap.get(node, parent) for node, parent in enumerate(centreline.parent)]

    def down_to(self, node: int) -> list[int]:
        """From its ostium, or from the first point of a piece that continues nothing."""
        path = [node]
        while 0 <= self.parent[path[-1]] < path[-1]:
            path.append(self.parent[path[-1]])
        return path[::-1]

    def through(self, node: int) -> list[int]:
        """And on to a tip, keeping to the branch of that name for as long as there is one."""
        path = self.down_to(node)
        while path[-1] in self._heir:
            path.append(self._heir[path[-1]])
        return path

    @cached_property
    def _heir(self) -> dict[int, int]:
        """Among children that are named alike, the one that feeds most."""
        names = self.centreline.branch or self.centreline.artery
        fed = [radius_mm**2 for radius_mm in self.centreline.radius_mm]
        claims: dict[int, tuple[bool, float, int]] = {}
        for node, parent in reversed(list(enumerate(self.parent))):
            if 0 <= parent < node:
                fed[parent] += fed[node]
                claim = names[node] == names[parent], fed[node], node
                claims[parent] = max(claim, claims.get(parent, claim))
        return {parent: claim[2] for parent, claim in claims.items()}


def named_points(centreline: Centreline) -> dict[str, list[int]]:
    """Where each name may be written, upstream first. The left main is too short to hold one."""
    named: dict[str, list[int]] = {
        artery: [node for node in path if centreline.artery[node] == artery]
        for artery, path in centreline.main_vessels.items()
    }
    for node, branch in enumerate(centreline.branch or ()):
        if branch and branch not in ("other", *ARTERIES):
            named.setdefault(branch, []).append(node)
    return {name: nodes for name, nodes in named.items() if nodes}

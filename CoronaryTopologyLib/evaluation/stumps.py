"""A traced mask's centreline, in the forms in which the CT is read along it."""

import numpy as np

from ..centreline.graph import Vessels
from ..geometry.lines import arc_mm
from ..lumen.calibration import Sections
from ..lumen.course import Stump
from ..topology.forest import Forest, graph_of

STUMP_MM = 10.0  # a lesion's shoulders reach well beyond the gap at its throat
STUB_MM = 3.0
HEADING_NODES = 2


def sections_of(
    vessels: Vessels, among: np.ndarray | None = None, least_piece_mm: float = 0, most: int = 300
) -> Sections:
    """Places spread over the centreline, clear of its tips and forks; or over all the nodes marked in `among`."""
    forest = Forest.grown(vessels.edges, len(vessels))
    chain = [np.arange(len(vessels))]
    for _ in range(2 * HEADING_NODES):
        chain.append(forest.upstream[chain[-1]])
    plain = (vessels.degree[np.array(chain)] == 2).all(axis=0) & (chain[-1] != chain[-2])
    plain &= vessels.piece_length_mm[vessels.piece] >= least_piece_mm
    chosen = np.flatnonzero(plain if among is None else among)
    chosen = chosen[:: len(chosen) // most + 1]
    points, middle = vessels.points_ras_mm, chain[HEADING_NODES][chosen]
    return Sections(points[middle], points[chosen] - points[chain[-1][chosen]], vessels.radius_mm[middle])


class Stumps:
    """Finds the vessel that leads up to any node."""

    def __init__(self, vessels: Vessels) -> None:
        graph = graph_of(vessels.edges, len(vessels))
        self._vessels, self._neighbours = vessels, (graph + graph.T).tolil().rows

    def at(self, node: int, other_end_ras_mm: np.ndarray) -> Stump:
        """Of the ways back from `node`, the one that leads farthest from the other end of its gap."""
        points = self._vessels.points_ras_mm
        ways, growing = [], [[node]]
        while growing:
            way = growing.pop()
            onward = [each for each in self._neighbours[way[-1]] if each not in way[-2:]]
            if not onward or (len(way) % 4 == 0 and arc_mm(points[way])[-1] >= STUMP_MM):
                ways.append(way)
            else:
                growing += [[*way, each] for each in onward]
        way = max(ways, key=lambda each: np.linalg.norm(points[each[-1]] - other_end_ras_mm))
        runs_on = any(each[1:2] != way[1:2] and arc_mm(points[each])[-1] > STUB_MM for each in ways)
        return Stump(points[way], float(np.quantile(self._vessels.radius_mm[way], 0.7)), runs_on)

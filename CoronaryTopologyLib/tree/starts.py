"""The places at which a tree may start, and how much each pair of them is like a heart's two ostia."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.special import huber

from ..centreline.graph import Vessels
from ..geometry.lengths import edge_lengths, settled
from ..geometry.lines import unit
from ..names import SIDES
from ..topology.forest import best_of_each, graph_of
from .aorta import FAR_TOO_WIDE_MM
from .gaps import Gaps
from .weights import Evidence, log_odds

MOST_STARTS, MOST_SAMPLES = 48, 400
STRETCHES_MM = {"first": (0, 15), "next": (15, 45), "later": (45, np.inf)}
LEFT_TO_RIGHT_MM, SCATTER_MM = np.array([14.0, 25.0, -15.0]), 7.0  # in RAS, between the ostia
SAME_SINUS_MM, SHORTEST_HEART_MM = 18.0, 150.0


@dataclass(frozen=True, eq=False)
class Starts:
    """K nodes. Their evidence is (K + 1, K + 1), with a row for each as the left ostium and a column for each as the
    right one; the last of either stands for a tree that is missing.
    """

    gaps: Gaps
    given: tuple[int, ...] = ()
    """These come first."""
    order: tuple[int, ...] = (0, 1, 2)
    """The axes of RAS, as the evidence takes them. Another order turns the heart."""

    @property
    def vessels(self) -> Vessels:
        return self.gaps.vessels

    @cached_property
    def _points_ras_mm(self) -> np.ndarray:
        return self.vessels.points_ras_mm[:, self.order]

    @cached_property
    def nodes(self) -> np.ndarray:
        """The widest and sharpest ends, after the best of each wide piece, which may be a mere stump."""
        vessels = self.vessels
        ends = vessels.ends if vessels.ends.size else np.arange(len(vessels))
        merit = settled(vessels.wide_calibre_mm[ends] * (0.5 + vessels.endness[ends]))
        leads = np.isin(vessels.piece[ends], self.gaps.pieces[self.gaps.log_odds > 0, 0])
        merit *= np.where(leads, 1, np.log(2 + vessels.piece_length_mm[vessels.piece[ends]].clip(max=50)) / 4)
        best = best_of_each(vessels.piece[ends], merit)
        first = ends[best[np.argsort(-merit[best], kind="stable")[: MOST_STARTS // 4]]]
        ranked = [*self.given, *first.tolist(), *ends[np.argsort(-merit, kind="stable")].tolist()]
        return np.array(list(dict.fromkeys(ranked))[:MOST_STARTS])

    def log_odds(self, mirror: tuple[int, ...] = (1, 1, 1)) -> np.ndarray:
        """With the heart as it lies, or flipped along the axes of RAS that have -1."""
        unturned, *along_axes = self._fixed_log_odds
        total = unturned + np.tensordot(mirror, along_axes, 1) + log_odds("ostia", self._placing(mirror))
        return np.where(self.possible, settled(total), -np.inf)

    @cached_property
    def _fixed_log_odds(self) -> list[np.ndarray]:
        return [log_odds("ostia", each) for each in (self._shapes, *map(self._runs_along, range(3)))]

    def evidence(self) -> Evidence:
        return self._shapes | self._placing((1, 1, 1)) | self._runs_along(0) | self._runs_along(1) | self._runs_along(2)

    @cached_property
    def possible(self) -> np.ndarray:
        """Two ostia close together on one piece must share a scrap of aorta. Little vessel is not two trees."""
        in_a_scrap = self._in_a_scrap[:, None] | self._in_a_scrap
        no_pair = (self._close & ~in_a_scrap) | (self.vessels.piece_length_mm.sum() < SHORTEST_HEART_MM)
        return ~np.pad(no_pair, (0, 1)) & ~np.eye(len(self.nodes) + 1, dtype=bool)

    @cached_property
    def _in_a_scrap(self) -> np.ndarray:
        return (self.vessels.on_aorta | (self.vessels.radius_mm > FAR_TOO_WIDE_MM))[self.nodes]

    @cached_property
    def _close(self) -> np.ndarray:
        """(K, K): near each other along one piece."""
        piece = self.vessels.piece[self.nodes]
        return (piece[:, None] == piece) & (self._along_mm[:-1, self.nodes] < 2 * SAME_SINUS_MM)

    @cached_property
    def _along_mm(self) -> np.ndarray:
        """(K + 1, N): from each start, and across likely gaps, since the piece beyond one can be the larger."""
        vessels = self.vessels
        likeliest = best_of_each(self.gaps.pieces[:, 1], self.gaps.log_odds)
        across = self.gaps.ends[likeliest[self.gaps.log_odds[likeliest] > -2]]
        edges = np.vstack([vessels.edges, np.unique(np.sort(across, axis=1), axis=0)])
        along_mm = dijkstra(graph_of(edges, len(vessels), edge_lengths(vessels.points_mm, edges)), False, self.nodes)
        return np.vstack([settled(along_mm), np.full(len(vessels), np.inf)])

    @cached_property
    def _samples(self) -> tuple[np.ndarray, np.ndarray]:
        """M nodes, widest first; and (K, K + 1, M), whether each start feeds each sooner than each other start."""
        vessels = self.vessels
        nodes = np.flatnonzero(np.isfinite(self._along_mm).any(axis=0))
        nodes = nodes[:: len(nodes) // MOST_SAMPLES + 1]
        nodes = nodes[np.argsort(-settled(vessels.wide_calibre_mm[nodes]), kind="stable")]
        along_mm = self._along_mm[:, nodes]
        return nodes, along_mm[:-1, None] < along_mm

    @cached_property
    def _courses(self) -> dict[str, np.ndarray]:
        """(K, K + 1, 3): the unit vector in RAS from a start to the bulk of each stretch of what it feeds."""
        (samples, fed), points = self._samples, self._points_ras_mm
        offsets = (points[samples] - points[self.nodes, None]) * self.vessels.radius_mm[samples, None] ** 2
        along_mm, shares = self._along_mm[:-1, samples, None], fed.astype(np.float32)
        return {
            name: unit(shares @ (offsets * ((along_mm >= near) & (along_mm < far))).astype(np.float32))
            for name, (near, far) in STRETCHES_MM.items()
        }

    @cached_property
    def _heights_mm(self) -> np.ndarray:
        """(K, K + 1, 2): the root mean square of how far what a start feeds rises above it, and sinks below."""
        (samples, fed), height_mm = self._samples, self._points_ras_mm[:, 2]
        above_mm = ((height_mm[samples] - height_mm[self.nodes, None])[..., None] * [1, -1]).clip(0, 40)
        return np.sqrt(
            fed.astype(np.float32) @ (above_mm**2).astype(np.float32) / fed.sum(axis=2)[..., None].clip(min=1)
        )

    @cached_property
    def _shapes(self) -> Evidence:
        """What does not depend on which way is up."""
        vessels, nodes, gaps, (samples, fed) = self.vessels, self.nodes, self.gaps, self._samples
        share, calibre_mm = fed.mean(axis=2), vessels.wide_calibre_mm
        widest_mm = calibre_mm[samples][fed.argmax(axis=2)]
        widely_bent = np.linalg.norm(vessels.far_outwards[nodes], axis=1).clip(max=1)
        # A start gives up the best gap that would have fed its piece, unless that comes out of the other ostium.
        likely = np.flatnonzero((gaps.log_odds > -3) & np.isin(gaps.pieces[:, 1], vessels.piece[nodes]))
        into = (gaps.pieces[likely, 1] == vessels.piece[nodes, None]) * np.logaddexp(0, gaps.log_odds[likely])
        has_rival = np.append(vessels.piece[nodes], -1)[:, None] == gaps.pieces[likely, 0]
        from_a_mouth = has_rival & (self._along_mm[:, gaps.ends[likely, 0]] < SAME_SINUS_MM / 2)
        from_a_mouth &= vessels.piece_length_mm[gaps.pieces[likely, 0]] > SAME_SINUS_MM
        of_starts = {
            "is thinner than its tree": np.log(widest_mm / calibre_mm[nodes, None]).clip(min=0),
            "is no end": (1 - np.maximum(vessels.endness[nodes], widely_bent)[:, None]) ** 2,
            "is on the aorta": vessels.on_aorta[nodes, None],
            "is on a crumb": -np.log((vessels.piece_volume_mm3[vessels.piece[nodes], None] / 50).clip(max=1)),
            "share fed": share,
            "follows a gap": (into[:, None] * ~from_a_mouth).max(axis=2, initial=0),
        }
        evidence = {name: _by_left(each, len(nodes)) for name, each in of_starts.items()}
        evidence = {name: each + each.T for name, each in evidence.items()}
        one_piece = vessels.piece[nodes, None] == vessels.piece[nodes]
        is_far = self._along_mm[:-1, nodes] > 4 * np.linalg.norm(LEFT_TO_RIGHT_MM)
        has_left = _by_left(np.ones((1, 1)), len(nodes))
        return evidence | {
            "left tree": has_left,
            "right tree": has_left.T,
            "both on one piece": np.pad(one_piece, (0, 1)),
            "share a scrap": np.pad(self._close & (np.minimum(share[:, :-1], share[:, :-1].T) > 0.2), (0, 1)),
            "joined a long way round": np.pad(one_piece & is_far, (0, 1)),
        }

    def _placing(self, mirror: tuple[int, ...]) -> Evidence:
        points = self._points_ras_mm[self.nodes] * mirror
        offsets = points[None] - points[:, None]
        off_usual = huber(2, np.linalg.norm(offsets - LEFT_TO_RIGHT_MM, axis=2) / SCATTER_MM)
        same_sinus = (np.linalg.norm(offsets, axis=2) <= SAME_SINUS_MM) & (off_usual > 3)
        below = _by_left(self._heights_mm[:, :, (1 - mirror[2]) // 2] / 10, len(points))
        return {
            "ostia lie oddly": np.pad(np.where(same_sinus, 3, off_usual), (0, 1)),
            "lies below its tree": below + below.T,
        }

    def _runs_along(self, axis: int) -> Evidence:
        way, evidence = ("rightward", "forward", "upward")[axis], {}
        for stretch, course in self._courses.items():
            along = _by_left(course[:, :, axis], len(self.nodes))
            for side, each in zip(SIDES, (along, along.T), strict=True):
                evidence[f"{side} tree's {stretch} stretch runs {way}"] = each
        return evidence


def _by_left(values: np.ndarray, count: int) -> np.ndarray:
    """From a value for each start beside each other start or none, to the evidence of the left ostium."""
    return np.vstack([np.broadcast_to(values, (count, count + 1)), np.zeros(count + 1)])

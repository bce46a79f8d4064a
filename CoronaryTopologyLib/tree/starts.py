"""The places at which a tree might start, and what each would feed. None of this depends on which way is up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..centreline.graph import Vessels
from ..centreline.pruning import tip_runs
from ..geometry.lengths import edge_lengths, settled
from ..topology.forest import best_of_each, graph_of
from .ends import PARALLEL, SAME_PLACE_MM, elbows, heading
from .links import FARTHEST_MM, Link, edges_with

MOST_TIPS, MOST_ELBOWS = 32, 14
MOST_SAMPLES = 600
TWIG_MM = 15.0
SHOULDER = 1.3  # how much wider than it looks a narrowed tip may be
FIRST_STRETCH_MM = 40.0
BESIDE_AN_OSTIUM_MM = 20.0
GAP_MM = 1e5  # added for each gap crossed, so that a piece goes to the start that reaches it across the fewest


@dataclass(frozen=True, eq=False)
class Fed:
    """What each of K starts feeds, in (K, K + 1) arrays: against each other start as its rival, and last alone."""

    length_mm: np.ndarray
    across_gaps_mm: np.ndarray
    widest_mm: np.ndarray
    course: np.ndarray
    """(K, K + 1, 3): the unit vector in RAS from the start to the centre of all that it feeds."""
    first_course: np.ndarray
    """The same, of the first FIRST_STRETCH_MM."""
    after_gap: np.ndarray
    """1 if the start is one end of a gap and feeds the other end too; half that if the gap is a long one."""
    continues_rival: np.ndarray
    """The start is one end of a short gap, whose other end is well down the rival's tree."""


@dataclass(frozen=True, eq=False)
class Starts:
    """K nodes: the widest tips, and the widest elbows, since a very short left main leaves no tip."""

    vessels: Vessels
    gaps: list[Link]
    given: tuple[int, ...]
    """These come first."""

    @cached_property
    def width_mm(self) -> np.ndarray:
        """(N,): the radius that the vessel has round each node where it is healthy."""
        vessels = self.vessels
        width_mm = vessels.wide_calibre_mm.copy()
        for run in tip_runs(vessels.points_mm, vessels.edges, TWIG_MM):  # or a twig has its parent's
            width_mm[run[0]] = min(width_mm[run[0]], SHOULDER * vessels.radius_mm[run[: len(run) // 2 + 1]].max())
        return width_mm

    @cached_property
    def nodes(self) -> np.ndarray:
        vessels = self.vessels
        merit = settled(self.width_mm * (1 + vessels.piece_length_mm[vessels.piece]) ** 0.25)
        tips = np.flatnonzero(vessels.degree <= 1)
        tips = tips[np.argsort(-merit[tips], kind="stable")]
        first_of_piece = tips[np.sort(best_of_each(vessels.piece[tips], merit[tips]))]
        bends = elbows(vessels)
        bends = bends[np.argsort(-settled(merit * (1 + vessels.endness))[bends], kind="stable")]
        apart = bends[np.sort(np.unique(vessels.piece[bends], return_index=True)[1])][: MOST_ELBOWS // 2].tolist()
        while bends.size and len(apart) < MOST_ELBOWS:
            apart.append(bends[0])
            bends = bends[
                np.linalg.norm(vessels.points_mm[bends] - vessels.points_mm[bends[0]], axis=1) > SAME_PLACE_MM
            ]
        chosen = [
            *self.given,
            *vessels.on_aorta[:MOST_TIPS],
            *first_of_piece[: MOST_TIPS // 3],
            *tips[:MOST_TIPS],
            *apart,
        ]
        return np.array(list(dict.fromkeys(map(int, chosen))))

    @cached_property
    def along_mm(self) -> np.ndarray:
        """(K, N): from each start to each node, with GAP_MM for each gap; infinite if there is no way."""
        vessels = self.vessels
        edges = np.unique(np.sort(edges_with(vessels, self.gaps), axis=1), axis=0)
        crosses = vessels.piece[edges[:, 0]] != vessels.piece[edges[:, 1]]
        lengths = edge_lengths(vessels.points_mm, edges) + GAP_MM * crosses
        return dijkstra(graph_of(edges, len(vessels), lengths), False, self.nodes)

    @cached_property
    def fed(self) -> Fed:
        vessels = self.vessels
        stride = len(vessels) // MOST_SAMPLES + 1
        step_mm = vessels.piece_length_mm.sum() / len(vessels) * stride
        sample = np.union1d(np.arange(0, len(vessels), stride), self.nodes)
        sample = sample[np.argsort(-self.width_mm[sample])]  # so that the first that a start feeds is the widest
        rivals = np.vstack([self.along_mm, np.full(len(vessels), np.inf)])
        along_mm, points = self.along_mm[:, None, sample], vessels.points_ras_mm
        from_start_mm = (points[sample] - points[self.nodes, None]).astype(np.float32)
        own = along_mm < rivals[None, :, sample]

        def course(marked: np.ndarray) -> np.ndarray:
            offsets = marked.astype(np.float32) @ from_start_mm
            return offsets / np.linalg.norm(offsets, axis=2, keepdims=True).clip(min=1e-6)

        # Two ends that rise side by side are both starts.
        gaps = [gap for gap in self.gaps if heading(vessels, gap.source) @ heading(vessels, gap.target) < PARALLEL]
        ends = np.array([(gap.source, gap.target) for gap in gaps], int).reshape(-1, 2)
        near, far = np.vstack([ends, ends[:, ::-1]]).T
        is_short = np.tile([gap.width_mm <= FARTHEST_MM for gap in gaps], 2).astype(bool)
        beyond_a_stump = vessels.piece_length_mm[vessels.piece[near]] > 2 * SAME_PLACE_MM
        at_gap = (self.along_mm[:, None, near] <= SAME_PLACE_MM) & beyond_a_stump
        feeds_far = self.along_mm[:, None, far] < rivals[None, :, far]
        return Fed(
            length_mm=np.count_nonzero(own, axis=2) * step_mm,
            across_gaps_mm=np.count_nonzero(own & (along_mm >= GAP_MM), axis=2) * step_mm,
            widest_mm=self.width_mm[sample][own.argmax(axis=2)] * own.any(axis=2),
            course=course(own),
            first_course=course(own & (np.nan_to_num(along_mm, posinf=0) % GAP_MM <= FIRST_STRETCH_MM)),
            after_gap=(at_gap * feeds_far * np.where(is_short, 1, 0.5)).max(axis=2, initial=0),
            continues_rival=(at_gap & ~feeds_far & is_short & (rivals[:, far] > BESIDE_AN_OSTIUM_MM)).sum(axis=2) > 0,
        )

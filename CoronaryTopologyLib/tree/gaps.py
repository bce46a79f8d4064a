"""Every place where one piece of a mask may continue another, and how likely that is by shape alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..centreline.graph import Vessels
from ..geometry.lengths import edge_lengths, settled
from ..geometry.lines import unit
from ..topology.forest import best_of_each
from ..volumes.voxels import keys_of
from .weights import Evidence, log_odds

FARTHEST_MM, FARTHEST_TIPS_MM = 24.0, 40.0  # between centrelines, which stop a few mm short of each face of a gap
LONG_PIECE_MM = 40.0  # a piece this long is surely a vessel


@dataclass(frozen=True, eq=False)
class Gaps:
    """L possible gaps."""

    vessels: Vessels
    ends: np.ndarray
    """(L, 2): the node that would feed, and the node of the piece that it would feed."""

    @classmethod
    def none(cls, vessels: Vessels) -> "Gaps":
        return cls(vessels, np.empty((0, 2), int))

    @classmethod
    def of(cls, vessels: Vessels) -> "Gaps":
        """From each end to the other pieces' ends near it, and to the side of each that it best points at."""
        ends, points, piece = vessels.ends, vessels.points_mm, vessels.piece
        at_ends = KDTree(points[ends])
        pairs = ends[at_ends.query_pairs(FARTHEST_TIPS_MM, output_type="ndarray")]
        pairs = pairs[(vessels.degree[pairs] <= 1).all(axis=1) | (settled(edge_lengths(points, pairs)) <= FARTHEST_MM)]
        near = at_ends.sparse_distance_matrix(vessels.node_tree, FARTHEST_MM, output_type="ndarray")
        sides = np.column_stack([ends[near["i"]], near["j"]])
        sides = sides[(np.diff(piece[sides])[:, 0] != 0) & (vessels.endness[sides[:, 0]] >= 0.3)]
        sides = np.unique(sides[~vessels.is_speck[piece[sides[:, 1]]]], axis=0)
        across = points[sides[:, 1]] - points[sides[:, 0]]
        ahead_mm = np.einsum("lx,lx->l", across, vessels.heading[sides[:, 0]])
        detour_mm = np.linalg.norm(across, axis=1) - 0.85 * ahead_mm  # the way ahead costs little
        sides = sides[best_of_each(sides[:, 0] * len(vessels) + piece[sides[:, 1]], -settled(detour_mm))]
        pairs = np.vstack([pairs[np.diff(piece[pairs])[:, 0] != 0], sides])
        pairs = np.unique(np.vstack([pairs, pairs[:, ::-1]]), axis=0)
        return cls(vessels, pairs[vessels.is_vessel[pairs[:, 1]]])

    @cached_property
    def pieces(self) -> np.ndarray:
        return self.vessels.piece[self.ends]

    @cached_property
    def width_mm(self) -> np.ndarray:
        return settled(edge_lengths(self.vessels.points_mm, self.ends))

    @cached_property
    def log_odds(self) -> np.ndarray:
        """That a piece is fed across this gap, against its being fed across none."""
        return log_odds("gaps", self.evidence())

    def evidence(self) -> Evidence:
        vessels, ends, width_mm = self.vessels, self.ends, self.width_mm
        towards = unit(vessels.points_mm[ends[:, ::-1]] - vessels.points_mm[ends])
        length_mm = vessels.piece_length_mm[self.pieces]
        # A piece of a few mm points nowhere, and an end that all but touches the other may point any way.
        trust = length_mm / (length_mm + 2) * (width_mm / (width_mm + 2))[:, None]
        alignment = np.einsum("lex,lex->le", vessels.heading[ends], towards)
        is_tip, calibre_mm = vessels.degree[ends] <= 1, vessels.wide_calibre_mm[ends]
        widest_mm = np.zeros(len(vessels.piece_length_mm))
        np.maximum.at(widest_mm, vessels.piece, vessels.wide_calibre_mm)
        of_ends = {
            "is a tip": is_tip,
            "is a tip that points away": is_tip * trust * np.arccos(alignment.clip(-1, 1)),
            "is an elbow that points across": ~is_tip * vessels.endness[ends] * alignment,
            "runs towards the other": np.einsum("lex,lex->le", vessels.far_outwards[ends], towards),
            "has a stump": ~is_tip * self._stumps_mm(towards),
            "is thinner than the piece fed": np.log(widest_mm[self.pieces[:, 1:]] / calibre_mm).clip(min=0),
            "is on a long piece": np.log1p(length_mm.clip(max=LONG_PIECE_MM)),
        }
        tips_mm = vessels.wide_calibre_mm[(vessels.degree == 1) & ~vessels.is_speck[vessels.piece]]
        usual_tip_mm = np.median(tips_mm) if tips_mm.size else 1.0
        return {
            "any gap": np.ones(len(ends)),
            "width": width_mm / 10,
            "source is a blunt tip": is_tip[:, 0] * np.log(calibre_mm[:, 0] / usual_tip_mm).clip(-0.5, 0.5),
            "clutter": np.full(len(ends), np.log(max(len(vessels.piece_length_mm), 1))),
        } | {
            f"{end} {name}": values[:, column]
            for name, values in of_ends.items()
            for column, end in enumerate(("source", "target"))
        }

    def _stumps_mm(self, towards: np.ndarray) -> np.ndarray:
        """(L, 2): how far the mask reaches beyond the vessel's wall. Tracing prunes a stump of a few mm."""
        vessels, mask = self.vessels, self.vessels.shape.mask
        out_mm = vessels.local_calibre_mm[self.ends][..., None] + np.arange(0.25, 4, 0.5)
        points = vessels.points_mm[self.ends][:, :, None] + out_mm[..., None] * towards[:, :, None]
        inside = mask.voxels.contains(keys_of(np.rint(points / mask.grid.spacing_mm))).reshape(out_mm.shape)
        return 0.5 * inside.cumprod(axis=2).sum(axis=2) * ~inside[:, :, -1]

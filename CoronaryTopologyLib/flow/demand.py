"""The flow that a tree would carry with no disease: how much enters, how it splits, and where it drains.

Muscle does not shrink with its artery, so flow follows the length of tree downstream. Calibre counts only through a
vessel's *build*: the flow that suits its width, over what it feeds.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.lengths import settled
from ..names import Side
from ..naming.anatomy import Anatomy
from ..settings import ARTERIES, WHOLE_HEART_ML_S, Artery

HYPERAEMIA_ML_MIN_G = 3.6
TYPICAL_RADIUS_MM, TYPICAL_ML_S = 1.5, 2.4
"""A 3 mm artery at 34 cm/s."""
UNSEEN_MM = 10.0
"""A vessel runs on at least this far beyond where its mask ends."""
NOISE_PER_MM = 0.001
"""This much taper is the radii's noise."""
BUILD_POWER = 0.5
"""Length and calibre are two rough measures of the muscle that a branch feeds, and have an equal say."""
DRAIN_EVERY_MM = 6.0  # draining at every node would only make the network larger
SHORTEST_COMPARED_MM = 30.0
THIN_WIDTH = 0.73
"""Healthy arteries are 0.8 or more times as wide, for what they feed, as their heart's others."""


def demand_of_mass(mass_g: float) -> float:
    return mass_g * HYPERAEMIA_ML_MIN_G / 60


def thin_arteries(anatomy: Anatomy) -> list[Artery]:
    """Those that are much thinner for what they feed than the same heart's others."""
    return [artery for artery, width in Supply(anatomy).relative_widths.items() if width < THIN_WIDTH]


@dataclass(frozen=True, eq=False)
class Supply:
    """What each node of a heart feeds, beyond gaps too. `exponent` is Murray's."""

    anatomy: Anatomy
    exponent: float = 3.0

    @property
    def demand_ml_s(self) -> float:
        """By the median artery, which one diseased artery leaves alone. Thick labels draw no more than a heart."""
        if not self._own_mm.any():
            return 0.0
        builds = [self._mean_build(own) for own in self._trunks.values()] or [self._mean_build(self._own_mm)]
        needs = self._need(self._fed_mm[list(self._inlets.values())])
        return min(float(np.exp(np.median(builds)) * needs.sum()), WHOLE_HEART_ML_S)

    @cached_property
    def relative_widths(self) -> dict[Artery, float]:
        """Each artery's width for what it feeds, over that of the others."""
        widths, arteries = {}, self._trunks
        for artery in arteries if len(arteries) > 1 else ():
            others = np.sum([own for name, own in arteries.items() if name != artery], axis=0)
            excess = self._mean_build(arteries[artery]) - self._mean_build(others)
            widths[artery] = float(np.exp(excess / self.exponent))
        return widths

    @property
    def undiseased_radius_mm(self) -> np.ndarray:
        """The healthy radius, with a thin artery widened to the build of the others."""
        widths = np.array([*(self.relative_widths.get(artery, 1) for artery in ARTERIES), 1])
        return self.anatomy.taper.healthy_radius_mm / np.where(widths < THIN_WIDTH, widths, 1)[self.anatomy.names]

    def healthy_flow(self, demand_ml_s: float, basis: "Supply") -> np.ndarray:
        """On the step to each node. The demand is that of `basis`, and a tree that holds less of it draws less."""
        tree, forest = self.anatomy.tree, self.anatomy.tree.forest
        siblings = forest.of_children(self._claim)[forest.upstream]
        share = np.divide(
            self._claim, siblings, out=np.zeros(len(siblings)), where=(siblings > 0) & (forest.parent >= 0)
        )
        for side, ostium in self._inlets.items():
            share[ostium] = self._share_of_demand(side, basis if side in basis._inlets else self)
        kept = forest.from_root(self._need(self._fed_mm - self._step_mm) / self._need(self._fed_mm), np.multiply)
        stage = tree.depth_mm // DRAIN_EVERY_MM
        last_drain = forest.heads(stage != stage[forest.upstream])
        return demand_ml_s * forest.from_root(share, np.multiply) * kept[last_drain]

    def _share_of_demand(self, side: Side, basis: "Supply") -> float:
        ours, theirs = self._inlets[side], basis._inlets[side]
        held = basis._need(self._fed_mm[ours]) / basis._need(basis._fed_mm[theirs])
        return float(np.minimum(held, 1) * basis._claim[theirs] / basis._claim[list(basis._inlets.values())].sum())

    @cached_property
    def _step_mm(self) -> np.ndarray:
        return self.anatomy.tree.step_mm * self.anatomy.tree.carrying

    @cached_property
    def _own_mm(self) -> np.ndarray:
        """The length over which each node's radius is its vessel's own."""
        return self._step_mm * self.anatomy.taper.own

    @cached_property
    def _fed_mm(self) -> np.ndarray:
        return self.anatomy.tree.forest.from_tips(self._step_mm)

    @cached_property
    def _inlets(self) -> dict[Side, int]:
        return {side: node for side, node in self.anatomy.tree.ostia.items() if self._fed_mm[node] > 0}

    @cached_property
    def _trunks(self) -> dict[Artery, np.ndarray]:
        """`_own_mm` along each artery's trunk, which goes on at a fork with the branch that feeds most."""
        forest, names = self.anatomy.tree.forest, self.anatomy.names
        trunks: dict[Artery, np.ndarray] = {}
        head = forest.heads(~forest.favourites(settled(self._fed_mm)) | (names != names[forest.upstream]))
        for name in np.unique(names[names > ARTERIES.index("LM")]):
            origin = settled(np.where(names == name, self._fed_mm, -1)).argmax()
            own_mm = self._own_mm * (names == name) * (head == head[origin])
            if own_mm.sum() >= SHORTEST_COMPARED_MM:
                trunks[ARTERIES[name]] = own_mm
        return trunks

    @cached_property
    def _suited_ml_s(self) -> np.ndarray:
        return TYPICAL_ML_S * (self.anatomy.taper.healthy_radius_mm / TYPICAL_RADIUS_MM) ** self.exponent

    @cached_property
    def _taper_per_mm(self) -> float:
        """What drains along a mm, by branches that the mask lacks, over what a tip carries. One for the whole heart."""
        weights = np.sqrt(self._own_mm)
        design = np.column_stack([weights, weights * self._fed_mm])
        at_tip, per_mm = np.linalg.lstsq(design, weights * self._suited_ml_s, rcond=None)[0]
        return max(per_mm / max(at_tip, per_mm * UNSEEN_MM) - NOISE_PER_MM, 0) if per_mm > 0 else 0

    def _need(self, fed_mm: np.ndarray) -> np.ndarray:
        """The flow that this length of tree needs, as a multiple of a tip's."""
        return 1 + self._taper_per_mm * fed_mm

    @cached_property
    def _log_build(self) -> np.ndarray:
        return np.log(self._suited_ml_s / self._need(self._fed_mm))

    def _mean_build(self, lengths_mm: np.ndarray) -> float:
        return float(np.average(self._log_build, weights=lengths_mm))

    @cached_property
    def _claim(self) -> np.ndarray:
        """On a fork's flow. The build is that of the branch's whole tree, so that no stretch of it sets its flow."""
        from_tips, weights = self.anatomy.tree.forest.from_tips, self._own_mm + 1e-9
        build = np.exp(from_tips(self._log_build * weights) / from_tips(weights))
        return (self._fed_mm + UNSEEN_MM) * build**BUILD_POWER * self.anatomy.tree.carrying

"""A model that needs no reference: hyperaemic demand split by healthy calibre, and a loss at each lesion."""

import operator

import numpy as np

from ..anatomy.heart import Anatomy
from ..anatomy.ostia import Side
from .circuit import Circuit, step_resistance
from .network import AORTIC_PRESSURE, expansion_coefficient

HYPERAEMIA_ML_MIN_G = 3.6
DEMAND_CHANGE = 0.25
RADIUS_CHANGE_VOXELS = 0.25
LOWEST_HEALTHY_FFR = 0.2  # a tree too thin to carry its demand would otherwise need a negative outlet resistance


def demand_of_mass(mass_g: float) -> float:
    return mass_g * HYPERAEMIA_ML_MIN_G / 60


def split_demand(anatomy: Anatomy, demand_ml_s: float, exponent: float) -> dict[Side, float]:
    """Between the two trees, by Murray's law at their ostia."""
    weights = {side: anatomy.taper.calibre_mm[ostium] ** exponent for side, ostium in anatomy.tree.ostia.items()}
    return {side: demand_ml_s * weight / sum(weights.values()) for side, weight in weights.items()}


def circuit(anatomy: Anatomy, demands_ml_s: dict[Side, float], exponent: float, widen_mm: float = 0.0) -> Circuit:
    """With outlets at which the healthy tree would draw exactly its demand."""
    tree, taper = anatomy.tree, anatomy.taper
    radius_mm, healthy_mm = (
        np.maximum(radii + widen_mm, radii / 2) for radii in (tree.vessels.radius_mm, taper.healthy_radius_mm)
    )
    flow = _healthy_flow(anatomy, demands_ml_s, exponent)
    pressure = AORTIC_PRESSURE - tree.forest.from_root(step_resistance(anatomy, healthy_mm) * flow)
    outlet_resistance, expansion = np.zeros_like(flow), np.zeros_like(flow)
    outlets = tree.outlets
    outlet_resistance[outlets] = pressure[outlets].clip(min=LOWEST_HEALTHY_FFR * AORTIC_PRESSURE) / flow[outlets]
    for narrowing in taper.narrowings:
        throat = narrowing.throat
        expansion[throat] = expansion_coefficient(radius_mm[throat], healthy_mm[throat])
    return Circuit(anatomy, step_resistance(anatomy, radius_mm), expansion, outlet_resistance)


def circuits(anatomy: Anatomy, demands_ml_s: dict[Side, float], exponent: float) -> list[Circuit]:
    """The nominal one, then those with demand ±25% and radius ± a quarter voxel, in all four combinations."""
    change_mm = RADIUS_CHANGE_VOXELS * np.cbrt(anatomy.tree.vessels.shape.mask.grid.voxel_mm3)
    return [circuit(anatomy, demands_ml_s, exponent)] + [
        circuit(anatomy, {side: factor * demand for side, demand in demands_ml_s.items()}, exponent, widen_mm)
        for factor in (1 - DEMAND_CHANGE, 1 + DEMAND_CHANGE)
        for widen_mm in (-change_mm, change_mm)
    ]


def _healthy_flow(anatomy: Anatomy, demands_ml_s: dict[Side, float], exponent: float) -> np.ndarray:
    tree, parent = anatomy.tree, anatomy.tree.forest.parent
    children = np.flatnonzero(tree.flowing & (parent >= 0))
    weight = anatomy.taper.calibre_mm[children] ** exponent
    share = np.zeros(len(parent))
    share[children] = weight / np.bincount(parent[children], weight)[parent[children]]
    for side, ostium in tree.ostia.items():
        share[ostium] = demands_ml_s[side]
    return tree.forest.from_root(share, operator.mul)

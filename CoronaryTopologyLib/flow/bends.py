"""The pressure that is lost where a vessel bends, or turns off at a fork."""

import numpy as np

from ..naming.anatomy import Anatomy
from .network import DENSITY_G_ML, VISCOSITY_POISE, poiseuille_resistance

FRICTION_PER_DEAN = 0.005
"""A bend's swirl adds this share to Poiseuille's loss, for each unit of the Dean number, Re √(r × curvature)."""
CHORD_MM = 5.0
STRAIGHT_RADIUS_MM = 50.0
"""Over such chords, a straight vessel's voxels wobble no more than a curve of this radius."""
AROUND_MM, BENT_RADIANS = 15.0, 0.2
"""A vessel that turns this much, within this distance of a jet, leads its wall right across the jet."""


def curvatures(anatomy: Anatomy) -> np.ndarray:
    """Per mm at each node, beyond what counts as straight."""
    tree, curvature = anatomy.tree, np.zeros(len(anatomy.names))
    parent, depth_mm = tree.forest.parent, tree.depth_mm
    for path in anatomy.taper.paths:
        before = [path[0]]
        while parent[before[-1]] >= 0 and depth_mm[path[0]] - depth_mm[before[-1]] < CHORD_MM:
            before.append(parent[before[-1]])
        line = np.concatenate([before[::-1], path[1:]]).astype(int)
        along_mm = depth_mm[line]
        inner = path[(depth_mm[path] >= along_mm[0] + CHORD_MM) & (depth_mm[path] <= along_mm[-1] - CHORD_MM)]
        ends_mm = depth_mm[inner] + CHORD_MM * np.array([[-1], [0], [1]])
        chords = np.diff([np.interp(ends_mm, along_mm, each) for each in tree.vessels.points_mm[line].T], axis=1)
        chords /= np.linalg.norm(chords, axis=0).clip(min=1e-9)
        curvature[inner] = np.linalg.norm(chords[:, 1] - chords[:, 0], axis=0) / CHORD_MM
    return np.sqrt((curvature**2 - STRAIGHT_RADIUS_MM**-2).clip(min=0))


def bentness(anatomy: Anatomy, curvature: np.ndarray) -> np.ndarray:
    """From 0 where the vessel round a node is straight, to 1."""
    tree, turn = anatomy.tree, np.zeros(len(curvature))
    turned = tree.forest.from_root(curvature * tree.step_mm)
    for path in anatomy.taper.paths:
        along_mm = tree.depth_mm[path]
        before, after = (np.interp(along_mm + shift, along_mm, turned[path]) for shift in (-AROUND_MM, AROUND_MM))
        turn[path] = after - before
    return (turn / BENT_RADIANS).clip(0, 1)


def bend_coefficients(anatomy: Anatomy, curvature: np.ndarray) -> np.ndarray:
    """ΔP / Q² on the step to each node. By the healthy radius, since a lesion's own loss is its jet's."""
    healthy_mm = anatomy.taper.healthy_radius_mm
    dean_per_flow = 2 * DENSITY_G_ML / (np.pi * VISCOSITY_POISE * healthy_mm / 10) * np.sqrt(curvature * healthy_mm)
    return FRICTION_PER_DEAN * dean_per_flow * poiseuille_resistance(anatomy.tree.step_mm, healthy_mm)

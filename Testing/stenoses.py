"""Lesions of known size, in tubes and in any mask. Each takes `stenosis` × sin² off the radius along its length."""

import json
from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import brentq
from scipy.spatial import KDTree

from CoronaryTopologyLib.volumes.voxels import keys_of
from Testing.shapes import GRID, line, mask, tube
from Testing.shared_data import DATA

TUBE_MM, FIRST_LESION_MM = 80, 20
AORTIC_MMHG = 90


def width_left(along_mm, lesions):
    """From 0 to 1. A lesion is (start_mm, length_mm, stenosis)."""
    taken = (share * np.sin(np.pi * ((along_mm - start) / length).clip(0, 1)) ** 2 for start, length, share in lesions)
    return 1 - sum(taken, np.zeros_like(along_mm))


def narrowed_tube(diameter_mm, lesions, direction, grid=GRID):
    """From the origin; the lesions' starts count from FIRST_LESION_MM."""
    direction = np.divide(direction, np.linalg.norm(direction))
    voxels = tube(line((0, 0, 0), TUBE_MM * direction), diameter_mm / 2, grid)
    points = grid.to_ras(voxels.indices)
    along = points @ direction
    radial = np.linalg.norm(points - along[:, None] * direction, axis=1)
    return mask(voxels[radial <= diameter_mm / 2 * width_left(along - FIRST_LESION_MM, lesions)], grid)


def navier_stokes_cases():
    """Each as its diameter, its lesions, and the excess drop in mmHg as a function of flow."""
    for case in json.loads((DATA / "stenoses" / "navier-stokes.json").read_text()):
        lesions = [(each["start_mm"], each["length_mm"], each["diameter_stenosis"]) for each in case["lesions"]]
        log_drop = PchipInterpolator(np.log(case["flow_ml_s"]), np.log(case["excess_drop_mmhg"]))
        yield case["diameter_mm"], lesions, lambda flow, log_drop=log_drop: float(np.exp(log_drop(np.log(flow))))


def ffr_of_tube(diameter_mm, excess_drop_mmhg, demand_ml_s):
    """At its end, with the outlet at which the tube with no lesion draws the demand."""
    poiseuille = 8 * 3.5e-3 * TUBE_MM * 1e-3 / (np.pi * (diameter_mm / 2000) ** 4) * 1e-6 / 133.322
    total = AORTIC_MMHG / demand_ml_s
    flow = brentq(lambda flow: total * flow + excess_drop_mmhg(flow) - AORTIC_MMHG, 0.2, demand_ml_s)
    return flow * (total - poiseuille) / AORTIC_MMHG


def main_line(centreline, artery):
    """A main artery of a result, every 0.1 mm from its ostium; and its radii, to site a lesion by."""
    path = centreline.main_paths[artery]
    table = np.column_stack([centreline.points_ras_mm, centreline.radius_mm])[path]
    depth = np.r_[0, np.cumsum(np.linalg.norm(np.diff(table[:, :3], axis=0), axis=1))]
    table = np.column_stack([np.interp(np.arange(0, depth[-1], 0.1), depth, each) for each in table.T])
    table = gaussian_filter1d(table, 8, axis=0, mode="nearest")
    return table[:, :3], table[:, 3]


def proximal_site(tree, artery, random, span_mm=(15, 35)):
    """In mm from the ostium. A branch's root holds a throat open, so it is 3 mm from any fork, or as far as can be."""
    axis = main_line(tree, artery)[0][slice(*(10 * each for each in span_mm))]
    forks = np.array(tree.points_ras_mm)[np.bincount(np.add(tree.parent, 1), minlength=len(tree.parent) + 1)[1:] > 1]
    to_fork_mm = np.linalg.norm(axis[:, None] - forks, axis=2).min(axis=1)
    return span_mm[0] + random.choice(np.flatnonzero(to_fork_mm >= min(3, to_fork_mm.max()))) / 10


def read_at(result, site_ras_mm):
    flow = result.flow.prediction
    near = (
        each
        for each in flow.lesions + flow.mild_lesions
        if np.linalg.norm(np.subtract(each.position_ras_mm, site_ras_mm)) < 5
    )
    return max((each.diameter_stenosis for each in near), default=0)


def with_aneurysm(heart, centreline, artery, at_mm, length_mm=12):
    """With the artery swollen to twice its width `at_mm` down it."""
    axis, radius_mm = main_line(centreline, artery)
    along = np.arange(round((at_mm - length_mm / 2) * 10), round((at_mm + length_mm / 2) * 10), 5)
    swollen_mm = radius_mm[along] * width_left(along / 10, [(at_mm - length_mm / 2, length_mm, -1)])
    return replace(heart, voxels=heart.voxels | tube(axis[along], swollen_mm, heart.grid))


def planted(heart, centreline, artery, at_mm, stenosis, length_mm, flat=False):
    """The mask with its own cross-sections shrunk towards the artery's axis, and the throat's place.

    A side branch that leaves there keeps its width. A `flat` lesion is as tight all along, but for its shoulders.
    """
    axis, radius_mm = main_line(centreline, artery)
    site = axis[round(at_mm * 10)]
    points = heart.grid.to_ras(heart.voxels.indices)
    near = np.flatnonzero(np.linalg.norm(points - site, axis=1) < length_mm / 2 + 5)
    distance, sample = KDTree(axis).query(points[near])
    left = width_left(sample / 10, [(at_mm - length_mm / 2, length_mm, stenosis * (30 if flat else 1))])
    left = left.clip(min=max(1 - stenosis, 1e-3))
    before = axis[sample] + (points[near] - axis[sample]) / left[:, None]
    wall_mm = 1.25 * gaussian_filter1d(radius_mm, 20, mode="nearest")[sample] + 0.2
    kept = heart.voxels.contains(keys_of(np.rint(heart.grid.to_index(before)))) & (distance / left <= wall_mm)

    others = np.setdiff1d(np.arange(len(centreline.parent)), centreline.main_paths[artery])
    to_branch, node = KDTree(np.array(centreline.points_ras_mm)[others]).query(points[near], 12)
    branch_mm = np.array(centreline.radius_mm)[others]
    # Inside its parent a branch has no radius of its own, so it takes that of a place 5 mm on.
    ahead = KDTree(np.array(centreline.points_ras_mm)[others]).query(np.array(centreline.points_ras_mm)[others], 20)[1]
    in_branch = (to_branch <= branch_mm[ahead].min(axis=1)[node]).any(axis=1)
    removed = near[~(kept | in_branch | (left > 0.999) | (distance > wall_mm + 0.5))]
    return replace(heart, voxels=heart.voxels[~np.isin(np.arange(len(points)), removed)]), site


def with_vein(heart, centreline, artery, at_mm, length_mm, radius_mm, overlap_mm, side):
    """With a tube fused along the artery, centred `at_mm` down it and towards `side`."""
    axis, artery_mm = main_line(centreline, artery)
    along = slice(max(round((at_mm - length_mm / 2) * 10), 0), round((at_mm + length_mm / 2) * 10), 15)
    tangent = np.gradient(axis, axis=0)[along]
    across = np.cross(tangent, np.cross(side, tangent))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    offset_mm = np.median(artery_mm[along]) + radius_mm - overlap_mm
    return replace(heart, voxels=heart.voxels | tube(axis[along] + offset_mm * across, radius_mm, heart.grid))


def thinned(heart, centreline, width_left):
    """The mask with its cross-section at each node of a result's centreline shrunk to that share of its width."""
    points, nodes = heart.grid.to_ras(heart.voxels.indices), np.array(centreline.points_ras_mm)
    nearest = KDTree(nodes).query(points)[1]
    before = nodes[nearest] + (points - nodes[nearest]) / width_left[nearest, None]
    kept = heart.voxels.contains(keys_of(np.rint(heart.grid.to_index(before))))
    # What lands in a neighbouring vessel was never part of this one's section.
    kept &= np.linalg.norm(before - nodes[nearest], axis=1) <= 1.5 * np.array(centreline.radius_mm)[nearest] + 0.3
    return replace(heart, voxels=heart.voxels[kept | (width_left[nearest] == 1)])

"""Real CT of a real arterial tree, and lesions planted in it with its noise and its neighbours left as they are."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from CoronaryTopologyLib import Settings, read_cta, read_mask
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.geometry.lines import arc_mm, evenly
from Testing.lumen.damage import SUBVOXELS, Gap
from Testing.shared_data import DATA

BLOOD_HU, PLAQUE_HU, BLUR_MM = 350, 50, 0.6


@cache
def scan():
    """The CT, its traced mask, and the settings that give the root."""
    folder = DATA / "mesenteric"
    root = json.loads((folder / "expected.json").read_text())["root_ras_mm"]
    traced = TracedMask(read_mask(folder / "arteries.nii.gz"))
    return read_cta(folder / "ct.nii.gz"), traced, Settings(right_ostium_ras_mm=tuple(root))


def sites(random, count, stenosis, widths_mm=(2.0, 6.0)):
    """Places that are 15 mm apart, clear of forks, and have 12 mm of vessel beyond them."""
    _, traced, settings = scan()
    anatomy = traced.anatomy(settings)
    tree, found = anatomy.tree, []
    points, radius_mm = tree.vessels.points_ras_mm, tree.vessels.radius_mm
    clear = KDTree(points[tree.forest.of_children(tree.carrying) > 1]).query(points)[0] > 5
    wide = (2 * tree.vessels.local_calibre_mm >= widths_mm[0]) & (2 * tree.vessels.local_calibre_mm <= widths_mm[1])
    inner = tree.flowing & (tree.depth_mm > 12) & (tree.farthest_mm - tree.depth_mm > 12)
    for node in random.permutation(np.flatnonzero(clear & wide & inner)):
        if len(found) < count and all(np.linalg.norm(points[node] - each.point()) > 15 for each in found):
            path = tree.forest.path_to(int((tree.depth_mm * tree.forest.below(node)).argmax()))
            line = evenly(ndimage.gaussian_filter1d(points[path], 1, axis=0, mode="nearest"), 0.1)
            at_mm = arc_mm(line) - arc_mm(line)[np.linalg.norm(line - points[node], axis=1).argmin()]
            healthy_mm = np.median(radius_mm[path][np.abs(tree.depth_mm[path] - tree.depth_mm[node]) < 4])
            half_mm, length_mm = random.uniform(1, 5), random.uniform(6, 12)
            found.append(Gap("", line, at_mm, (-half_mm, half_mm), length_mm, stenosis, float(healthy_mm), False))
    return found


def with_lesions(cta, lesions):
    values = cta.values.astype(np.float32)
    for each in lesions:
        middle, half = np.rint(cta.grid.to_index(each.point())).astype(int), np.ceil(11 / cta.grid.spacing_mm)
        low, high = np.clip([middle - half, middle + half], 0, values.shape).astype(int)
        indices = np.moveaxis(np.indices(high - low), 0, -1) + low
        line, at_mm = each.line[np.abs(each.at_mm) < 9], each.at_mm[np.abs(each.at_mm) < 9]
        away_mm, nearest = KDTree(line).query(
            cta.grid.to_ras(indices[..., None, :] + SUBVOXELS), distance_upper_bound=each.radius_mm
        )
        lost = each.stenosis * np.cos(np.pi * (np.append(at_mm, 99)[nearest] / each.lesion_mm).clip(-0.5, 0.5)) ** 2
        plaque = (np.isfinite(away_mm) & (away_mm > each.radius_mm * (1 - lost))).mean(axis=-1)
        values[tuple(map(slice, low, high))] -= (BLOOD_HU - PLAQUE_HU) * ndimage.gaussian_filter(
            plaque, BLUR_MM / cta.grid.spacing_mm
        )
    return replace(cta, values=values)


def pinched(mask, lesions):
    points, kept = mask.grid.to_ras(mask.voxels.indices), np.ones(len(mask.voxels), bool)
    for each in lesions:
        away_mm, nearest = KDTree(each.line).query(points, distance_upper_bound=1.35 * each.radius_mm + 0.5)
        at_mm = np.append(each.at_mm, 99)[nearest]
        lost = each.stenosis * np.cos(np.pi * (at_mm / each.lesion_mm).clip(-0.5, 0.5)) ** 2
        kept &= (lost < 0.05) | (away_mm <= np.maximum(each.radius_mm * (1 - lost), 0.55))  # which leaves a thread
    return replace(mask, voxels=mask.voxels[kept])

"""The same damage on the varied phantom, whose scan is drawn in another way: one gap in each main artery."""

from dataclasses import replace

import numpy as np

from CoronaryTopologyLib import Settings
from CoronaryTopologyLib.geometry.lines import arc_mm, evenly
from CoronaryTopologyLib.phantom.varied import Stenosis, Variant, make_varied_phantom
from CoronaryTopologyLib.volumes.voxels import VoxelSet
from Testing.lumen.damage import STEP_MM, Case, Gap, erased_by, lesion_and_gap
from Testing.lumen.hearts import SPACINGS_MM

ARTERIES = ("LAD", "LCx", "RCA")


def damage_varied(seed, kinds, *, tightest_mm=0.7):
    random = np.random.default_rng(seed)
    spacing_mm, variant = SPACINGS_MM[random.integers(len(SPACINGS_MM))], replace(Variant.random(random), aorta="none")
    healthy = make_varied_phantom(seed, spacing_mm=spacing_mm, variant=variant)
    gaps, stenoses = [], []
    for artery, vessel, kind in zip(ARTERIES, healthy.vessels[1:], kinds, strict=False):
        line, along_mm = evenly(vessel.points_ras_mm, STEP_MM), arc_mm(vessel.points_ras_mm)
        origins_mm = along_mm[[each.origin for each in healthy.vessels if each.parent == ARTERIES.index(artery) + 1]]
        for _ in range(200):
            at = random.uniform(0.1, 0.7)
            middle_mm, radius_mm = along_mm[vessel.sample_at(at)], vessel.radii_mm[vessel.sample_at(at)]
            erased_mm, lesion_mm, stenosis = lesion_and_gap(kind, max(radius_mm, 0.71), tightest_mm, random)
            forks_mm = np.abs(origins_mm - middle_mm).min(initial=np.inf)
            gap = Gap(
                kind, line, arc_mm(line) - middle_mm, erased_mm, lesion_mm, stenosis, radius_mm, forks_mm < 3, artery
            )
            if radius_mm > 0.71 and middle_mm > gap.reach_mm + 4 and forks_mm > (lesion_mm / 2 + 1) * (stenosis > 0):
                gaps.append(gap)
                stenoses.append(Stenosis(artery, stenosis, at, lesion_mm, calcified=random.random() < 0.3))
                break
    lesions = [each for each in stenoses if each.diameter_stenosis]
    phantom = make_varied_phantom(seed, spacing_mm=spacing_mm, variant=variant, stenoses=lesions)
    kept = phantom.mask.voxels
    for gap in gaps:
        kept -= erased_by(gap, healthy.mask, random)
    ostia = Settings(**{f"{side}_ostium_ras_mm": place for side, place in phantom.ostia_ras_mm.items()})
    return Case(
        healthy.mask, phantom.mask, replace(phantom.mask, voxels=kept), phantom.cta, gaps, VoxelSet.of([]), ostia
    )

import numpy as np
import pytest
from scipy import ndimage

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.phantom.variants import Variant
from CoronaryTopologyLib.phantom.varied import Scanner, Stenosis, make_varied_phantom


def pieces(heart):
    return ndimage.label(heart.mask.to_array(), np.ones((3, 3, 3)))[1]


def phantom(**options):
    return make_varied_phantom(4, spacing_mm=0.6, **{"variant": Variant()} | options)


def test_a_seed_gives_one_heart():
    assert np.array_equal(phantom().mask.voxels.keys, phantom().mask.voxels.keys)


@pytest.mark.parametrize(("dominance", "pda"), [("right", "R-PDA"), ("left", "L-PDA"), ("shared", "R-PDA")])
def test_the_dominant_tree_gives_the_pda(dominance, pda):
    branches = {each.branch for each in phantom(variant=Variant(dominance=dominance)).vessels}
    assert branches & {"R-PDA", "L-PDA"} == {pda}
    assert ("L-PLA" in branches) == (dominance != "right")


def test_an_occlusion_parts_the_mask_and_the_root_joins_its_trees():
    assert pieces(phantom()) == 2
    assert pieces(phantom(stenoses=[Stenosis("RCA", 1.0, at=0.3)])) == 3
    assert pieces(phantom(variant=Variant(aorta="root"))) == 1


def test_an_occlusion_is_plaque_in_the_scan_where_the_healthy_heart_has_blood():
    scanner = Scanner(noise_hu=0, blur_mm=0.3, calcium_spots=0)
    occluded = phantom(stenoses=[Stenosis("RCA", 1.0, at=0.2)])
    scans = (each.scanned(scanner, occluded.stenoses_ras_mm[0], 6).values for each in (phantom(), occluded))
    middles = [each[tuple(np.array(each.shape) // 2)] for each in scans]
    assert middles == pytest.approx([scanner.blood_hu, scanner.plaque_hu], abs=15)


def test_a_ramus_needs_a_left_main():
    with pytest.raises(InputError, match="no left main"):
        Variant(ramus=True, no_left_main=True)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import KDTree

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.phantom.heart import Stenosis, make_phantom
from CoronaryTopologyLib.settings import ARTERIES

seeds = st.integers(0, 10_000)


def pieces(mask):
    return ndimage.label(mask.to_array(), np.ones((3, 3, 3)))[1]


def positions(phantom, artery):
    return phantom.mask.grid.to_ras(phantom.mask.voxels.indices[phantom.artery_labels == ARTERIES.index(artery) + 1])


def hu_at(image, ras_mm):
    return image.values[tuple(np.rint(image.grid.to_index(ras_mm)).astype(int).T)]


@given(seeds)
def test_the_arteries_run_where_a_cardiologist_expects(seed):
    phantom = make_phantom(seed, spacing_mm=1)
    left, right = map(np.array, phantom.ostia_ras_mm.values())
    fork = np.array(phantom.junctions_ras_mm[0])
    assert pieces(phantom.mask) == 2
    assert 20 < np.linalg.norm(left - right) < 45
    assert np.sign(right - left).tolist() == [1, 1, -1]
    assert np.linalg.norm(positions(phantom, "LM") - left, axis=1).min() < 1.5
    assert np.linalg.norm(positions(phantom, "RCA") - right, axis=1).min() < 1.5
    assert np.sign(positions(phantom, "LAD").mean(axis=0) - fork).tolist() == [-1, 1, -1]
    assert positions(phantom, "LCx")[:, 1].mean() < fork[1] - 10
    assert positions(phantom, "RCA")[:, 0].max() > right[0] + 20


@given(seeds)
def test_vessels_touch_only_where_one_leaves_another(seed):
    phantom = make_phantom(seed, spacing_mm=1)
    junctions = KDTree(phantom.junctions_ras_mm)
    assert len(phantom.junctions_ras_mm) == len(phantom.vessels) - 3
    for n, vessel in enumerate(phantom.vessels):
        free = junctions.query(vessel.points_ras_mm)[0] > 12
        for other in phantom.vessels[:n]:
            distance, nearest = KDTree(other.points_ras_mm).query(vessel.points_ras_mm)
            assert (distance - vessel.radii_mm - other.radii_mm[nearest])[free].min(initial=9) > 1


def test_a_seed_gives_one_heart_and_another_seed_another():
    first, again, other = (make_phantom(seed, spacing_mm=1.5) for seed in (3, 3, 4))
    assert np.array_equal(first.cta.values, again.cta.values)
    assert np.array_equal(first.mask.voxels.keys, again.mask.voxels.keys)
    assert np.linalg.norm(first.vessels[1].points_ras_mm[-1] - other.vessels[1].points_ras_mm[-1]) > 2


def test_half_the_diameter_leaves_a_quarter_of_the_area():
    narrowed = make_phantom(1, spacing_mm=0.3, stenoses=[Stenosis("RCA", 0.5, at=0.45, length_mm=24)])
    healthy = make_phantom(1, spacing_mm=0.3)
    rca = healthy.vessels[3].points_ras_mm
    throat = np.linalg.norm(rca - narrowed.stenoses_ras_mm[0], axis=1).argmin()
    counts = [(abs(KDTree(rca).query(positions(each, "RCA"))[1] - throat) <= 4).sum() for each in (narrowed, healthy)]
    assert throat / len(rca) == pytest.approx(0.45, abs=0.01)
    assert counts[0] / counts[1] == pytest.approx(0.25, abs=0.04)


def test_a_stenosis_finer_than_a_voxel_does_not_cut_the_tree():
    assert pieces(make_phantom(1, spacing_mm=(0.7, 0.7, 1), stenoses=[Stenosis("LAD", 0.98)]).mask) == 2


@pytest.mark.parametrize("arguments", [("LIMA", 0.5), ("LAD", 70), ("LAD", 0.5, 2)])
def test_an_impossible_stenosis_is_refused(arguments):
    with pytest.raises(InputError):
        Stenosis(*arguments)


def test_the_scan_has_the_attenuation_of_a_cta():
    phantom = make_phantom(2, spacing_mm=0.8)
    cta = phantom.cta
    muscle = cta.values[ndimage.binary_erosion(phantom.myocardium.to_array(), iterations=3)]
    assert 300 < hu_at(cta, phantom.chambers.root) < 550
    assert 300 < np.median(hu_at(cta, phantom.vessels[3].points_ras_mm)) < 550
    assert 60 < np.median(muscle) < 130
    assert 10 < np.subtract(*np.percentile(muscle, [84, 16])) / 2 < 35
    assert 70 < len(phantom.myocardium.voxels) * cta.grid.voxel_mm3 * 1.05e-3 < 190  # grams

"""Straightened views of shapes whose size is known."""

import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from CoronaryTopologyLib.lumen.straightening import Frames, values_at
from CoronaryTopologyLib.volumes.image import Image
from Testing.shapes import grid_of, mask, tube

COIL_MM, RISE_MM, TURNS, RADIUS_MM = 10.0, 2.5, 1.5, 1.5
LENGTH_MM = 2 * np.pi * TURNS * np.hypot(COIL_MM, RISE_MM)


def helix(count):
    angle = np.linspace(0, 2 * np.pi * TURNS, count)
    return np.column_stack([COIL_MM * np.cos(angle), COIL_MM * np.sin(angle), RISE_MM * angle - 12])


@pytest.fixture(scope="module")
def volumes():
    """The helix as a mask, and as a CT that falls from 400 to 0 HU across its wall."""
    grid = grid_of((0.35, 0.35, 0.5), side_mm=34)
    points = grid.to_ras(np.indices(grid.shape).reshape(3, -1).T)
    distance_mm = KDTree(helix(1500)).query(points, distance_upper_bound=3)[0].reshape(grid.shape)
    ct = Image(grid, 400 * (0.5 + (RADIUS_MM - distance_mm) / 1.2).clip(0, 1))
    return {"ct": (ct, 200), "mask": (mask(tube(helix(120), RADIUS_MM, grid), grid), 0.5)}


@pytest.mark.parametrize("shown", ["ct", "mask"])
def test_a_helix_comes_out_straight_at_its_true_length_and_width(volumes, shown):
    volume, wall = volumes[shown]
    stairs = volume.grid.to_ras(np.rint(volume.grid.to_index(helix(200))))  # as rough as a skeleton
    frames = Frames.along(stairs, step_mm=0.125)
    lumen = frames.sample(volume, 2.5) > wall
    assert frames.distance_mm[-1] == pytest.approx(LENGTH_MM, rel=0.02)
    assert 2 * frames.step_mm * np.sqrt(lumen.sum(axis=(1, 2)).mean() / np.pi) == pytest.approx(2 * RADIUS_MM, rel=0.02)
    for axis in (1, 2):
        middles_mm = lumen.sum(axis=axis) @ frames.offsets_mm(2.5) / lumen.sum(axis=(1, 2))
        assert np.abs(middles_mm).max() < 0.25


def test_the_frames_do_not_twist():
    """So they fall behind a helix's Frenet frames by its torsion."""
    frames = Frames.along(helix(400))
    inwards = -frames.centres_ras_mm * (1, 1, 0)
    angle = np.unwrap(np.arctan2((inwards * frames.binormals).sum(axis=1), (inwards * frames.normals).sum(axis=1)))
    torsion = RISE_MM / (COIL_MM**2 + RISE_MM**2)
    assert np.polyfit(frames.distance_mm, angle, 1)[0] == pytest.approx(torsion, rel=0.02)


@given(st.integers(0, 10**6), st.floats(-180, 180))
def test_frames_are_orthonormal_and_evenly_spaced_on_any_path(seed, degrees):
    points = np.cumsum(np.random.default_rng(seed).normal((4, 0, 0), 2, (seed % 9 + 2, 3)), axis=0)
    frames = Frames.along(points).spun(degrees)
    axes = np.stack([frames.normals, frames.binormals, frames.tangents], axis=1)
    assert np.allclose(axes @ axes.transpose(0, 2, 1), np.eye(3))
    assert np.allclose(np.linalg.det(axes), 1)
    assert np.allclose(np.linalg.norm(np.diff(frames.centres_ras_mm[:-1], axis=0), axis=1), 0.25, rtol=0.1)
    assert np.allclose(frames.to_ras(0), points[0])


def test_a_real_ct_gives_the_same_picture_in_another_axis_order(data):
    saved = nibabel.load(data / "ct" / "contrast-chest.nii.gz")
    turned = saved.as_reoriented(np.array([[2, -1], [0, 1], [1, -1]]))
    first, second = (Image.from_array(np.asarray(each.dataobj), each.affine) for each in (saved, turned))
    assert first.stored.shape != second.stored.shape
    frames = Frames.along(2 * helix(100) + first.grid.corners_ras_mm.mean(axis=0), step_mm=1.0)
    picture = frames.sample(first)
    assert picture.std() > 50
    assert np.allclose(frames.sample(second), picture, atol=0.1)
    voxel = np.array(saved.shape) // 2
    assert values_at(second, nibabel.affines.apply_affine(saved.affine, voxel)) == pytest.approx(
        saved.dataobj[tuple(voxel)], abs=0.1
    )


def test_beyond_the_scan_there_is_air(volumes):
    assert values_at(volumes["ct"][0], np.array([[500.0, 0, 0]])) == -1024

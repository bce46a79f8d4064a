import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.segmentation import resampling
from CoronaryTopologyLib.segmentation.checkpoint import Preprocessing
from CoronaryTopologyLib.segmentation.resampling import foreground, network_grid, preprocess, resample
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image


def by_scipy(values, source, target):
    points = source.to_index(target.to_ras(np.argwhere(np.ones(target.shape))))
    return ndimage.map_coordinates(values, points.T, order=1, mode="nearest").reshape(target.shape)


@given(st.tuples(*[st.integers(2, 14)] * 3), st.tuples(*[st.floats(0.3, 2.5)] * 3))
def test_both_ways_agree_with_scipy_in_world_coordinates(shape, spacing):
    rng = np.random.default_rng(0)
    affine = np.diag([*spacing, 1.0])
    affine[:3, 3] = 10, -20, 30
    native = Grid(shape, affine).las
    grid = network_grid(native, 1.0)
    values, margin = rng.random(shape), rng.normal(size=grid.shape)
    assert grid.spacing_mm == pytest.approx(1)
    assert resample(values, native, grid) == pytest.approx(by_scipy(values, native, grid), abs=1e-5)
    assert np.array_equal(foreground(margin, grid, native).indices, np.argwhere(by_scipy(margin, grid, native) > 0))


@pytest.mark.parametrize(("hu", "scaled"), [(-1000, 0), (-200, 0), (0, 0.25), (200, 0.5), (600, 1), (3000, 1)])
def test_the_papers_window_is_scaled_to_one(hu, scaled):
    image, grid = preprocess(Image.from_array(np.full((8, 8, 8), hu), np.diag([0.5, 0.5, 2, 1])), Preprocessing())
    assert image.shape == grid.shape == (4, 4, 16)
    assert (image == scaled).all()


def test_a_scan_of_metres_is_refused_before_it_is_resampled():
    with pytest.raises(InputError, match="2000×2000×2000 mm"):
        preprocess(Image.from_array(np.zeros((100, 100, 100)), np.diag([20, 20, 20, 1])), Preprocessing())


def test_a_network_that_marks_everything_is_stopped(monkeypatch):
    monkeypatch.setattr(resampling, "MAX_FOREGROUND_VOXELS", 100)
    grid = Grid((8, 8, 8), np.eye(4))
    with pytest.raises(InputError, match="barely trained"):
        foreground(np.ones(grid.shape), grid, grid)

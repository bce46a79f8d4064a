import numpy as np
import pytest
from scipy import ndimage

from CoronaryTopologyLib.geometry.boxes import blurred, resampled


@pytest.mark.parametrize("seed", range(10))
def test_a_box_is_resampled_and_blurred_as_scipy_does(seed):
    random = np.random.default_rng(seed)
    values = random.normal(0, 300, random.integers(2, 20, 3)).astype(np.float32, order="CF"[seed % 2])
    along = [np.linspace(random.uniform(0, side - 1), side - 1, random.integers(1, 30)) for side in values.shape]
    expected = ndimage.map_coordinates(values, np.meshgrid(*along, indexing="ij"), order=1, mode="nearest")
    assert resampled(values, along) == pytest.approx(expected, abs=1e-3)
    sigma = random.uniform(0.5, 4)
    assert blurred(values, sigma) == pytest.approx(ndimage.gaussian_filter(values, sigma, truncate=2.5), abs=1e-3)

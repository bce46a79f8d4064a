import tracemalloc

import numpy as np
from scipy.spatial.transform import Rotation

from CoronaryTopologyLib.geometry.lines import frames
from CoronaryTopologyLib.lumen.sampling import sample
from CoronaryTopologyLib.volumes.image import Image


def test_a_ramp_is_sampled_exactly_on_any_grid_without_a_copy():
    random, slope = np.random.default_rng(0), np.array([3.0, -2.0, 5.0])
    for seed in range(5):
        affine = np.eye(4)
        affine[:3, :3] = Rotation.random(random_state=seed).as_matrix() * random.uniform(0.3, 1, 3)
        values = np.moveaxis(np.indices((60, 50, 40)), 0, -1) @ affine[:3, :3].T @ slope
        cta = Image.from_array(values, affine)
        points = random.uniform(0, 39, (4, 5, 3)) @ affine[:3, :3].T
        tracemalloc.start()
        found = sample(cta, points)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        np.testing.assert_allclose(found, points @ slope, atol=1e-3)
        assert peak < cta.values.nbytes / 10
        assert np.isnan(sample(cta, affine[:3, :3] @ [-0.6, 5, 5]))


def test_frames_do_not_twist_round_a_flat_bend():
    angles = np.linspace(0, 5, 80)
    across = frames(10 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]))
    np.testing.assert_allclose(np.abs(across[:, 0, 2]), 1)
    np.testing.assert_allclose(np.linalg.norm(across[:, 1, :2], axis=1), 1)

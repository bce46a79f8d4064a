"""Where the CT shows the aorta, it settles the ostia."""

import numpy as np
import pytest
from scipy import ndimage

from CoronaryTopologyLib import Image, Settings, evaluate
from Testing.shapes import grid_of, mask, tube

GRID = grid_of((0.6, 0.6, 0.6), 96)
TOP, BOTTOM = np.array([0.0, 0, 20]), np.array([0.0, 0, -20])
ARTERY = mask(tube([TOP, BOTTOM], [1.9, 1.5], GRID), GRID)


def scan(centre, hu=400):
    """With a pool of 13 mm radius."""
    is_pool = np.linalg.norm(GRID.to_ras(np.moveaxis(np.indices(GRID.shape), 0, -1)) - centre, axis=-1) < 13
    values = ndimage.gaussian_filter(np.where(ARTERY.to_array(), 400.0, np.where(is_pool, hu, -80)), 0.7)
    return Image(GRID, (values + np.random.default_rng(0).normal(0, 20, GRID.shape)).astype(np.float32))


def start(result):
    line = result.centrelines.prediction
    return line.points_ras_mm[line.parent.index(-1)]


def test_the_end_that_opens_into_the_aorta_is_the_ostium_unless_a_user_says_otherwise():
    cta = scan([0, 0, -33])
    assert start(evaluate(ARTERY)) == pytest.approx(TOP, abs=3)
    assert start(evaluate(ARTERY, cta=cta)) == pytest.approx(BOTTOM, abs=3)
    placed = evaluate(ARTERY, cta=cta, settings=Settings(right_ostium_ras_mm=tuple(TOP)))
    assert start(placed) == pytest.approx(TOP, abs=3)
    assert len([each for each in placed.centrelines.prediction.parent if each < 0]) == 1


@pytest.mark.parametrize(
    ("centre", "hu"), [([0, 0, -36], 400), ([0, 0, -33], 200)], ids=["behind a wall", "a chamber of the right heart"]
)
def test_no_other_pool_moves_it(centre, hu):
    assert start(evaluate(ARTERY, cta=scan(centre, hu))) == pytest.approx(TOP, abs=3)

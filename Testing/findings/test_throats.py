import numpy as np
import pytest

from Testing.throats import section_mm2


@pytest.mark.parametrize(("apart_mm", "area_mm2"), [(1, 4 * np.pi / 3 + np.sqrt(3) / 2), (2.2, np.pi)])
def test_a_section_takes_in_a_second_tube_only_if_they_overlap(apart_mm, area_mm2):
    line = np.outer(np.arange(-4, 4, 0.25), [0, 0, 1])
    tubes = [(line + np.array([x_mm, 0, 0]), np.ones(len(line))) for x_mm in (0, apart_mm)]
    assert section_mm2(tubes, np.zeros(3), [0, 0, 1], 3.5) == pytest.approx(area_mm2, rel=0.02)

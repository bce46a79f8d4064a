import numpy as np
import pytest

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.phantom.varied import Stenosis, make_varied_phantom
from Testing.benchmarks.stenoses import read_at
from Testing.throats import drawn_stenosis, section_mm2


def test_a_lesion_just_behind_a_long_funnel_is_not_graded_against_it():
    heart = make_varied_phantom(576, stenoses=[Stenosis("LAD", 0.6, at=0.0557, length_mm=10)])
    assert read_at(evaluate(heart.mask), heart.stenoses_ras_mm[0]) == pytest.approx(0.6, abs=0.07)


def test_a_throat_that_a_branch_holds_open_reads_as_the_phantom_has_it():
    heart = make_varied_phantom(78, stenoses=[Stenosis("LAD", 0.48, at=0.4258, length_mm=6)])
    drawn = drawn_stenosis(heart)
    assert drawn < 0.3
    assert read_at(evaluate(heart.mask), heart.stenoses_ras_mm[0]) == pytest.approx(drawn, abs=0.07)


@pytest.mark.parametrize(("apart_mm", "area_mm2"), [(1, 4 * np.pi / 3 + np.sqrt(3) / 2), (2.2, np.pi)])
def test_a_section_takes_in_a_second_tube_only_if_they_overlap(apart_mm, area_mm2):
    line = np.outer(np.arange(-4, 4, 0.25), [0, 0, 1])
    tubes = [(line + np.array([x_mm, 0, 0]), np.ones(len(line))) for x_mm in (0, apart_mm)]
    assert section_mm2(tubes, np.zeros(3), [0, 0, 1], 3.5) == pytest.approx(area_mm2, rel=0.02)

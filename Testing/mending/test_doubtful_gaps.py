"""Gaps in which the network sees a lumen, and is not sure of it at every section."""

import pytest

from CoronaryTopologyLib import repair
from Testing.benchmarks.gaps import case_of, nearest
from Testing.mending.scoring import joined


@pytest.mark.parametrize(
    ("seed", "kind"),
    [
        pytest.param(3199, "narrowed", id="a calcified throat that looks closed for less than an occlusion's length"),
        pytest.param(3123, "open", id="an open lumen that reads unclear"),
    ],
)
def test_a_lumen_is_joined_as_a_guess_and_the_occlusion_beside_it_is_not(seed, kind, monkeypatch):
    if kind == "open":  # whichever network ships, it is then not sure enough
        monkeypatch.setattr("CoronaryTopologyLib.lumen.reading.OPEN_ODDS", -99)
    case = case_of(seed)
    done = repair(case.damaged, case.cta, settings=case.ostia)
    assert joined(case, done.mask.voxels) == [gap.kind != "no lumen" for gap in case.gaps]
    gap = next(each for each in case.gaps if each.kind == kind)
    assert nearest(done.joins, gap).guessed_ras_mm
    assert done.after.flow.prediction.territories[gap.artery].decision != "negative"

import numpy as np
import pytest
import torch
from typer import Typer
from typer.testing import CliRunner

from CoronaryTopologyLib.lumen import network
from CoronaryTopologyLib.lumen.calibration import Calibration
from CoronaryTopologyLib.lumen.discs import disc
from CoronaryTopologyLib.lumen.network import OFFSETS_MM, TILE, see_lumen
from training.lumen.__main__ import main
from training.lumen.examples import examples
from training.lumen.model import LumenNetwork


@pytest.mark.parametrize("sections", [6, 41])
def test_numpy_gives_the_outputs_of_torch(sections, monkeypatch):
    torch.manual_seed(sections)
    model = LumenNetwork().half().float()
    monkeypatch.setattr(network, "_weights", lambda: [each.astype(np.float32) for each in model.matrices()])
    values = torch.randn(1, sections, 8, 8, network.INPUTS)
    np.testing.assert_allclose(network.outputs(values[0].numpy()), model(values)[0].detach(), atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_a_blurred_cylinder_is_found_and_measured(seed):
    random = np.random.default_rng(seed)
    radius_mm, blur_mm, blood_hu, *centre = random.uniform([0.7, 0.3, 300, -0.4, -0.4], [2.5, 0.6, 600, 0.4, 0.4])
    share = disc(radius_mm, np.hypot(OFFSETS_MM[:, None] - centre[0], OFFSETS_MM - centre[1]), blur_mm)
    sections = -80 + (blood_hu + 80) * share + random.normal(0, 15, (50, 32, 32))
    lumen = see_lumen(sections, slice(15, 35), Calibration(blood_hu, blur_mm), turns=4)
    np.testing.assert_allclose(lumen.shifts_mm[15:35], [centre] * 20, atol=0.12)
    np.testing.assert_allclose([lumen.radii_mm[15:35], lumen.healthy_mm[15:35]], radius_mm, rtol=0.1)
    assert lumen.closed_odds.max() < -3


def test_the_answers_of_a_drawn_artery_lie_on_its_lumen_however_it_is_turned():
    random, shares = np.random.default_rng(0), []
    for values, answers in (each for _ in range(60) for each in examples(76, 3, random)):
        wide = np.flatnonzero((answers[:, 2] > 1.2) & (np.abs(answers[:, :2]).max(axis=1) > 1.5))
        rows, columns = np.abs(answers[wide, :2, None] - OFFSETS_MM).argmin(axis=2).T
        shares += list(values[wide, rows // TILE, columns // TILE, rows % TILE * TILE + columns % TILE] / 2)
    assert len(shares) > 20
    assert np.quantile(shares, 0.1) > 0.6


def test_training_writes_weights_like_the_shipped_ones(tmp_path):
    app = Typer()
    app.command()(main)
    assert CliRunner().invoke(app, ["--out", str(tmp_path / "w.npz"), "--steps", "1"]).exit_code == 0
    with np.load(tmp_path / "w.npz") as new, np.load(network.WEIGHTS) as shipped:
        assert [each.shape for each in new.values()] == [each.shape for each in shipped.values()]
        assert all(np.isfinite(each).all() for each in new.values())

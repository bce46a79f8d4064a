import subprocess
import sys
from dataclasses import fields
from inspect import signature

import pytest

from CoronaryTopologyLib import InputError
from training.fit import fit
from training.recipe import Recipe


def recipe(backbone="ct-fm", loss="baseline", **options):
    return Recipe.of(data="phantom", cache="cache", backbone=backbone, loss=loss, **options)


@pytest.mark.parametrize(
    ("backbone", "loss", "expected"),
    [
        ("ct-fm", "baseline", (0.35, 0.15, 0.35, 0, 1e-4)),
        ("ct-fm", "soft-bcs", (0.5, 0.5, 0, 0.05, 1e-5)),
        ("stu-net-l", "cldice", (0.5, 0.5, 0, 0.05, 1e-4)),
        ("swinunetr", "skeleton-recall", (0.5, 0.5, 0, 0.05, 1e-4)),
    ],
)
def test_the_defaults_are_the_papers(backbone, loss, expected):
    it = recipe(backbone, loss)
    assert (it.dice_weight, it.ce_weight, it.vesselness_weight, it.topology_weight, it.learning_rate) == expected
    assert (it.patch_size, it.window_size, it.overlap, it.weight_decay, it.spacing_mm) == (96, 96, 0.75, 1e-5, 1)


def test_every_setting_is_an_option_of_the_command():
    assert set(signature(fit).parameters) == {field.name for field in fields(Recipe)} | {"out"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"epochs": 0}, "at least 1"),
        ({"epochs": "10"}, "whole number"),
        ({"epochs": True}, "whole number"),
        ({"learning_rate": float("nan")}, "learning_rate"),
        ({"lr": 0.1}, "no setting called lr"),
        ({"precision": "8"}, "choose from"),
        ({"backbone": "swinunetr", "patch_size": 80}, "multiple of 32"),
        ({"from_scratch": True, "weights": "a.pt"}, "only one"),
        ({"backbone": "small", "weights": "a.pt"}, "no published weights"),
        ({"topology_weight": 0.1}, "no topology term"),
        ({"dice_weight": 0, "ce_weight": 0}, "nothing would be learnt"),
    ],
)
def test_a_mistaken_setting_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        recipe(**options)


@pytest.mark.parametrize(
    ("command", "options"),
    [("fit", "--data phantom --backbone small --loss baseline --out A"), ("study", "phantom --out A")],
)
def test_without_the_extra_help_answers_and_the_extra_is_named(tmp_path, command, options):
    def run(arguments):
        code = f"import sys; sys.modules.update(torch=None, numpy=None); from training.{command} import app; app()"
        return subprocess.run(
            [sys.executable, "-c", code, *arguments], capture_output=True, encoding="utf-8", cwd=tmp_path
        )

    assert "--out" in run(["--help"]).stdout
    refusal = run(options.split())
    assert refusal.returncode == 2
    assert "torch, from the [train] extra" in refusal.stderr

"""One small synthetic case that has everything: a gap in the LAD and a stenosis in the RCA."""

import json
from dataclasses import replace
from functools import cache

import pytest
from typer.testing import CliRunner

from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.evaluation.result_json import to_json
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.phantom.vessels import Stenosis
from Testing.cuts import erase_ball

SEED, SPACING_MM = 3, (0.7, 0.7, 0.9)


@cache
def phantom():
    return make_phantom(SEED, spacing_mm=SPACING_MM)


def point_on(heart, name, at):
    vessel = next(each for each in heart.vessels if each.name == name)
    return vessel.points_ras_mm[vessel.sample_at(at)]


@cache
def damaged():
    narrowed = make_phantom(SEED, spacing_mm=SPACING_MM, stenoses=[Stenosis("RCA", 0.6, at=0.33)]).mask
    return replace(erase_ball(narrowed, point_on(phantom(), "LAD", 0.7), 3), name="damaged")


def run(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments])


def findings_of(result):
    """The parts of result.json that must not depend on how a file was saved."""
    document = result if isinstance(result, dict) else json.loads(to_json(result))
    return {key: document[key] for key in ("metrics", "breaks", "flow")}


def assert_same(actual, expected, ignore=(), path=""):
    """Numbers to 1e-5, since headers hold float32; positions and lengths to the last digit that results keep."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), path
        for key in expected.keys() - set(ignore):
            assert_same(actual[key], expected[key], ignore, f"{path}/{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, ignore, path)
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-5, abs=0.011 if "ras_mm" in path else 1e-7), path
    else:
        assert actual == expected, path

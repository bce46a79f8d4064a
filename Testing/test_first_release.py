"""A program written against version 0.1.0 keeps working."""

from dataclasses import asdict

import pytest
import typer

from CoronaryTopologyLib import Mask, Result, Settings, evaluate, read_mask, read_result, write_result
from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cases import damaged, phantom, point_on

SHARED = (
    "--out --myocardium --flow-model --solver --bridge-mm --demand-ml-s --murray-exponent --delta --stub-length "
    "--min-stub-voxels --align --label --segment --reference-label --reference-segment --myocardium-label "
    "--myocardium-segment"
)
FLAGS = {
    "demo": "--out",
    "segment": "--out --checkpoint --series",
    "evaluate": f"{SHARED} --reference --report --no-report --left-ostium --right-ostium --artery",
    "cohort": f"{SHARED} --references --jobs --scheduler --sweep",
}


@pytest.mark.parametrize("command", FLAGS)
def test_its_flags_remain(command):
    parameters = typer.main.get_command(app).commands[command].params
    assert set(FLAGS[command].split()) <= {flag for each in parameters for flag in each.opts + each.secondary_opts}


def test_its_python_api_remains(tmp_path):
    heart, steps = phantom(), []
    write_mask(heart.mask, tmp_path / "reference.nii.gz")
    given = {
        "flow_model": "physiological",
        "solver": "kirchhoff",
        "align": "world",
        "delta": 2,
        "stub_length": 7,
        "min_stub_voxels": 2,
        "bridge_mm": 1.0,
        "demand_ml_s": 8.0,
        "murray_exponent": 2.7,
        "left_ostium_ras_mm": tuple(point_on(heart, "LM", 0)),
        "right_ostium_ras_mm": tuple(point_on(heart, "RCA", 0)),
        "artery_names": (("LCx", tuple(point_on(heart, "LCx", 0.1))),),
    }
    result = evaluate(
        Mask.from_array(damaged().to_array(), damaged().grid.affine, name="mine", labels=(1,)),
        reference=read_mask(str(tmp_path / "reference.nii.gz"), labels=(), segment=None),
        myocardium=None,
        settings=Settings(**given),
        progress=lambda fraction, step: steps.append(fraction),
    )
    assert isinstance(result, Result)
    assert given.items() <= asdict(result.settings).items()
    assert steps == sorted(steps) != []
    assert [(each.kind, each.territory) for each in result.breaks] == [("gap", "LAD")]
    assert result.inputs.keys() == {"prediction", "reference", "myocardium"}
    assert result.flow.prediction.positive == (result.flow.prediction.min_ffr <= 0.8)
    assert write_result(result, str(tmp_path), report=False) == [tmp_path / "result.json"]
    assert read_result(str(tmp_path / "result.json")) == result

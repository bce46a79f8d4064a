"""Writing over what a release stored, which has no ledger."""

import shutil
from dataclasses import replace

import pytest

from CoronaryTopologyLib import read_result, write_result
from Testing.cases import run
from Testing.outputs.kills import visible
from Testing.shared_data import ROOT
from Testing.training.cases import curves, fit

STORED = ROOT / "Testing/stored/0.2.0"


@pytest.mark.parametrize(
    ("stored", "command", "labels"),
    [
        ("result-with-reference", "evaluate masks/cut.nii.gz --no-report --out OUT", "branches territories"),
        ("repair", "repair masks/references/a.nii.gz --out OUT/mended.nii.gz", "mended"),
        ("repaired-folder", "repair masks/references --out OUT", "a b"),
        ("cohort", "cohort masks/references --references masks/references --out OUT", ""),
        ("surface", "export masks/references/a.nii.gz --surface OUT/lumen.vtp", ""),
        ("segmented", "segment ctas --checkpoint ../checkpoint-format-1.safetensors --out OUT", "a"),
    ],
)
def test_it_works_and_the_label_files_are_set_aside(stored, command, labels, tmp_path, monkeypatch):
    out = shutil.copytree(STORED / stored, tmp_path / "out")
    old = visible(out)
    monkeypatch.chdir(STORED)
    outcome = run(*(word.replace("OUT", str(out)) for word in command.split()))
    assert outcome.exit_code == 0, outcome.output
    new = visible(out)
    assert not old.items() & new.items()
    aside = {name: content for name, content in visible(out / "set-aside/1").items() if name.endswith(".nii.gz")}
    assert aside == {f"{name}.nii.gz": old[f"{name}.nii.gz"] for name in labels.split()}


@pytest.mark.parametrize("options", [[], ["--no-report"]])
def test_its_branches_are_not_touched_when_they_are_the_reference(options, tmp_path):
    out = shutil.copytree(STORED / "result-with-cta", tmp_path / "own")
    old, branches = visible(out), out / "branches.nii.gz"
    outcome = run("evaluate", branches, "--reference", branches, "--out", out, *options)
    assert (outcome.exit_code, f"overwrite the input {branches}" in outcome.output) == (2, True)
    assert visible(out) == old


def test_what_is_written_from_its_result_holds_none_of_its_paths(tmp_path):
    stored = read_result(STORED / "result-with-cta/result.json")
    mask, cta = "C:\\data\\Zoë Roe\\a.nii", "/scans/Zoë Roe"
    write_result(
        replace(stored, inputs={"prediction": mask, "cta": cta}, warnings=(f"{mask} is off {cta}.",)), tmp_path
    )
    written = read_result(tmp_path / "result.json")
    assert (written.warnings, written.flow, written.breaks) == (("a.nii is off the cta.",), stored.flow, stored.breaks)
    assert [name for name, content in visible(tmp_path).items() if b" Roe" in content] == []


def test_a_training_run_goes_on(tmp_path):
    out = shutil.copytree(STORED / "training-run", tmp_path / "out")
    fit(STORED / "forks/cases.csv", out, epochs=2, cache=tmp_path / "cache", test_fraction=0)
    assert curves(out)[0] == curves(STORED / "training-run")[0]
    assert len(curves(out)) == 2

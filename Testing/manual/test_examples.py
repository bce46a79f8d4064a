import csv
import re
import tomllib
from contextlib import chdir

import pytest
from matplotlib.image import imread

from CoronaryTopologyLib import read_result
from Testing.manual.examples import EXAMPLES
from Testing.manual.reference import commands
from Testing.shared_data import ROOT

TUTORIAL = "docs/tutorial.md"


def run_all(mark):
    for each in EXAMPLES:
        if each.mark == mark and each.page not in (TUTORIAL, "README.md"):
            each.run()


def follow_tutorial():
    return [each.run() for each in EXAMPLES if each.page == TUTORIAL]


def test_the_tutorial_shows_what_it_says_and_the_other_examples_run_in_its_folder(tmp_path):
    """One test, so that one process makes the demo."""
    with chdir(tmp_path):
        printed = follow_tutorial()
        run_all("")
    demo = tmp_path / "demo"
    check_demo(demo, printed[0])

    mended, unmended = (read_result(demo / each / "result.json") for each in ("result", "unmended"))
    assert (mended.flow.prediction.decision, mended.breaks) == ("positive", ())
    assert {each.territory for each in mended.flow.prediction.lesions} == {"LAD", "RCA"}
    assert unmended.flow.prediction.decision == "indeterminate"
    assert (unmended.breaks[0].territory, unmended.mismatches[0].kind) == ("LAD", "calcium")
    assert unmended.flow.prediction.territories["RCA"].min_ffr > 0.9
    with (demo / "comparison" / "cases.csv").open(encoding="utf-8") as file:
        assert {row["method"]: row["breaks"] for row in csv.DictReader(file)} == {"Network": "1", "Mended": "0"}
    assert read_result(demo / "stented" / "result.json").flow.stented.territories["LAD"].min_ffr > 0.8


def check_demo(folder, printed):
    assert "unfit for patients" in printed
    result = read_result(folder / "result.json")
    assert result.metrics.dice > 0.75
    assert (result.breaks[0].ct, result.flow.prediction.decision) == ("narrowed", "indeterminate")
    assert (result.mismatches[0].kind, result.mismatches[0].territory) == ("calcium", "RCA")
    assert result.flow.ct.territories["RCA"].min_ffr < 0.8 < result.flow.prediction.territories["RCA"].min_ffr
    assert result.flow.reference.decision == "positive"
    assert "Mended along the CT: Positive" in printed
    assert imread(folder / "demo.png").std() > 0.1


@pytest.mark.slow
def test_the_slow_examples_run(tmp_path):
    with chdir(tmp_path):
        next(each for each in EXAMPLES if each.page == TUTORIAL).run()
        run_all("slow")
    assert read_result(tmp_path / "demo" / "scored" / "result.json").flow.prediction.decision == "positive"


def test_no_example_escapes_by_a_mistyped_mark():
    assert {each.mark for each in EXAMPLES} == {"", "slow", "needs your data", "has a test of its own"}


@pytest.mark.parametrize(
    "words", [words for each in EXAMPLES if each.language == "sh" for words in each.commands], ids=" ".join
)
def test_every_command_names_only_what_exists(words):
    match words:
        case ["coronary-topology", _, *arguments] | ["python", "-m", _, *arguments]:
            name = " ".join(words[: len(words) - len(arguments)])
            commands()[name].make_context(name, arguments)
        case ["make", target, *_]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text(encoding="utf-8")
        case ["pip", "install", wanted]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
            assert set(re.findall(r"\w+", wanted)) <= set(project["optional-dependencies"])
        case ["Slicer", *_]:
            assert (ROOT / words[words.index("--python-script") + 1]).is_file()
        case _:
            assert words[0] in ("source", "cd", "mkdir", "cp", "dask")

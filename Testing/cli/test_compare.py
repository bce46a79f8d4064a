"""Three methods in nnU-Net's layout, from their folders to the compiled table and the pages."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_1samp, wilcoxon

from CoronaryTopologyLib import compare
from CoronaryTopologyLib.cohort.comparison.latex import escaped
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cases import run
from Testing.cohorts import COMMAND, csv_rows, cut_rca, phantom

WHOLE, CUT, SKIPPER = "a_b & 50%", "<b>", "=1+1"
CASES = [f"CAS_{number:03}" for number in range(7)]
DOCUMENT = r"\documentclass[twocolumn]{article}\begin{document}\input{table}%s\end{document}"


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """One method is the references, one cuts each RCA, and one has three cases, of which one is empty."""
    folder = tmp_path_factory.mktemp("compare")
    for at, case in enumerate(CASES):
        heart = phantom(at % 4).mask
        write_mask(heart, folder / f"labelsTr/{case}.nii.gz")
        write_mask(heart, folder / f"whole/fold_{at % 2}/validation/{case}.nii.gz")
        write_mask(cut_rca(at % 4), folder / f"cut/fold_0/validation/{case}.nii.gz")
        if at < 3:
            write_mask(
                heart if at else replace(heart, voxels=heart.voxels - heart.voxels), folder / f"plain/{case}.nii.gz"
            )
    write_mask(heart, folder / "labelsTr/CAS_100.nii.gz")
    (folder / "groups.csv").write_text(
        "Scan ID;Dominance\n" + "".join(f"{at};{'<i>' if at < 2 else 'right'}\n" for at in range(7))
    )
    arguments = [f"{WHOLE}={folder / 'whole'}", f"{CUT}={folder / 'cut/fold_0'}", f"{SKIPPER}={folder / 'plain'}"]
    arguments = ["compare", *arguments, "--references", folder / "labelsTr", "--out", folder / "out"]
    script = "import atexit, sys; atexit.register(lambda: print(*{'torch', 'pandas'} & {*sys.modules}, 'imported')); "
    command = [sys.executable, "-c", script + COMMAND[2], *arguments, "--groups", folder / "groups.csv"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    return folder / "out", done.stdout, arguments


def column(out, method, key):
    return np.array([float(row[key]) for row in csv_rows(out / "cases.csv") if row["method"] == method])


def test_the_numbers_follow_from_the_cases(compared):
    out, said, _ = compared
    assert said.splitlines()[-1] == "imported"
    assert "References that no method predicted, left out: 1" in said
    assert f"{SKIPPER} has no prediction for case CAS_003, CAS_004, CAS_005, CAS_006" in said
    assert f"{SKIPPER} has an empty prediction for case CAS_000" in said
    whole, cut, skipper, *subgroups = csv_rows(out / "table.csv")
    dice = column(out, CUT, "dice")
    assert [float(each["dice"]) for each in (whole, cut, skipper)] == pytest.approx([1, dice.mean(), 2 / 7])
    assert float(cut["dice_sd"]) == pytest.approx(dice.std(ddof=1))
    assert [each["dice_mark"] for each in (whole, cut, skipper)] == ["best", "differs", ""]
    assert float(skipper["hd95_mm"]) > 50
    assert [(each["subgroup"], each["cases"]) for each in subgroups[::3]] == [("<i>", "2"), ("right", "5")]
    assert float(subgroups[1]["dice"]) == pytest.approx(dice[:2].mean())
    document = json.loads((out / "comparison.json").read_text())
    pair = next(each for each in document["pairs"] if each["metric"] == "dice")
    assert (pair["method"], pair["against"], pair["p"]) == (CUT, WHOLE, wilcoxon(dice - 1).pvalue)
    assert (pair["difference"], pair["p_holm"]) == pytest.approx((dice.mean() - 1, 3 * 2 / 2**7))
    assert (column(out, CUT, "breaks_rca") == 1).all()
    assert not any(counts["negative"] for counts in document["decisions"][CUT].values())
    assert r"| a\_b &amp; 50% | **1.000 ± 0.000** |" in (out / "table.md").read_text(encoding="utf-8")


def test_the_table_compiles_with_no_package_and_fits_a_column(compared, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("no pdflatex on PATH")
    shutil.copy(compared[0] / "table.tex", tmp_path)
    (tmp_path / "paper.tex").write_text(DOCUMENT % escaped('\\input{x} #~^{"$ é 心 β [1] a--b \x1b'), encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "paper"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=True).stdout
    assert ("Overfull" in log, "too large" in log, "Output written" in log) == (False, False, True)
    text = (tmp_path / "table.tex").read_text(encoding="utf-8")
    for wanted in (
        r"a\_b \& 50\% & \textbf{100.0}{\scriptsize$\pm$0.0}",
        r"\textless{}b\textgreater{} & 9",
        "Wilcoxon",
        "Holm",
    ):
        assert wanted in text
    first = text.partition(r"\end{table}")[0]
    (caption,) = re.findall(r"\\caption\{(.*)\}\\label", first)
    assert (first.count("Method &"), r"Breaks\,$\downarrow$" in first) == (1, True)
    assert (len(caption.split()) < 60, "FFR" in caption) == (True, False)


def test_python_gets_the_same_numbers_with_frames_and_figures(compared, tmp_path):
    out, folder = compared[0], compared[0].parent
    shutil.copytree(out / "results", tmp_path / "results")
    methods = {WHOLE: folder / "whole", CUT: str(folder / "cut/fold_0")}
    found = compare(methods, folder / "labelsTr", tmp_path, metrics="dice,agreement", baseline=CUT, intervals=True)
    dice = column(out, CUT, "dice")
    scores = found.scores_frame().set_index(["metric", "method"]).loc["dice", CUT]
    assert [scores.ci_low, scores.ci_high] == pytest.approx(ttest_1samp(dice, 0).confidence_interval())
    assert found.pairs_frame().query("metric == 'dice'")[["method", "p_holm"]].values.tolist() == [[WHOLE, 2 / 2**7]]
    assert found.cases_frame().query("method == @CUT").dice.tolist() == pytest.approx(dice)
    assert [each.get_text() for each in found.figures()["differences"].axes[0].get_yticklabels()] == [
        f"{WHOLE} − {CUT}"
    ]
    positive = (column(out, WHOLE, "ffr_reference") <= 0.8).sum()
    text = found.latex()
    assert (f"{positive} of 7 references" in text, "can tell nothing" in text) == (True, positive in (0, 7))
    for name in ("scores", "differences", "breaks"):
        content = (tmp_path / f"{name}.pdf").read_bytes()
        assert (content[:4], b"Type3" in content) == (b"%PDF", False)


def test_a_studys_folder_brings_its_methods_seeds_and_references(tmp_path):
    write_mask(phantom(0).mask, tmp_path / "references/a.nii.gz")
    for name, mask in (
        ("soft-bcs/seed-0", phantom(0).mask),
        ("soft-bcs/seed-1", cut_rca(0)),
        ("baseline/seed-0", cut_rca(0)),
    ):
        write_mask(mask, tmp_path / f"predictions/small/{name}/a.nii.gz")
    result = run("compare", tmp_path, "--baseline", "baseline", "--out", tmp_path / "comparison")
    assert (result.exit_code, "each averaged over 1 or 2 seeds" in result.output) == (0, True)
    rows = csv_rows(tmp_path / "comparison/table.csv")
    assert [(each["method"], float(each["breaks"])) for each in rows] == [("baseline", 1), ("soft-bcs", 0.5)]


def test_the_summary_sorts_filters_and_leads_to_each_case(compared, open_page):
    out = compared[0]
    open_page(out / "cases/CAS_004.html")  # which the link may then ask for
    page = open_page(out / "summary.html")
    assert page.locator("b, i").count() == 0
    rca_breaks = page.locator(".heat tr:has(th:text-is('RCA'))").all_inner_texts()
    assert [sum(map(int, each.split()[1:])) for each in rca_breaks[:2]] == [0, 7]
    page.get_by_label("Method").select_option(CUT)
    page.get_by_role("button", name="Dice").click()
    shown = list(map(float, page.locator("#cases td:nth-child(3)").all_inner_texts()))
    assert shown == pytest.approx(sorted(column(out, CUT, "dice")), abs=0.001)
    page.get_by_label("Dominance").select_option("right")
    assert page.locator("#shown").inner_text() == "5 of 5 rows"
    page.locator("#search").fill("004")
    page.locator("#cases a").click()
    assert page.locator("h2").all_inner_texts() == [WHOLE, CUT, SKIPPER]
    assert [each.locator(".break").count() for each in page.locator("section").all()] == [0, 2, 0]  # in two views
    assert "has no prediction" in page.locator("section").last.inner_text()


def test_other_metrics_and_cases_need_no_new_scoring(compared, tmp_path):
    out, _, arguments = compared
    shutil.copytree(out / "results", tmp_path / "results")
    result = run(*arguments[:-1], tmp_path, "--metric", "HD95,dice_rca", "--common-cases")
    assert (result.exit_code, "9 kept from an earlier run" in result.output) == (0, True)
    assert list(csv_rows(tmp_path / "table.csv")[0])[2:8:3] == ["hd95_mm", "dice_rca"]
    assert "only some methods predicted are left out (4)" in (tmp_path / "table.tex").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("more", "cause"),
    [(["nameless"], "is not NAME=DIR"), (["<B>=."], "no other method has"), (["--metric", "iou"], "no metric 'iou'")],
)
def test_mistakes_are_refused(compared, tmp_path, more, cause):
    result = run(*compared[2][:-1], tmp_path, *more)
    assert (result.exit_code, cause in result.output) == (2, True)

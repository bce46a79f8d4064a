import json
import sys

import pytest
from scipy.stats import wilcoxon
from typer.testing import CliRunner

from Testing.cohorts import csv_rows
from Testing.shared_data import ROOT
from Testing.simulated_cohort import simulated_rows
from training.statistics.cases import read_cases
from training.statistics.losses import losses
from training.statistics.main_table import main_table
from training.stats import app

STORED = ROOT / "Testing" / "stored" / "cases-format-1.csv"


def run_stats(table, out, *options):
    return CliRunner().invoke(app, [*map(str, (table, "--out", out, *options))], catch_exceptions=False)


def stats_json(out):
    return json.loads((out / "stats.json").read_text())


def test_a_stored_table_of_format_1_runs_through_every_analysis(tmp_path, open_page):
    assert run_stats(STORED, tmp_path, "--compare", STORED).exit_code == 0
    document, rows = stats_json(tmp_path), csv_rows(STORED)
    scored = [row for row in rows if row["status"] == "ok"]
    assert document["input"]["statuses"] == {"ok": len(scored), "error": 1, "missing": 1}
    assert not [key for key, part in document.items() if isinstance(part, dict) and "left_out" in part]
    assert (document["gee"]["rows"], document["gee"]["patients"]) == (len(scored) - 1, 12)  # one is empty
    dice = [float(row["dice"]) for row in scored]
    (overall,) = (each for each in document["two_cohorts"]["overall"] if each["metric"] == "dice")
    assert overall["first"] == pytest.approx(sum(dice) / len(dice))
    assert float(csv_rows(tmp_path / "gee.csv")[0]["odds_ratio"]) == document["gee"]["bcs"]["odds_ratio"]
    assert {"gee.tex", "odds_ratios.pdf", "main.csv"} <= {path.name for path in tmp_path.iterdir()}
    page = open_page(tmp_path / "report.html")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert f"{document['gee']['bcs']['odds_ratio']:.2f} [" in page.locator("#gee").inner_text()
    assert "status error, left out of everything: 1" in page.locator("main > .warnings").inner_text()


def test_a_table_saved_by_excel_reads_as_the_clean_one(tmp_path):
    rows = simulated_rows(0, patients=6).round(4).astype({"agreement": bool})
    rows.to_csv(tmp_path / "clean.csv", index=False)
    renamed = rows.rename(columns={"case": "Patient ID", "hd95_mm": "HD95", "betti0": "β0", "cldice": "clDice"})
    text = renamed.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n").replace("True", "TRUE")
    (tmp_path / "excel.csv").write_bytes(f"\ufeffResults;;\r\n\r\n{text.replace('baseline', 'Baseline', 1)}".encode())
    clean, excel = (read_cases(tmp_path / name).rows for name in ("clean.csv", "excel.csv"))
    assert clean.equals(excel)
    assert excel["case"][0] == "000"


def test_a_table_from_elsewhere_gets_what_its_columns_allow(tmp_path, open_page):
    rows = simulated_rows(0, patients=20, backbones=1, losses=("<b>", "=$_$&"), seeds=1)
    rows[["case", "loss", "bcs"]].assign(dice=100 * rows["dice"]).to_csv(tmp_path / "other.csv", index=False)
    out = tmp_path / "out"
    out.mkdir()
    (out / "stats.json").write_text('{"versions": {"coronary-topology": "0.2.0"}, "files": ["gee.csv"]}')
    (out / "gee.csv").write_text("from an earlier run")
    (out / "mine.csv").write_text("the user's")

    assert run_stats(tmp_path / "other.csv", out).exit_code == 0

    document = stats_json(out)
    assert "no values for agreement, cldice" in document["gee"]["left_out"]
    assert (document["losses"]["rows"], document["losses"]["patients"]) == (40, 20)
    assert "read as a percentage" in document["input"]["notes"][0]
    assert [(out / name).exists() for name in ("gee.csv", "mine.csv")] == [False, True]
    assert [row["loss"] for row in csv_rows(out / "main.csv")] == ["<b>", "'=$_$&"]
    assert r"& =\$\_\$\& &" in (out / "main.tex").read_text(encoding="utf-8")
    page = open_page(out / "report.html")
    assert "<b>" in page.locator("#table-main").inner_text()
    assert "Left out" in page.locator("#gee").inner_text()


@pytest.mark.parametrize(("column", "by"), [("method", None), ("backbone", "Model"), ("window", "Window")])
def test_any_column_is_compared_as_losses_are(tmp_path, column, by):
    rows = simulated_rows(0, patients=6, backbones=1, seeds=2)[["case", "loss", "seed", "dice"]]
    rows.to_csv(tmp_path / "losses.csv", index=False)
    rows.rename(columns={"loss": column}).to_csv(tmp_path / "other.csv", index=False)
    expected = losses(read_cases(tmp_path / "losses.csv")).values["by_row"]
    cases = read_cases(tmp_path / "other.csv", by)
    found = losses(cases).values["by_row"]
    assert [(each[column], each["pairs"], each["p"]) for each in found] == [
        (each["loss"], 12, each["p"]) for each in expected
    ]
    assert {each[column] for each in main_table(cases).values["groups"]} == set(rows["loss"])


def test_backbones_are_paired_within_a_loss_and_a_seed(tmp_path):
    rows = simulated_rows(0, patients=6, backbones=2, seeds=2)[["case", "backbone", "loss", "seed", "dice"]]
    rows.assign(method=rows["backbone"] + rows["loss"]).to_csv(tmp_path / "t.csv", index=False)
    assert run_stats(tmp_path / "t.csv", tmp_path / "out", "--by", "backbone").exit_code == 0
    (test,) = stats_json(tmp_path / "out")["losses"]["by_row"]
    first, second = (group["dice"].to_numpy() for _, group in rows.groupby("backbone"))
    assert (test["difference"], test["p"]) == pytest.approx(((second - first).mean(), wilcoxon(second, first).pvalue))


def test_agreement_follows_from_the_minima_if_it_is_absent(tmp_path):
    (tmp_path / "t.csv").write_text("case,FFR ref,FFR pred\na,0.80,0.7\nb,0.80,0.81\nc,0.9,0.85\n")
    assert read_cases(tmp_path / "t.csv").rows["agreement"].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case,dice,format_version\na,0.5,2\n", "has format 2"),
        ("case,status\na,error\n", "no scored row"),
        ("case,agreement\na,maybe\n", "line 2: agreement is 'maybe'"),
        ("case,dice\na,1\n,1\n", "line 3: case is ''"),
        ("case,ffr_ref,ffr_pred\na,75,85\n", "line 2: ffr_reference is '75', which cannot be"),
        ("case,dice\na,0.9\nb,-999\n", "line 3: dice is '-999', which cannot be"),
        ("case,dice\na,0.9\nb,85\nc,0.8\n", "line 3: dice is '85', which cannot be"),
        ("case,dice\na,90\nb,850\n", "line 3: dice is '850', which cannot be"),
        ("case,hd95\na,-1\n", "line 2: hd95_mm is '-1', which cannot be"),
        ("x,y\n1,2\n", "none of the columns"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    result = run_stats(tmp_path / "t.csv", tmp_path / "out")
    assert (result.exit_code, cause in result.output) == (2, True)


def test_the_input_is_never_overwritten(tmp_path):
    (tmp_path / "main.csv").write_text("dice\n0.5\n")
    assert run_stats(tmp_path / "main.csv", tmp_path).exit_code == 2
    assert (tmp_path / "main.csv").read_text() == "dice\n0.5\n"


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "statsmodels", None)
    result = run_stats(STORED, tmp_path)
    assert (result.exit_code, "[stats]" in result.output) == (2, True)

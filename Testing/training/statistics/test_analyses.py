import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from Testing.simulated_cohort import simulated_rows
from training.statistics.adjusted import adjusted
from training.statistics.analyses import analyse
from training.statistics.answer import LeftOut
from training.statistics.cases import Cases
from training.statistics.independence import hidden_breaks, independence
from training.statistics.losses import losses, same_branches
from training.statistics.main_table import main_table
from training.statistics.perfusion import perfusion
from training.statistics.quartiles import quartiles
from training.statistics.sweep import sweep
from training.statistics.two_cohorts import two_cohorts

TWO_LOSSES = ("baseline", "skeleton-recall")


def cases_of(rows):
    return Cases("cases.csv", pd.DataFrame(rows), {})


def small(seed=0, patients=40, **effects):
    return simulated_rows(seed, patients, backbones=1, losses=TWO_LOSSES, **effects)


def covers(record, truth):
    return record["ci_low"] <= truth <= record["ci_high"]


def test_planted_effects_are_recovered():
    cases = cases_of(small(patients=600, odds_ratio=0.5, extra_pieces=3))
    gee = adjusted(cases).values
    assert covers(gee["bcs"], 0.5)
    assert gee["bcs"]["ci_high"] < 0.7
    assert covers(gee["dice"], 1)
    assert gee["bcs"]["vif"] == pytest.approx(1 / (1 - 0.6**2), rel=0.1)
    assert quartiles(cases).values["severe"]["ci_low"] > 2
    assert perfusion(cases).values["better"] == "bcs"
    found = {test["metric"]: test for test in losses(cases).values["by_patient"] if test["p_holm"] < 0.001}
    assert list(found) == ["betti0"]
    assert (found["betti0"]["loss"], found["betti0"]["difference"]) == ("skeleton-recall", pytest.approx(3, abs=0.1))


@pytest.mark.parametrize("tables", [100, pytest.param(1000, marks=pytest.mark.slow)])
def test_with_no_effect_and_correlated_rows_the_intervals_cover_the_truth(tables):
    hits, naive = [], []
    for seed in range(tables):
        rows = small(seed, patients=100)
        cases = cases_of(rows.drop(columns="ffr_reference"))
        gee, odds, bcr = adjusted(cases).values["bcs"], quartiles(cases).values["overall"], same_branches(cases).values
        hits.append([covers(gee, 1), covers(odds, 1), covers(bcr["pairs"][0], 0)])
        naive.append(stats.ttest_rel(*(rows.loc[rows["loss"] == loss, "bcr"] for loss in TWO_LOSSES)).pvalue > 0.05)
    print("Coverage of the GEE, the quartile odds ratio and BCR:", np.mean(hits, axis=0), "Naive:", np.mean(naive))
    assert np.mean(hits, axis=0) == pytest.approx([0.95] * 3, abs=3 * np.sqrt(0.95 * 0.05 / tables))
    assert np.mean(naive) < 0.88  # so the rows are alike enough to fool a method that ignores patients


def test_independence_matches_the_inverse_of_the_rank_correlations():
    rows = small()
    correlations = stats.spearmanr(rows[["bcs", "dice", "cldice", "hd95_mm", "betti0"]]).statistic
    inverse = np.linalg.inv(correlations)
    values = independence(cases_of(rows)).values
    assert values["unexplained"] == pytest.approx(1 / inverse[0, 0])
    partial = -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])
    assert values["dice"] == pytest.approx({"spearman": correlations[0, 1], "partial": partial})


def test_hidden_breaks_are_listed_with_their_pieces():
    rows = {"case": list("abc"), "dice": [0.8, 0.79, 0.9], "bcs": [0.49, 0.1, 0.5], "betti0": [2, 3, 4]}
    assert hidden_breaks(cases_of(rows)).values["cases"] == [{"case": "a", "dice": 0.8, "bcs": 0.49, "betti0": 2}]


def test_quartiles_by_hand():
    agreement = [1, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1, 1, 1, 1, 0]
    ffr = [0.749] * 6 + [0.75] * 5 + [0.85] * 4 + [0.851]
    rows = {"case": range(16), "bcs": np.arange(16) / 16, "agreement": agreement, "ffr_reference": ffr}
    values = quartiles(cases_of(rows)).values
    assert [each["agreement"] for each in values["overall"]["quartiles"]] == [0.25, 0.5, 1, 0.75]
    assert values["overall"]["odds_ratio"] == 9  # 3 to 1, over 1 to 3
    assert (values["severe"]["rows"], values["borderline"]["rows"]) == (6, 9)
    assert values["borderline"]["odds_ratio"] is None


def test_the_areas_under_the_curves_match_scikit_learn():
    rows = small(odds_ratio=0.5).round({"bcs": 1})
    rows["perfused_fraction"] += 0.2 * rows["agreement"]
    values = perfusion(cases_of(rows)).values
    for key in ("bcs", "perfused_fraction"):
        assert values[key]["auc"] == pytest.approx(roc_auc_score(rows["agreement"], rows[key]))
    assert values["better"] == "perfused_fraction"


def test_losses_are_paired_by_case_and_corrected_within_a_metric():
    gains = {"baseline": np.zeros(6), "a": np.arange(1, 7) / 100, "b": np.array([1, -2, 3, 4, 5, 6]) / 1000}
    rows = pd.concat(
        pd.DataFrame({"case": list("uvwxyz"), "loss": loss, "dice": np.linspace(0.2, 0.9, 6) + gain})
        for loss, gain in gains.items()
    )
    tests = losses(cases_of(rows.sample(frac=1, random_state=0, ignore_index=True))).values["by_row"]
    assert [(test["loss"], test["against"]) for test in tests] == [("a", "baseline"), ("b", "baseline"), ("b", "a")]
    assert [test["p"] for test in tests] == pytest.approx([2 / 64, 6 / 64, 2 / 64])
    assert [test["p_holm"] for test in tests] == pytest.approx([6 / 64] * 3)
    assert (tests[0]["difference"], tests[0]["d_z"]) == pytest.approx((0.035, 3.5 / np.sqrt(3.5)))


@pytest.mark.parametrize(("shift", "equivalent"), [(0, True), (0.02, False)])
def test_branches_are_the_same_only_inside_the_margin(shift, equivalent):
    rows = small(patients=200)
    rows["bcr"] += shift * (rows["loss"] != "baseline")
    assert same_branches(cases_of(rows)).values["pairs"][0]["equivalent"] == equivalent


def test_the_main_table_is_over_seeds_and_counts_what_is_undefined():
    answer = main_table(cases_of({"seed": list("00011"), "dice": [0.5, 0.7, None, 0.8, 0.8]}))
    (dice,) = answer.values["groups"]
    assert [dice[key] for key in ("mean", "sd", "seeds", "rows", "undefined")] == pytest.approx(
        [0.7, 0.02**0.5, 2, 4, 1]
    )
    assert "Dice in 1 of the rows" in answer.notes[0]


@pytest.mark.parametrize(("last", "order"), [([0.7, 0.9], "b > a"), ([0.9, 0.7], "a > b"), ([1, 1], "a = b")])
def test_the_sweep_notices_a_change_of_order(last, order):
    values = sweep(cases_of({"loss": ["a", "b"], "bcs_d1_l8": [0.5, 0.6], "bcs_d5_l16": last})).values
    assert [(each["delta"], each["order"]) for each in values["settings"]] == [(1, "b > a"), (5, order)]
    assert values["unchanged"] == (order != "a > b")


def test_two_cohorts_are_compared_on_the_runs_that_they_share():
    first, second = small(), small(1).query("loss == 'baseline'")
    first.loc[first["loss"] != "baseline", "dice"] = 0
    answer = two_cohorts(cases_of(first), cases_of(second.assign(dice=second["dice"] - 0.3)))
    changes = {each["metric"]: each for each in answer.values["overall"]}
    assert covers(changes["dice"], -0.3)
    assert changes["dice"]["ci_high"] < -0.25
    assert covers(changes["bcs"], 0)


@pytest.mark.parametrize(
    ("analysis", "spoil", "reason"),
    [
        (losses, lambda rows: rows.query("loss == 'baseline'"), "only one loss"),
        (losses, lambda rows: rows.drop(columns="seed"), "case 000 has more than one"),
        (adjusted, lambda rows: rows.assign(agreement=1.0), "no disagreement"),
        (adjusted, lambda rows: rows.drop(columns="ber"), "no values for ber"),
        (adjusted, lambda rows: rows.assign(agreement=1.0 * (rows["bcs"] > 0.6)), "separate"),
        (adjusted, lambda rows: rows.assign(cldice=2 * rows["dice"]), "follows exactly"),
        (adjusted, lambda rows: rows.assign(agreement=1.0 * (rows["case"] != "001")), "occurs in only 1"),
        (quartiles, lambda rows: rows.assign(bcs=rows["bcs"].clip(upper=0.5)), "quartiles are tied"),
        (quartiles, lambda rows: rows.head(12), "at least 5 patients, and has 2"),
        (independence, lambda rows: rows.assign(bcs=1.0), "same in every row"),
    ],
)
def test_what_cannot_be_done_says_why(analysis, spoil, reason):
    with pytest.raises(LeftOut, match=reason):
        analysis(cases_of(spoil(small())))


def test_the_gee_takes_one_row_a_patient_and_a_constant_metric():
    answer = adjusted(cases_of(small(patients=400, odds_ratio=0.4).drop_duplicates("case").assign(betti0=2)))
    assert covers(answer.values["bcs"], 0.4)
    assert "betti0" not in answer.values
    assert "β0 is the same in every row" in answer.notes[0]


@settings(max_examples=8)
@given(st.integers(1, 12), st.sets(st.sampled_from(list(small(patients=1))), max_size=3), st.floats(0, 0.5))
def test_any_table_gives_an_answer_or_a_reason(patients, lacking, holes):
    rows = small(patients=patients).drop(columns=list(lacking)).round(2)
    numbers = rows.select_dtypes("number")
    rows[numbers.columns] = numbers.mask(np.random.default_rng(0).random(numbers.shape) < holes)
    cases = cases_of(rows.dropna(axis="columns", how="all"))
    sections = analyse(cases, cases)
    assert all(bool(section.answer) != bool(section.left_out) for section in sections)
    assert len(sections[0].answer.used) == len(rows)

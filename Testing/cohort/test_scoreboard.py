import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from CoronaryTopologyLib.cohort.agreement import References
from CoronaryTopologyLib.cohort.comparison.tables import paper_tables
from CoronaryTopologyLib.cohort.measures import MEASURES
from CoronaryTopologyLib.cohort.outcome import Outcome
from CoronaryTopologyLib.cohort.pairing import Pair, Producer
from CoronaryTopologyLib.cohort.scoreboard import Scoreboard

EMPTY = {"betti0": 0, "dice": 0.0, "betti0_error": 2, "betti1_error": 0, "specificity": 1.0, "hd95_mm": None}


def row(method, case, status="ok", seed="", **values):
    usual = {
        "flow_model": "calibrated",
        "betti0": 2,
        "reference_extent_mm": 150,
        "physiological_ffr_reference_lad": 0.9,
    }
    return Outcome(
        Pair(str(case), None, producer=Producer(method=method, seed=seed)),
        status,
        "",
        usual | values if status == "ok" else {},
    )


@pytest.mark.parametrize("cases", [7, 13, 20, 60])
def test_the_tests_are_scipys_and_statsmodels(cases):
    random = np.random.default_rng(cases)
    drawn = {"dice": random.random((3, cases)), "betti0_error": random.poisson([[1], [1], [2]], (3, cases))}
    drawn["agreement"] = (random.random((3, cases)) < [[0.9], [0.5], [0.6]]).astype(int)
    board = Scoreboard.of(
        [
            row(name, case, **{key: each[at, case] for key, each in drawn.items()})
            for at, name in enumerate("abc")
            for case in range(cases)
        ]
    )
    # Older scipys approximate by default where a few pairs tie.
    method = stats.PermutationMethod() if cases <= 13 else "auto"
    for key, (a, b, c) in drawn.items():
        pairs = (b, a), (c, a), (c, b)
        if key == "agreement":
            expected = [mcnemar([[0, (x > y).sum()], [(x < y).sum(), 0]]).pvalue for x, y in pairs]
        else:
            expected = [stats.wilcoxon(x, y, method=method).pvalue for x, y in pairs]
        tests = board.tests(key)
        assert [each.method + each.against for each in tests] == ["ba", "ca", "cb"]
        assert [each.difference for each in tests] == pytest.approx([(x - y).mean() for x, y in pairs])
        assert [each.p for each in tests] == pytest.approx(expected)
        assert [each.p_holm for each in tests] == pytest.approx(multipletests(expected, method="holm")[1])
        ends = [stats.ttest_rel(x, y).confidence_interval() for x, y in pairs]
        assert np.allclose([(each.ci_low, each.ci_high) for each in tests], ends)
    assert np.allclose(
        board.intervals("dice"), [stats.ttest_1samp(each, 0).confidence_interval() for each in drawn["dice"]]
    )
    wilson = [proportion_confint(each.sum(), cases, method="wilson") for each in drawn["agreement"]]
    assert np.allclose(board.intervals("agreement"), wilson)


def test_seeds_are_averaged_within_a_case_and_are_no_further_cases():
    dice = {("a", "0"): (0.8, 0.6), ("a", "1"): (0.9, None), ("b", ""): (0.5, 0.5)}
    rows = [
        row(method, case, "ok" if value else "missing", seed, dice=value, agreement=1)
        for (method, seed), own in dice.items()
        for case, value in enumerate(own)
    ]
    board = Scoreboard.of(rows)
    assert np.allclose(board.samples("dice"), [[0.85, 0.3], [0.5, 0.5]])
    assert board.given_worst["dice"].tolist() == [[False, True], [False, False]]
    assert (board.seed_sd("dice", "a"), board.seed_sd("dice", "b")) == (pytest.approx(0.25 / 2**0.5), None)
    assert [(each.cases, each.test) for each in board.tests("agreement")] == [(2, "Wilcoxon")]
    (table,) = paper_tables(board, rows, ["agreement"], None, [])
    assert [each.score.text for each in table.sections[0].entries["agreement"]] == ["1.5/2", "2/2"]


def test_with_a_baseline_the_marks_and_holms_family_are_against_it():
    gains = {"old": 0, "same": (-1) ** np.arange(7) / 100, "new": np.arange(1, 8) / 100}
    rows = [
        row(name, case, dice=0.5 + np.broadcast_to(gain, 7)[case]) for name, gain in gains.items() for case in range(7)
    ]
    board = Scoreboard.of(rows, {"same": "old", "new": "old"})
    assert [(each.method, each.p_holm) for each in board.tests("dice")] == [("same", 1), ("new", 2 * 2 / 2**7)]
    (table,) = paper_tables(board, rows, ["dice"], None, [], intervals=True)
    entries = table.sections[0].entries["dice"]
    assert [(each.best, each.differs) for each in entries] == [(False, False), (False, False), (True, True)]
    assert entries[2].score.text == "0.540 (0.520 to 0.560)"  # 2.447 × 0.0216 / √7
    assert "a difference from old (paired Wilcoxon test" in table.caption


@given(st.integers(0, 1000), st.sampled_from(["missing", "error", "empty"]))
def test_giving_up_on_a_case_never_beats_trying(seed, how):
    random = np.random.default_rng(seed)
    drawn = [{key: random.uniform(0.01, min(info.limits[1], 300)) for key, info in MEASURES.items()} for _ in range(4)]
    honest = [row("honest", case, **values) for case, values in enumerate(drawn)]
    given_up = row("skipper", 3, **EMPTY) if how == "empty" else row("skipper", 3, how)
    board = Scoreboard.of([*honest, *(row("skipper", case, **drawn[case]) for case in range(3)), given_up])
    for key, info in MEASURES.items():
        tried, skipped = board.samples(key)
        assert len(skipped) == 4
        assert (skipped.mean() - tried.mean()) * (1 if info.better == "higher" else -1) <= 0, key


def test_a_score_is_left_out_only_where_the_reference_leaves_it_undefined():
    board = Scoreboard.of(
        [
            *(
                row("a", 1, bcs=None, hd95_mm=2, ffr_error_lad=0.1),
                row("a", 2, bcs=1, hd95_mm=None, ffr_error_lad=None),
            ),
            *(row("b", 1, "missing"), row("b", 2, bcs=0.5, hd95_mm=None, ffr_error_lad=None), row("b", 3, "error")),
        ]
    )
    assert board.cases == ["1", "2"]
    assert board.samples("bcs").tolist() == [[1], [0.5]]
    assert board.samples("hd95_mm").tolist() == [[2, 150], [150, 150]]
    assert board.samples("ffr_error_lad").shape == (2, 2)


@pytest.mark.parametrize(("positive", "tells_nothing"), [(10, True), (9, True), (8, False), (2, False), (0, True)])
def test_agreement_tells_nothing_when_the_references_are_on_one_side(positive, tells_nothing):
    values = [{"ffr_reference": 0.8 if case < positive else 0.81, "flow_model": "calibrated"} for case in range(10)]
    said = " ".join(
        References.of([row(name, at, **each) for name in "ab" for at, each in enumerate(values)]).sentences()
    )
    assert (f"{positive} of 10 references" in said, "can tell nothing" in said) == (True, tells_nothing)


@pytest.mark.parametrize(
    ("dice", "bold"), [((0.9001, 0.9002), [False, False]), ((0.9001, 0.9002, 0.8), [True, True, False])]
)
def test_means_that_print_alike_are_marked_alike(dice, bold):
    rows = [row(f"method {at}", 1, dice=each) for at, each in enumerate(dice)]
    (table,) = paper_tables(Scoreboard.of(rows), rows, ["dice"], None, [])
    assert [each.best for each in table.sections[0].entries["dice"]] == bold

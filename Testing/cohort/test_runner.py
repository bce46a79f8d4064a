import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from CoronaryTopologyLib import InputError, Settings, evaluate, read_mask, read_result
from CoronaryTopologyLib.cohort import scorer, store
from CoronaryTopologyLib.cohort.cases_table import cohort_files
from CoronaryTopologyLib.cohort.pages.summary import write_cohort as write_tables
from CoronaryTopologyLib.cohort.pairing import pair_cases
from CoronaryTopologyLib.cohort.runner import run_cohort
from CoronaryTopologyLib.cohort.scoring import Scoring
from CoronaryTopologyLib.evaluation.case import compared
from CoronaryTopologyLib.volumes import reading
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cohorts import phantom, write_cohort


@pytest.fixture
def pairs(tmp_path):
    return pair_cases(*write_cohort(tmp_path, "ab", losses=("x", "y"))).pairs


def redone(outcomes):
    return [each.pair.producer.loss + each.pair.case for each in outcomes if not each.reused]


def test_a_reference_is_read_once_for_all_its_predictions(pairs, tmp_path, monkeypatch):
    read = []
    open_volume = reading.open_volume
    monkeypatch.setattr(reading, "open_volume", lambda path: read.append(path) or open_volume(path))
    run_cohort(pairs, tmp_path / "out")
    assert len(read) == len(set(read)) == 6


def test_only_what_is_missing_or_changed_is_redone(pairs, tmp_path):
    out = tmp_path / "out"
    assert redone(first := run_cohort(pairs, out)) == ["xa", "xb", "ya", "yb"]

    os.utime(pairs[0].prediction, (0, 0))
    (out / "results/small/x/seed-0/b/result.json").write_text("{")
    (out / "results/small/y/seed-0/a/result.json").unlink()
    assert redone(again := run_cohort(pairs, out)) == ["xb", "ya"]
    assert [replace(each, reused=False) for each in again] == first

    write_mask(phantom(0).mask, pairs[0].prediction)
    outcomes = run_cohort(pairs, out)
    assert (redone(outcomes), outcomes[0].values["dice"]) == (["xa"], 1)

    pairs[1].reference.write_bytes(pairs[1].prediction.read_bytes())
    assert redone(run_cohort(pairs, out)) == ["xb", "yb"]
    assert redone(run_cohort(pairs[:1], out, Scoring(settings=Settings(delta=2)))) == ["xa"]


def test_a_change_behind_a_detached_header_is_noticed(pairs, tmp_path):
    pair = replace(pairs[0], prediction=tmp_path / "a.mhd")
    write_mask(read_mask(pairs[0].prediction), pair.prediction)
    assert run_cohort([pair], tmp_path / "out")[0].values["dice"] < 1
    write_mask(phantom(0).mask, pair.prediction)
    assert run_cohort([pair], tmp_path / "out")[0].values["dice"] == 1


def test_the_sweep_is_added_to_kept_results(pairs, tmp_path, monkeypatch):
    prediction, reference = phantom(0).mask, read_mask(pairs[0].reference)
    write_mask(replace(prediction, voxels=prediction.voxels - prediction.voxels.border), pairs[0].prediction)
    run_cohort(pairs[:1], tmp_path / "out")
    monkeypatch.delattr(scorer, "compared")
    values = run_cohort(pairs[:1], tmp_path / "out", Scoring(sweep=True))[0].values
    for delta, length in ((1, 5), (5, 16)):
        expected = evaluate(
            read_mask(pairs[0].prediction), reference, settings=Settings(delta=delta, stub_length=length)
        )
        assert values[f"bcs_d{delta}_l{length}"] == expected.metrics.bcs
    assert values["bcs_d1_l5"] != values["bcs_d5_l16"]


def test_a_fault_in_one_case_spares_the_others(pairs, tmp_path, monkeypatch):
    def evaluate_or_fail(prediction, *arguments, **options):
        if prediction.name.path == pairs[0].prediction:
            raise MemoryError
        return compared(prediction, *arguments, **options)

    monkeypatch.setattr(scorer, "compared", evaluate_or_fail)
    first, second = run_cohort(pairs[:2], tmp_path / "out")
    assert (first.status, first.values, second.status) == ("error", {}, "ok")
    assert "MemoryError" in first.message


def test_predictions_without_references_are_scored_alone(pairs, tmp_path):
    outcomes = run_cohort(pair_cases(pairs[0].prediction.parent, None).pairs, tmp_path)
    assert [(each.values["betti0"], each.values["dice"], each.values["breaks"]) for each in outcomes] == [
        (3, None, 1)
    ] * 2
    write_tables(outcomes, cohort_files(tmp_path))
    assert "RCA suspected gap" in (tmp_path / "summary.html").read_text(encoding="utf-8")


def test_cancelling_keeps_what_is_done(pairs, tmp_path):
    def cancel(fraction, step):
        if fraction >= 0.5:
            raise RuntimeError("cancelled")

    with pytest.raises(RuntimeError, match="cancelled"):
        run_cohort(pairs, tmp_path / "out", progress=cancel)
    assert redone(run_cohort(pairs, tmp_path / "out")) == ["xb", "yb"]


def test_an_unwritable_output_is_refused_before_any_work(pairs):
    with pytest.raises(InputError, match="Cannot write"):
        run_cohort(pairs, pairs[0].reference / "out", progress=lambda *_: pytest.fail("work began"))


def test_other_code_or_another_metric_makes_kept_results_stale(pairs, tmp_path, monkeypatch):
    run_cohort(pairs[:1], tmp_path / "out")
    monkeypatch.setitem(store.METRICS, "new", store.METRICS["dice"])
    assert redone(run_cohort(pairs[:1], tmp_path / "out")) == ["xa"]
    for release, source in (("old", "LIMIT = 1"), ("new", "LIMIT = 2")):
        (tmp_path / release / "flow").mkdir(parents=True)
        (tmp_path / release / "flow/model.py").write_text(source)
    assert store.code_digest(tmp_path / "old") != store.code_digest(tmp_path / "new")
    monkeypatch.setattr(store, "code_digest", lambda: "another release's")
    assert redone(run_cohort(pairs[:1], tmp_path / "out")) == ["xa"]


def test_other_shipped_weights_make_kept_results_stale(tmp_path):
    (weights,) = store.LIBRARY.glob("lumen/**/*.npz")
    for release in ("old", "new"):
        (copy := tmp_path / release / weights.relative_to(store.LIBRARY)).parent.mkdir(parents=True)
        copy.write_text(release)
    assert store.code_digest(tmp_path / "old") != store.code_digest(tmp_path / "new")


def test_a_case_that_fails_or_is_missing_on_resuming_keeps_no_result(pairs, tmp_path):
    run_cohort(pairs[:3], tmp_path / "out")
    pairs[0].prediction.write_bytes(b"cut short")
    outcomes = run_cohort([pairs[0], replace(pairs[1], prediction=None), pairs[2]], tmp_path / "out")
    assert [each.status for each in outcomes] == ["error", "missing", "ok"]
    assert {each.parent for each in tmp_path.rglob("*.json")} == {store.result_folder(tmp_path / "out", pairs[2])}


def test_whole_results_keep_their_centrelines(pairs, tmp_path):
    run_cohort(pairs[:1], tmp_path, Scoring(whole=True))
    assert read_result(store.result_folder(tmp_path, pairs[0]) / "result.json").centrelines.reference.main_paths


def test_a_second_run_in_one_folder_is_refused_while_the_first_lasts(pairs, tmp_path):
    def start_another(fraction, step):
        with ThreadPoolExecutor() as pool, pytest.raises(InputError, match="Another command is writing"):
            pool.submit(run_cohort, pairs[1:], tmp_path / "out").result()

    run_cohort(pairs[:1], tmp_path / "out", progress=start_another)
    assert redone(run_cohort(pairs[:1], tmp_path / "out")) == []

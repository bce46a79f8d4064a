"""Readers' verdicts, from their files into a cohort's tables."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from CoronaryTopologyLib import InputError, read_result
from CoronaryTopologyLib.cohort.reviews import Standing, read_reviews, save_review
from CoronaryTopologyLib.cohort.worklist import read_worklist
from CoronaryTopologyLib.outputs import checksum
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cohorts import csv_rows, cut_rca, invoke_cohort, phantom
from Testing.outputs.kills import kills_in, visible
from Testing.shared_data import ROOT


@pytest.fixture
def cohort(tmp_path):
    """Case `cut` has a gap, and `whole` none. Their label is 3, which a corrected mask's is not."""
    for case, mask in {"cut": cut_rca(0), "whole": phantom(0).mask}.items():
        write_mask(mask, tmp_path / f"masks/{case}.nii.gz", 3)
        write_mask(phantom(0).mask, tmp_path / f"references/{case}.nii.gz")
    return tmp_path


def review(cohort, case, verdict, reader="A", **more):
    digest = checksum(cohort / f"masks/{case}.nii.gz")
    mask = (cohort / f"references/{case}.nii.gz").read_bytes() if verdict == "corrected" else None
    return save_review(cohort / "out/reviews" / case, verdict, mask_digest=digest, reader=reader, mask=mask, **more)


def rows(cohort, *options):
    invoke_cohort(cohort / "masks", "--label", 3, "--no-report", "--out", cohort / "out", *options)
    return csv_rows(cohort / "out/cases.csv")


def cells(row, columns):
    return [row[column] for column in columns.split()]


def test_the_report_of_a_rejected_mask_says_so_in_place_of_its_decision(cohort):
    def heading():
        invoke_cohort(cohort / "masks/whole.nii.gz", "--out", cohort / "out")
        return (cohort / "out/results/whole/report.html").read_text(encoding="utf-8").split("<h1>")[1]

    assert heading().startswith("Negative")
    review(cohort, "whole", "rejected")
    assert heading().startswith("Indeterminate, because a reader rejected the mask.")


def test_a_correction_takes_the_masks_place_until_it_is_rejected(cohort):
    originals = visible(cohort / "masks")
    first = review(cohort, "cut", "corrected", note="=joined, by hand")
    cut, whole = rows(cohort)
    assert cells(cut, "review reviewer review_note breaks") == ["corrected", "A", "'=joined, by hand", "0"]
    assert cells(cut, "decision_before_review decision_after_review decision") == ["indeterminate", *["negative"] * 2]
    assert (cut["min_ffr"], cut["review_rank"], whole["review_rank"]) == (whole["min_ffr"], "2", "1")
    assert {row["decision"] for row in csv_rows(cohort / "out/vessels.csv")} == {"negative"}

    review(cohort, "cut", "rejected", "B", follows=[first])
    cut, _ = rows(cohort)
    assert cells(cut, "review reviewer decision cause") == ["rejected", "B", "indeterminate", "rejected"]
    assert {row["decision"] for row in csv_rows(cohort / "out/vessels.csv")[:4]} == {"indeterminate"}
    assert not (cohort / "out/results/cut/corrected/result.json").exists()
    history = csv_rows(cohort / "out/reviews.csv")
    assert [cells(row, "reviewer stands") for row in history] == [["A", "false"], ["B", "true"]]
    assert (cohort / "out" / history[0]["corrected_mask"]).is_file()
    assert visible(cohort / "masks") == originals


def test_with_references_the_scores_stay_the_methods(cohort):
    review(cohort, "cut", "corrected")
    review(cohort, "whole", "rejected")
    cut, whole = rows(cohort, "--references", cohort / "references")
    assert float(cut["dice"]) < float(cut["dice_after_review"]) == 1
    assert cells(cut, "decision decision_after_review") == ["indeterminate", "negative"]
    assert cells(whole, "decision decision_after_review") == ["negative", "indeterminate"]


def test_what_the_reader_set_for_the_case_applies_to_it_alone(cohort):
    place = phantom(0).vessels[1].points_ras_mm[60].round(1).tolist()
    review(cohort, "cut", "corrected", settings={"guessed_ras_mm": [place]})
    cut, whole = rows(cohort)
    assert (cut["cause"], whole["decision"]) == ("guessed_width", "negative")
    assert read_result(cohort / "out/results/cut/corrected/result.json").settings.guessed_ras_mm == (tuple(place),)


def test_readers_who_disagree_unseen_put_the_case_first_and_a_new_mask_voids_a_review(cohort):
    review(cohort, "whole", "accepted", "A", note="fine")
    review(cohort, "whole", "corrected", "B", note="a twig")
    review(cohort, "cut", "rejected")
    write_mask(phantom(1).mask, cohort / "masks/cut.nii.gz", 3)
    cut, whole = rows(cohort)
    assert cells(whole, "review decision review_rank review_note") == ["disputed", "indeterminate", "1", "fine; a twig"]
    assert cells(cut, "review decision") == ["outdated", "negative"]


def test_what_stands_does_not_depend_on_the_readers_clocks(cohort):
    first, second = review(cohort, "cut", "accepted"), review(cohort, "cut", "rejected", "B")
    third = review(cohort, "cut", "corrected", "C", follows=[first, second])
    for reviews in permutations([first, second, third]):
        assert Standing(reviews, first.mask_digest).current == [third]


def test_many_readers_at_once_lose_nothing(cohort):
    with ThreadPoolExecutor(4) as pool:
        saved = list(pool.map(lambda number: review(cohort, "cut", "accepted", str(number)), range(24)))
    folder = cohort / "out/reviews/cut"
    shutil.copy(folder / f"{saved[0].id}.json", folder / "conflicted copy.json")
    assert sorted(int(each.reader) for each in read_reviews(folder)) == list(range(24))
    assert Standing(read_reviews(folder), saved[0].mask_digest).verdict == "accepted"


def test_a_kill_leaves_no_verdict_without_its_mask(cohort):
    (folder := cohort / "out/reviews/cut").mkdir(parents=True)
    with kills_in(folder, cohort / "kills") as states:
        review(cohort, "cut", "corrected")
    assert len(states) >= 3
    assert all(each.corrected_mask.is_file() for state in (*states, folder) for each in read_reviews(state))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer CoronaryTopology"),
        ({"verdict": "maybe"}, "damaged"),
        ({"verdict": "corrected"}, "damaged"),
        ({"note": 3}, "damaged"),
        ({"settings": {"demand_ml_s": 3}}, "damaged"),
        ({"settings": {"left_ostium_ras_mm": [1]}}, "damaged"),
    ],
)
def test_a_review_that_cannot_be_read_is_refused(cohort, change, cause):
    path = cohort / f"out/reviews/cut/{review(cohort, 'cut', 'rejected').id}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        read_reviews(path.parent)


def test_the_first_formats_open_whole(tmp_path):
    shutil.copy(ROOT / "Testing/stored/worklist-format-1.json", tmp_path / "worklist.json")
    (tmp_path / "reviews/heart-02").mkdir(parents=True)
    shutil.copy(ROOT / "Testing/stored/review-format-1.json", tmp_path / "reviews/heart-02")
    worklist = read_worklist(tmp_path)
    first = worklist.entries[0]
    assert (len(worklist.entries), first.pair.case, set(first.inputs)) == (10, "heart-02", {"prediction", "cta"})
    assert (worklist.standing(first).verdict, worklist.standing(first).current[0].reader) == ("accepted", "X")


def test_a_bad_setting_in_a_worklist_is_told_with_its_file(tmp_path):
    stored = (ROOT / "Testing/stored/worklist-format-1.json").read_text(encoding="utf-8")
    (tmp_path / "worklist.json").write_text(stored.replace('"delta": 3', '"delta": -3'), encoding="utf-8")
    with pytest.raises(InputError, match=r"worklist\.json is damaged.*delta"):
        read_worklist(tmp_path)


def test_a_lost_correction_or_a_damaged_review_fails_its_case(cohort):
    review(cohort, "cut", "corrected").corrected_mask.unlink()
    (cohort / f"out/reviews/whole/{review(cohort, 'whole', 'rejected').id}.json").write_text("{")
    cut, whole = rows(cohort)
    assert (cut["status"], whole["status"]) == ("error", "error")
    assert ("corrected mask failed" in cut["message"], "is damaged" in whole["message"]) == (True, True)
    assert str(cohort) not in cut["message"] + whole["message"]

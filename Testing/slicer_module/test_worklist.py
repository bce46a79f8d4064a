"""Reviewing a cohort's cases in the panel."""

import shutil

import pytest
import slicer

from CoronaryTopologyLib import read_mask
from CoronaryTopologyLib.cohort.reviews import read_reviews, save_review
from CoronaryTopologyLib.outputs import checksum
from Testing.cohorts import csv_rows, invoke_cohort
from Testing.slicer_module.harness import scene


def case():
    from CoronaryTopologyUI.scene.case import SceneCase

    return SceneCase.now()


def run(folder, *options):
    done = invoke_cohort(folder / "masks", "--no-report", "--demand-ml-s", 9, "--out", folder / "out", *options)
    assert done.exit_code == 0, done.output
    return {row["case"]: row for row in csv_rows(folder / "out/cases.csv")}


@pytest.fixture
def folder(heart, tmp_path):
    for name in ("masks", "references"):
        (tmp_path / name).mkdir()
    for name, mask in {"cut": heart.cut, "narrowed": heart.narrowed, "whole": heart.reference}.items():
        shutil.copy(mask, tmp_path / f"masks/{name}.nii.gz")
        shutil.copy(heart.reference, tmp_path / f"references/{name}.nii.gz")
    return tmp_path


def wait(user):
    user.wait_until(lambda: not user.panel.worklist.reviewing.is_loading)
    user.pause()


def open_cohort(user, folder):
    user.panel.worklist.reader.text = "A"
    user.press_and_pick(user.panel.worklist.open, folder / "out")
    wait(user)
    return user.panel.worklist


def decide(user, verdict, note=""):
    user.panel.worklist.note.text = note
    user.press(user.panel.worklist.verdicts[verdict])
    wait(user)


def offered(user):
    user.pause()
    return [verdict for verdict, action in user.panel.worklist.verdicts.items() if action.button.enabled]


def erase_a_tip(heart):
    from CoronaryTopologyUI.scene import painting

    prediction, mask = case().inputs["prediction"], heart.masks["cut"]
    points = mask.grid.to_ras(mask.voxels.indices)
    tip = points[points[:, 2].argsort()[:5]]
    painting.paint(prediction.node, prediction.part, tip, inside=False)


def test_verdicts_edits_and_dismissals_reach_the_next_run_and_open_again(user, folder, heart):
    from CoronaryTopologyUI import settling

    before = run(folder)
    worklist = open_cohort(user, folder)
    assert (worklist.cases.box.currentText, offered(user)) == ("1 of 3: cut", ["accepted", "rejected"])
    assert (case().result.flow.prediction.min_ffr, case().changes) == (float(before["cut"]["min_ffr"]), [])
    erase_a_tip(heart)
    assert offered(user) == ["corrected", "rejected"]
    user.wait_until(lambda: not worklist.reviewing.loader.busy)
    user.press(worklist.verdicts["corrected"])
    assert case().inputs["prediction"].name == "narrowed mask"  # with no wait, since it was loaded meanwhile
    (saved,) = read_reviews(folder / "out/reviews/cut")
    assert len(heart.masks["cut"].voxels - read_mask(saved.corrected_mask).voxels) == 5

    user.click_finding(0)
    settling.dismiss(user.results.findings.chosen, "a step artefact")
    user.press(user.panel.evaluating.evaluate)
    settled_ffr = case().result.flow.prediction.territories["RCA"].min_ffr
    decide(user, "corrected", "no lesion")
    decide(user, "rejected", "é")
    assert "That was the last" in user.status

    user.press(worklist.previous)
    wait(user)
    assert "Corrected by A: no lesion" in worklist.about.label.text
    assert (case().settings.dismissals[0].reason, case().changes) == ("a step artefact", [])
    decide(user, "accepted", "agreed")
    after = run(folder)
    assert [(row["review"], row["review_note"]) for row in after.values()] == [
        ("corrected", ""),
        ("corrected", "agreed"),
        ("rejected", "é"),
    ]
    assert float(after["narrowed"]["ffr_prediction_rca"]) == pytest.approx(settled_ffr)
    assert settled_ffr > float(before["narrowed"]["ffr_prediction_rca"])


def test_with_references_a_second_reader_loses_nothing_and_is_not_repeated(user, folder):
    order = sorted(rows := run(folder, "--references", folder / "references"), key=lambda at: rows[at]["review_rank"])
    worklist = open_cohort(user, folder)
    assert case().result.metrics.dice == pytest.approx(float(rows[order[0]]["dice"]))
    for name in order[:2]:
        digest = checksum(folder / f"masks/{name}.nii.gz")
        save_review(folder / "out/reviews" / name, "rejected", mask_digest=digest, reader="B")
    decide(user, "accepted")
    assert "Another reader" in user.status
    assert user.options(worklist.cases.box) == [
        f"1 of 3: {order[0]} – disputed",
        f"2 of 3: {order[1]} – rejected",
        f"3 of 3: {order[2]}",
    ]
    assert worklist.cases.box.currentIndex == 2
    assert [each.reader for each in read_reviews(folder / "out/reviews" / order[0])] == ["B", "A"]


def test_moved_masks_are_located_and_nothing_unsaved_goes_unasked(user, folder, heart, monkeypatch):
    run(folder)
    moved = (folder / "masks").rename(folder / "elsewhere")
    worklist = open_cohort(user, folder)
    assert ("press Locate" in user.status, offered(user)) == (True, [])
    user.press_and_pick(worklist.locate, moved)
    wait(user)
    asked = []
    monkeypatch.setattr(slicer.util, "confirmOkCancelDisplay", asked.append)
    erase_a_tip(heart)
    scene.load_label_map(heart.reference, "my own")
    user.press(worklist.next)
    assert "unsaved correction of case cut, my own" in asked[0]
    assert (worklist.cases.box.currentIndex, offered(user)) == (0, ["corrected", "rejected"])
    slicer.mrmlScene.Clear()
    user.pause()
    user.evaluate(prediction=scene.load_label_map(heart.reference, "another patient"))
    assert offered(user) == []

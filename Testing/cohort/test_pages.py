"""The pages in a browser, on the screen and on paper."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cases import run
from Testing.cohorts import csv_rows, cut_rca, narrowed_lad, phantom
from Testing.cuts import erase_ball

PAPER_PX = {"A4": 680, "Letter": 702}  # between margins of 15 mm
GLYPHS_BOX = "text => { const {x, y, width, height} = text.getBBox(); return {x, y, width, height}; }"
LONG_NAME = "SwinUNETR_skeleton_recall_and_soft_BCS_fold_all"


def cut(mask, vessel, *shares, radius_mm=3.0):
    for share in shares:
        mask = erase_ball(mask, vessel.points_ras_mm[vessel.sample_at(share)], radius_mm)
    return mask


def nicked(mask, vessel):
    """One slice is gone, which is narrow enough to be bridged."""
    at = vessel.sample_at(0.3)
    axis = np.abs(vessel.points_ras_mm[at + 2] - vessel.points_ras_mm[at]).argmax()
    offsets = mask.grid.to_ras(mask.voxels.indices) - vessel.points_ras_mm[at]
    gone = (np.abs(offsets[:, axis]) <= mask.grid.spacing_mm[axis] / 2) & (np.linalg.norm(offsets, axis=1) < 5)
    return replace(mask, voxels=mask.voxels[~gone])


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """Of one heart. Each method has one kind of fault."""
    folder, heart = tmp_path_factory.mktemp("compared"), narrowed_lad(0)
    lad, diagonal = heart.vessels[1], next(each for each in heart.vessels[4:] if each.artery == "LAD")
    methods = {
        "Stump": cut(heart.mask, lad, 0.3, 0.36, 0.42, 0.48, radius_mm=2.2),
        "Pinched": narrowed_lad(0.72).mask,
        "Nicked": nicked(heart.mask, lad),
        LONG_NAME: cut(heart.mask, diagonal, 0.4),
    }
    for name, mask in {"references": heart.mask, **methods}.items():
        write_mask(mask, folder / name / "a.nii.gz")
    named = (f"{name}={folder / name}" for name in methods)
    assert run("compare", *named, "--references", folder / "references", "--out", folder / "out").exit_code == 0
    return folder / "out"


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("registry")
    for case in ("2", "10", "50% <b>#é", "7"):
        write_mask(phantom(0).mask if case == "7" else cut_rca(0), folder / f"masks/{case}.nii.gz")
    assert run("cohort", folder / "masks", "--out", folder / "out").exit_code == 0
    return folder / "out"


def section(page, method):
    return page.locator("section", has=page.get_by_role("heading", name=method))


def test_from_a_filtered_list_to_a_case_to_the_next_and_back(registry, open_page):
    page = open_page(registry / "summary.html", beside=registry)
    assert page.locator("h1").inner_text() == "Of 4 cases, 0 are positive, 1 negative and 3 indeterminate."
    assert page.locator("#causes tbody tr").inner_text().split()[:3] == ["gap", "3", "3"]
    assert page.locator("#decisions tr", has_text="RCA").inner_text().split() == ["RCA", "0", "1", "3"]
    page.get_by_label("Doubt").select_option("gap")
    for _ in range(2):
        page.get_by_role("button", name="Case").click()
    listed = ["50% <b>#é", "10", "2"]
    assert page.locator("#cases a.case").all_inner_texts() == listed

    page.locator("#cases a.case").last.click()
    assert (page.locator("#next").is_visible(), page.locator("#place").inner_text()) == (False, "3 of 3")
    left = page.locator("#previous").bounding_box()
    for case in listed[1::-1]:
        page.get_by_role("link", name=f"Previous: {case}").click()
        assert page.locator("h1").inner_text() == f"Case {case}"
    assert not page.locator("#previous").is_visible()
    assert page.locator("#next").bounding_box()["x"] > left["x"] + 500
    page.get_by_role("link", name="Next: 10").click()
    page.get_by_role("link", name="Summary").click()
    page.wait_for_load_state()
    assert page.locator("#cases a.case").all_inner_texts() == listed
    assert page.get_by_label("Doubt").input_value() == "gap"

    page.get_by_role("link", name="Report").first.click()
    assert "50% <b>#é.nii.gz" in page.locator("main").inner_text()
    page.go_back()
    assert page.locator("#cases a.case").all_inner_texts() == listed


def test_a_case_opened_on_its_own_leads_on_in_the_order_for_review(registry, open_page):
    *_, before, last = sorted(csv_rows(registry / "cases.csv"), key=lambda row: row["review_rank"])
    page = open_page(registry / "cases/7.html")
    assert (last["case"], page.locator("#previous").inner_text()) == ("7", f"Previous: {before['case']}")
    assert not page.locator("#next").is_visible()


def test_a_case_page_tells_a_bridge_from_a_loss_and_marks_a_false_stenosis(compared, open_page):
    page = open_page(compared / "cases/a.html")
    bridged, pinched = section(page, "Nicked"), section(page, "Pinched")
    assert ("bridged for flow" in bridged.inner_text(), "lost" in bridged.inner_text()) == (True, False)
    assert [section(page, name).locator(".bridged").count() for name in ("Nicked", "Stump")] == [2, 0]
    assert pinched.locator(".narrowing").count() == 2  # in two views
    assert re.search(r"LAD is narrowed by [67]\d%.*The reference has no lesion there", pinched.inner_text())
    assert "a gap in a branch of the LAD" in section(page, LONG_NAME).inner_text()
    for view in section(page, "Stump").locator("svg").all():
        boxes = [each.evaluate(GLYPHS_BOX) for each in view.locator("g text").all()]
        assert len(boxes) >= 3
        for a, b in combinations(boxes, 2):
            assert abs(a["x"] - b["x"]) >= a["width"] or abs(a["y"] - b["y"]) >= a["height"]


def test_the_summary_names_a_winner_and_a_stump_wins_nothing(compared, open_page):
    page = open_page(compared / "summary.html")
    assert page.locator("h1").inner_text().startswith("Pinched keeps the most connected: 100.0%")
    errors = page.locator(".paper tr", has_text="FFR error, LAD").locator("td.number")
    assert float(errors.first.inner_text()) == max(map(float, errors.all_inner_texts())) >= 0.2
    assert errors.first.locator("strong").count() == 0
    assert page.locator(".paper td", has_text="Breaks").count() == 1
    assert re.search(r"\bD\d gap", page.locator("#cases tr", has_text=LONG_NAME).inner_text())
    counts = {
        row.split()[0]: row.split()[1:] for row in page.locator(".heat").last.locator("tbody tr").all_inner_texts()
    }
    assert (counts["LAD"], counts["Branches"]) == ([], ["1"])


@pytest.mark.parametrize("paper", PAPER_PX)
def test_nothing_is_cut_off_on_paper(compared, registry, open_page, paper):
    for path in (compared / "summary.html", compared / "cases/a.html", registry / "summary.html"):
        page = open_page(path)
        page.set_viewport_size({"width": PAPER_PX[paper], "height": 900})
        page.emulate_media(media="print")
        rights = page.eval_on_selector_all(
            "table, .views", "all => all.map(each => each.getBoundingClientRect().right)"
        )
        assert PAPER_PX[paper] / 2 < max(rights) <= PAPER_PX[paper] + 0.5, path


def test_every_row_of_the_list_is_printed(registry, open_page):
    page = open_page(registry / "summary.html", beside=registry)
    page.goto(page.url + "#rows=1")
    page.wait_for_selector("#more")
    assert page.locator("#cases tbody tr").count() == 1
    page.evaluate("addEventListener('beforeprint', () => { window.printed = cases.tBodies[0].rows.length; })")
    assert page.pdf(format="A4").startswith(b"%PDF")
    assert (page.evaluate("printed"), page.locator("#cases tbody tr").count()) == (4, 1)

"""report.html in a real browser. `open_page` fails a test on any console error or request."""

import re
from dataclasses import replace
from io import BytesIO
from unicodedata import normalize

import numpy as np
from pypdf import PdfReader

from CoronaryTopologyLib import Mask, evaluate, read_cta, read_result, write_result
from CoronaryTopologyLib.metrics.table import METRICS
from Testing.cases import damaged, phantom
from Testing.shared_data import ROOT
from Testing.volumes.dicom_files import ct_slices, saved

IDENTIFIERS = {"PatientName": "Zebedee", "PatientID": "ID-4711", "StudyDate": "19990102", "SeriesDescription": "Quokka"}
LOADED = "images => images.every(image => image.naturalWidth > 0)"


def opened(result, folder, open_page):
    write_result(result, folder)
    return open_page(folder / "report.html")


def test_a_damaged_case_leads_with_its_findings_and_their_pictures(tmp_path, open_page):
    cta = phantom().cta
    slices = ct_slices(np.rint(cta.values), cta.grid.affine, **IDENTIFIERS)
    series = read_cta(saved(tmp_path / "ct", slices))
    result = evaluate(damaged(), phantom().mask, myocardium=phantom().myocardium, cta=series)
    page = opened(result, tmp_path, open_page)
    assert "LAD has a gap that cuts off" in page.inner_text(".lead")
    assert page.inner_text("h1").lower().startswith(result.flow.prediction.decision)
    assert page.locator("h2").first.inner_text() == "Findings"
    gap, lesion = page.locator(".finding h3").all_inner_texts()[:2]
    assert gap.startswith("1. Gap: ")
    assert ("LAD" in gap, "RCA" in lesion, "stenosis" in lesion.lower()) == (True, True, True)
    assert page.locator(".finding img").count() == page.locator(".finding").count()
    assert page.locator(".vessel h3").all_inner_texts()[:3] == ["LAD", "LCx", "RCA"]
    assert page.eval_on_selector_all("img", LOADED)
    assert "partly unperfused" in page.inner_text("#territories")
    assert "The calibrated FFR" in page.inner_text("main")
    assert page.locator("#regions tbody tr").count() >= 3
    assert page.locator("#metrics tbody tr").count() == len(METRICS)
    assert "not a medical device" in page.inner_text("header")
    assert (tmp_path / "report.html").stat().st_size < 2e6
    assert "The CT suggests that the artery is open" in page.locator(".finding").first.inner_text()
    for written in (page.inner_text("html"), (tmp_path / "result.json").read_text(encoding="utf-8")):
        assert not [each for each in (*IDENTIFIERS.values(), slices[0].SeriesInstanceUID) if each in written]
    assert "the mask has 6" in page.locator("#segments tr", has_text="mid RCA").inner_text()  # the CT has no stenosis
    assert page.inner_text("#category").startswith("CAD-RADS stenosis category N:")  # for what lies beyond the gap
    assert "where perfused" in page.locator("#regions tr", has_text="LAD").inner_text()

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 900})  # A4 within its margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 680
    for paper in ("A4", "Letter"):
        check_printed(page, paper)


def check_printed(page, paper):
    """The first sheet has the conclusion, the tree and every segment, and no word or picture is lost on any."""
    sheets = PdfReader(BytesIO(page.pdf(format=paper))).pages
    texts = [squeezed(each.extract_text()) for each in sheets]
    for part in page.locator("h1, #category, #segments tr, #inputs").all_inner_texts():
        assert squeezed(part) in texts[0]
    assert (len(sheets[0].images), "Findings" in texts[0], "Findings" in texts[1]) == (1, False, True)
    assert sum(len(each.images) for each in sheets) == page.locator("img").count()
    assert not [word for word in page.inner_text("main").split() if squeezed(word) not in "".join(texts)]
    assert all("notamedicaldevice" in text for text in texts)


def squeezed(text):
    return "".join(normalize("NFKC", text).split())


def test_the_calibrated_model_is_labelled_wherever_it_is_shown(tmp_path, open_page):
    page = opened(read_result(ROOT / "Testing/stored/0.2.0/result-with-reference/result.json"), tmp_path, open_page)
    labels = " ".join(page.locator("h2, th, figcaption").all_inner_texts())
    assert labels.count("FFR") == labels.count("Calibrated FFR") >= 4
    assert re.findall(r'Name="(\w*ffr)"', (tmp_path / "centreline.vtp").read_text()) == ["calibrated_ffr"]


def test_an_empty_mask_is_reported_and_a_users_name_stays_text(tmp_path, open_page):
    name = '<b>007</b><img src="x.png"> $\\frac$ 冠状'
    empty = replace(Mask.from_array(np.zeros((9, 9, 9)), np.eye(4) / [2, 2, 2, 1]), name=name, notes=(name,))
    page = opened(evaluate(empty), tmp_path, open_page)
    assert page.inner_text("h1").startswith("The segmentation is empty")
    assert page.locator("#inputs dd").first.inner_text() == page.locator(".warnings li").first.inner_text() == name
    assert page.locator("b").count() == 0

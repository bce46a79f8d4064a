"""report.html in a real browser. `open_page` fails a test on any console error or request."""

from dataclasses import replace

from CoronaryTopologyLib import evaluate, write_result
from CoronaryTopologyLib.metrics.table import METRICS
from Testing.cases import damaged, phantom


def opened(result, folder, open_page):
    write_result(result, folder)
    return open_page(folder / "report.html")


def test_a_damaged_case_leads_with_its_gap(tmp_path, open_page):
    page = opened(evaluate(damaged(), phantom().mask, myocardium=phantom().myocardium), tmp_path, open_page)
    assert page.inner_text("h1").startswith("The LAD has a gap that cuts off")
    assert page.locator("#findings tbody th").all_inner_texts() == ["Gap", "LAD", "Lesion", "RCA"]
    assert "partly unperfused" in page.inner_text("#territories")
    assert page.locator("#regions tbody tr").count() >= 3
    assert page.locator("#metrics tbody tr").count() == len(METRICS)
    assert page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth > 0)") == [True] * 3
    assert "not a medical device" in page.inner_text("header")


def test_an_intact_case_with_no_reference_prints_without_overflow(tmp_path, open_page):
    page = opened(evaluate(phantom().mask), tmp_path, open_page)
    assert page.inner_text("h1").startswith("Negative: the minimum FFR is 0.")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 900})  # A4 within its margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 680


def test_a_users_name_stays_text(tmp_path, open_page):
    name = '<b>007</b><img src="x.png"> $\\frac$ 冠状'
    page = opened(evaluate(replace(damaged(), name=name, notes=(name,))), tmp_path, open_page)
    assert page.locator("dd").first.inner_text() == page.locator(".warnings li").first.inner_text() == name
    assert page.locator("b").count() == 0

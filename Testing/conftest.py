import os
import shutil

import pytest
from hypothesis import HealthCheck, Phase, settings

from Testing.shared_data import DATA

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],  # shrinking a failed heart takes minutes
)
settings.load_profile("seeded")
os.environ["CORONARY_TOPOLOGY_MIRROR"] = "nowhere:"  # no address, so that no test can download a published model


@pytest.fixture(scope="session")
def data():
    """The folder of real test data."""
    if not DATA.is_dir():
        pytest.skip(f"no real test data at {DATA}; set CORONARY_TEST_DATA")
    return DATA


@pytest.fixture(scope="module")
def browser():
    executable = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        pytest.skip("no Chromium on PATH, so the browser tests are skipped; set CHROMIUM to one")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_page(browser):
    """Opens an HTML file. A console error, or a request for anything but the file itself, fails the test."""
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    problems, opened = [], set()
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: request.url in opened or problems.append(request.url))

    def open_file(path, beside=None):
        """Its links may lead to the pages in the folder `beside`."""
        opened.update(each.as_uri() for each in (path, *(beside.rglob("*.html") if beside else ())))
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert not [problem for problem in problems if not problem.startswith("data:")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CORONARY_FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"Skipped, although everything should be here: {report.longrepr}"
    return report

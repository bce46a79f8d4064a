"""The manual's tables of accuracy are what their benchmarks print."""

from importlib import import_module

import pytest

from Testing.shared_data import ROOT

PAGES = {
    "names": ["anatomy"],
    "cuts": ["lesions"],
    "stenoses": ["flow", "lesions"],
    "decisions": ["flow"],
    "gaps": ["ct", "repair"],
    "network_gaps": ["repair"],
}


@pytest.mark.slow
@pytest.mark.parametrize("benchmark", PAGES)
def test_the_manual_holds_the_benchmarks_tables(benchmark, data):
    manual = "".join((ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8") for page in PAGES[benchmark])
    missing = [table for table in import_module(f"Testing.benchmarks.{benchmark}").tables() if table not in manual]
    assert not missing, "\n\n".join(missing)

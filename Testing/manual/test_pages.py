import re
import subprocess
import sys

import pytest
from markdown.extensions.toc import slugify

from Testing.manual import reference
from Testing.shared_data import ROOT
from Testing.validation.page import PAGE


@pytest.mark.parametrize("page", reference.PAGES, ids=lambda page: page.name)
def test_the_reference_is_what_the_code_gives(page):
    assert page.read_text(encoding="utf-8") == reference.renewed(page), "Run `make docs`."


def test_the_site_builds_with_search_and_no_broken_link(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "ct_agreement" in (tmp_path / "search" / "search_index.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_the_pages_outside_the_site_have_no_broken_link(name):
    links = re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", (ROOT / name).read_text(encoding="utf-8"))
    assert links
    for path, anchor in links:
        assert (ROOT / path).is_file()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (ROOT / path).read_text(encoding="utf-8"))
            assert anchor in [slugify(each, "-") for each in headings], path


def test_validation_has_its_templates_words():
    """Or the next `make validate` would undo an edit."""
    page = PAGE.read_text(encoding="utf-8")
    template = (ROOT / "Testing" / "validation" / "template.md").read_text(encoding="utf-8")
    assert [each for each in re.split(r"\$\w+", template) if each not in page] == []

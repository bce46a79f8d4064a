"""Renew the parts of docs/reference that come from the code."""

from Testing.manual.reference import PAGES, renewed

for page in PAGES:
    page.write_text(renewed(page), encoding="utf-8")

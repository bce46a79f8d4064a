"""The cohort's templates, which extend the report's."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, PackageLoader

from ...report import html

LOADERS = [PackageLoader(f"CoronaryTopologyLib.{package}") for package in ("cohort.pages", "report")]
TEMPLATES = html.TEMPLATES.overlay(loader=ChoiceLoader(LOADERS))


def write_page(path: Path, template: str, script: str, context: dict[str, Any]) -> None:
    """The page's policy lets this one script run, and no other."""
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(TEMPLATES.get_template(template).generate(context | _script(script)))


@cache
def _script(template: str) -> dict[str, str]:
    script = TEMPLATES.get_template(template).render()
    return {"script": script, "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}

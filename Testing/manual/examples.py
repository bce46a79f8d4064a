"""The manual's blocks of code, and a shell that runs our own commands in this process."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass

from typer.testing import CliRunner

from CoronaryTopologyLib.cli.main import app
from Testing.shared_data import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
_BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Example:
    page: str
    mark: str
    """The comment before it, which says why `make test` does not run it."""
    language: str
    code: str

    @property
    def commands(self):
        return [shlex.split(line, comments=True) for line in self.code.replace("\\\n", " ").splitlines()]

    def run(self):
        """In the current folder, which a `cd` changes. Returns what our commands print."""
        if self.language == "python":
            return exec(self.code, {})
        return "".join(map(_run, self.commands))


EXAMPLES = [
    Example(page.relative_to(ROOT).as_posix(), *found)
    for page in PAGES
    for found in _BLOCK.findall(page.read_text(encoding="utf-8"))
]


def _run(words):
    match words:
        case ["make", "demo"]:
            return _run(["coronary-topology", "demo", "--out", "demo"])
        case ["coronary-topology", *arguments]:
            outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert outcome.exit_code == 0, outcome.output
            return outcome.output
        case ["cd", folder]:
            os.chdir(folder)
        case ["source" | "pip", *_]:
            pass  # the tests' environment has it all
        case _:
            subprocess.run(words, check=True)
    return ""

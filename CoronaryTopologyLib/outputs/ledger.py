"""The checksums of what we wrote in a folder: a ledger for each set of files, format 1."""

import json
from pathlib import Path, PureWindowsPath

from ..errors import refuse_newer_format
from .locks import OWN_FOLDER

FORMAT = 1
Ledger = dict[str, list[str]]
"""By each file's name in the folder: its checksum and, while it is being replaced, the old file's too."""


def ledger_path(main: Path) -> Path:
    return main.parent / OWN_FOLDER / f"{main.name}.ledger"


def ledger_text(ledger: Ledger) -> str:
    return json.dumps({"format": FORMAT, "sha256": ledger}, indent=1)


def read_ledger(path: Path) -> Ledger:
    """One that is absent or damaged vouches for nothing."""
    try:
        stored = json.loads(path.read_bytes())
        refuse_newer_format(path, stored["format"], FORMAT)
        return {name: list(checksums) for name, checksums in stored["sha256"].items() if stays_inside(name)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def in_any_ledger(folder: Path, name: str, checksum: str) -> bool:
    """Two sets may share a file, as lumen.stl and lumen.vtp do lumen.json."""
    return any(checksum in read_ledger(each).get(name, ()) for each in (folder / OWN_FOLDER).glob("*.ledger"))


def stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # which knows both kinds of slash
    return not path.root and not path.drive and ".." not in path.parts

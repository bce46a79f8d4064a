"""Where each result is kept, and whether it still holds."""

import glob
import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from ...outputs import staged_folder
from .pairing import Pair, Run

DETACHED_HEADERS = (".mhd", ".nhdr")

_UNSAFE = re.compile(r'[<>:"/\\|?*%\x00-\x1f]|^\.|[. ]$')


@dataclass(frozen=True)
class Kept:
    """The text of a result.json, and the pair's BCS over the sweep if that was asked for."""

    text: str
    sweep: dict[str, float | None]


def result_folder(out: Path, pair: Pair) -> Path:
    run = () if pair.run == Run() else (pair.run.backbone or "_", pair.run.loss or "_", f"seed-{pair.run.seed}")
    return out.joinpath("results", *(_UNSAFE.sub(lambda at: f"%{ord(at[0]):02X}", name) for name in (*run, pair.case)))


def content_digest(path: Path | None) -> str:
    """Of the bytes, not the date: a copied file is unchanged, and a replaced one is not."""
    if path is None:
        return ""
    detached = path.suffix.lower() in DETACHED_HEADERS
    digests = []
    for part in sorted(path.parent.glob(glob.escape(path.stem) + ".*")) if detached else [path]:
        try:
            with part.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        except OSError:
            digests.append("unreadable")  # reading it as a mask says why
    return " ".join(digests)


def keep(folder: Path, fingerprint: str, kept: Kept) -> None:
    """`fingerprint` stands for all that the result was made from."""
    with staged_folder(folder) as scratch:
        (scratch / "result.json").write_text(kept.text, encoding="utf-8")
        record = {"seal": _seal(fingerprint, kept.text), "sweep": kept.sweep}
        (scratch / "resume.json").write_text(json.dumps(record), encoding="utf-8")


def recall(folder: Path, fingerprint: str) -> Kept | None:
    """What was kept, unless it is absent, damaged or made from something else."""
    try:
        text = (folder / "result.json").read_text(encoding="utf-8")
        record = json.loads((folder / "resume.json").read_text(encoding="utf-8"))
        return Kept(text, record["sweep"]) if record["seal"] == _seal(fingerprint, text) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _seal(fingerprint: str, text: str) -> str:
    """It covers the result too, so a kill between the two files' renames cannot pair the wrong ones."""
    return hashlib.sha256((fingerprint + text).encode()).hexdigest()

"""Where each pair's work is kept, and whether it still holds."""

import glob
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from .. import __version__
from ..metrics.table import METRICS
from ..outputs import DETACHED_HEADERS, FileSet, Signature, checksum, clear_abandoned, writing
from .pairing import Pair

LIBRARY = Path(__file__).parents[1]
NO_PART_IN_SCORES = ("cli", "export", "mending", "phantom", "report", "segmentation")
PACKAGES = [each.parent.name for each in LIBRARY.glob("*/__init__.py")]
SCIENCE = ("*.py", *(f"{each}/**/*.*" for each in PACKAGES if each not in NO_PART_IN_SCORES))
RECORD, REPORT = "resume.json", "report.html"

_UNSAFE = re.compile(r'[<>:"/\\|?*%\x00-\x1f]|^\.|[. ]$')


def result_folder(out: Path, pair: Pair) -> Path:
    return out.joinpath("results", *_parts(pair), *["corrected"] * pair.is_correction)


def review_folder(out: Path, pair: Pair) -> Path:
    return out.absolute().joinpath("reviews", *_parts(pair))


def _parts(pair: Pair) -> list[str]:
    by = pair.producer
    run = (by.backbone or "_", by.loss or "_", f"seed-{by.seed}") if by.backbone or by.loss or by.seed else ()
    return [file_name(part) for part in (by.method, *run, pair.case) if part]


def result_files(out: Path, pair: Pair) -> FileSet:
    main = result_folder(out, pair) / "result.json"
    inputs = list(pair.inputs.values())
    return FileSet(main, others=["territories.nii.gz"], inputs=inputs, signature=Signature(main), is_damaged=_is_cut)


def record_files(folder: Path) -> FileSet:
    return FileSet(folder / RECORD, signature=Signature(folder / RECORD, b'"seal"'), is_damaged=lambda main: True)


def file_name(text: str) -> str:
    """A user's text as one part of a path, on any system."""
    return _UNSAFE.sub(lambda at: f"%{ord(at[0]):02X}", text)


@cache
def code_digest(folder: Path = LIBRARY, patterns: tuple[str, ...] = SCIENCE) -> str:
    """Of the source and the weights that make results, so that no change depends on someone raising a number."""
    found = (file for pattern in patterns for file in folder.glob(pattern))
    files = sorted(file for file in found if file.is_file() and file.parent.name != "__pycache__")
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def fingerprint_of(options: object, *files: Path | None) -> str:
    """Stands for all that a result is made from."""
    return repr((__version__, code_digest(), tuple(METRICS), options, [content_digest(file) for file in files]))


def content_digest(path: Path | None) -> str:
    """Of the bytes, not the date: a copied file is unchanged, and a replaced one is not."""
    if path is None:
        return ""
    if path.is_dir():
        parts = [each for each in path.rglob("[!.]*") if each.is_file()]
    elif path.suffix.lower() in DETACHED_HEADERS:
        parts = list(path.parent.glob(glob.escape(path.stem) + ".*"))
    else:
        parts = [path]
    return " ".join(checksum(part) or "unreadable" for part in sorted(parts))  # reading it as a mask says why


def short_digest(path: Path | None) -> str:
    """One SHA-256, for a file of several parts and for a DICOM folder too."""
    digest = content_digest(path)
    return hashlib.sha256(" ".join(sorted(digest.split())).encode()).hexdigest() if " " in digest else digest


def keep(folder: Path, fingerprint: str, record: Mapping[str, Any], outputs: Iterable[Path] = ()) -> None:
    """`record` is plain JSON values. It holds only while `outputs`, which are written already, stay as they are."""
    text = json.dumps({"seal": _seal(fingerprint, record, outputs), "record": record}, separators=(",", ":"))
    with writing(record_files(folder)) as (scratch,):
        (scratch / RECORD).write_text(text, encoding="utf-8")


def recall(folder: Path, fingerprint: str, outputs: Iterable[Path] = ()) -> dict[str, Any] | None:
    """What was kept, unless it is absent, damaged or made from something else."""
    clear_abandoned(folder)
    seal, record = read_record(folder)
    return record if seal == _seal(fingerprint, record, outputs) else None


def read_record(folder: Path) -> tuple[str, dict[str, Any]]:
    """The seal and the record, unchecked; both empty if there is none."""
    try:
        stored = json.loads((folder / RECORD).read_bytes())
        return stored["seal"], stored["record"]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return "", {}


def _is_cut(file: Path) -> bool:
    return not file.read_bytes().rstrip().endswith(b"}")


def _seal(fingerprint: str, record: Mapping[str, Any], outputs: Iterable[Path]) -> str:
    """It covers the outputs too, so a kill between two renames cannot pair the wrong files."""
    return hashlib.sha256(json.dumps([fingerprint, record, *map(content_digest, outputs)]).encode()).hexdigest()

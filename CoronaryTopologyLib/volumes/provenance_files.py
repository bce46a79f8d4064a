"""Finding a mask's provenance in its file, and in the records that lie beside an STL or a mask of release 0.2."""

import gzip
import json
import re
import zlib
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .formats import volume_ending
from .provenance import KEY, UNFIT_FOR_PATIENTS, Provenance

HEADER_BYTES = 1 << 20
FIELD = re.compile(rf"^{KEY}_\d+ ?:?= ?(.*)$".encode(), re.MULTILINE)


def provenance_of_file(path: Path) -> Provenance:
    """Of the whole file. A segment's own, and a DICOM SEG's, are read with the segments."""
    texts = _header_fields(path) + _in_conditions(path)
    return Provenance.from_texts(texts, str(path)) | _of_repair(path) | _of_segmenting(path)


def as_lines(provenance: Provenance) -> str:
    """The fields as NRRD has them, for the formats whose headers hold only free text."""
    return "".join(f"\n{key}:={text}" for key, text in provenance.to_fields().items()) + "\n"


def record_path(mask_path: Path) -> Path:
    stem = mask_path.name[: len(mask_path.name) - len(volume_ending(mask_path) or mask_path.suffix)]
    return mask_path.with_name(f"{stem}.repair.json")


def _header_fields(path: Path) -> list[bytes]:
    """They are lines of text in each format, so Slicer's own process finds them with nothing installed."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            return FIELD.findall(stream.read(HEADER_BYTES))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is truncated, damaged or unreadable ({error}). Copy or export it again.") from error


def _in_conditions(path: Path) -> list[bytes]:
    """The .json beside an STL may as well be another program's."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if path.suffix.lower() == ".stl":
            return [json.dumps(json.loads(path.with_suffix(".json").read_bytes())[KEY]).encode()]
    return []


def _of_repair(mask_path: Path) -> Provenance:
    path = record_path(mask_path)
    try:
        return Provenance.from_texts([path.read_bytes()] if path.is_file() else [], str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


def _of_segmenting(mask_path: Path) -> Provenance:
    """That record served only to resume, and says it in a note."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((mask_path.parent / ".segmented" / mask_path.name / "resume.json").read_bytes())["record"]
        return Provenance(by_phantom_model=any(UNFIT_FOR_PATIENTS in note for note in record["notes"]))
    return Provenance()

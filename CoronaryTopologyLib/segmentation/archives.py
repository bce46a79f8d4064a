"""A model's files, in a folder or in a zip. A zip is read in place, and nothing is unpacked."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any, cast

from ..errors import InputError

Entry = Path | zipfile.Path
MAX_WEIGHTS_BYTES = 4_000_000_000  # nnU-Net's largest preset, with its optimiser, is about 1 GB
MAX_JSON_BYTES = 20_000_000


def entry_at(path: Path) -> Entry:
    """`path` may lead into a zip, as in models.zip/Dataset001_Heart."""
    archive = next((each for each in (path, *path.parents) if each.suffix.lower() == ".zip" and each.is_file()), None)
    entry: Entry = path
    if archive:
        with _explained(archive):
            file = zipfile.ZipFile(archive)
        for name in file.namelist():
            if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                raise InputError(f"{archive} holds a path outside its own folder, {name!r}. Do not use or unpack it.")
        entry = zipfile.Path(file).joinpath(*path.relative_to(archive).parts)
        if path == archive:
            return entry
    if not entry.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    return entry


def parent(entry: Entry) -> Entry:
    return cast(Entry, entry.parent)


def children(folder: Entry) -> list[Entry]:
    with _explained(folder):
        return sorted((each for each in folder.iterdir() if not each.name.startswith((".", "__MACOSX"))), key=str)


def read_bytes(entry: Entry, limit: int = MAX_WEIGHTS_BYTES) -> bytes:
    with _explained(entry):
        if (entry.stat().st_size if isinstance(entry, Path) else entry.root.getinfo(entry.at).file_size) > limit:
            raise InputError(f"{entry} is over {limit:,} bytes, too large to be what its name says.")
        return entry.read_bytes()


def read_json(entry: Entry) -> Any:
    try:
        return json.loads(read_bytes(entry, MAX_JSON_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{entry} is not valid JSON ({error}). Copy it again from where it was made.") from error


@contextmanager
def _explained(entry: Entry) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {entry}: {cause}. Copy or download it again.") from error

"""On Windows, SimpleITK opens no path that is not ASCII. Such a file goes by way of a copy."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory, gettempdir

from ..errors import InputError

ONLY_ASCII = sys.platform == "win32"
DETACHED_HEADERS = (".mhd", ".nhdr")
DATA_FILE = re.compile(rb"^(ElementDataFile *= *|data ?file: *)(?!LOCAL)(.+?)\s*$", re.MULTILINE)


@contextmanager
def readable(path: Path) -> Iterator[Path]:
    with _stand_in(path) as stand_in:
        if stand_in != path:
            _copy_volume(path, stand_in)
        yield stand_in


@contextmanager
def writable(path: Path) -> Iterator[Path]:
    with _stand_in(path) as stand_in:
        yield stand_in
        if stand_in != path:
            _copy_volume(stand_in, path)


@contextmanager
def _stand_in(path: Path) -> Iterator[Path]:
    if not ONLY_ASCII or str(path.absolute()).isascii():
        yield path
        return
    # The user's own temporary folder has the user's name in it.
    folders = gettempdir(), str(Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "Temp"))
    try:
        scratch = TemporaryDirectory(dir=next(filter(str.isascii, folders)))
    except OSError as error:
        raise InputError(
            f"The path {path} is not ASCII, which ITK needs on Windows, and no temporary folder's is. Set TEMP to one."
        ) from error
    with scratch as folder:
        yield Path(folder, f"volume{path.suffix if path.suffix.isascii() else ''}")


def _copy_volume(source: Path, target: Path) -> None:
    """A detached header takes its data file along, and names the copy."""

    def with_data_copied(line: re.Match[bytes]) -> bytes:
        data = source.parent / os.fsdecode(line[2])
        copy = target.with_suffix(".raw.gz" if data.suffix == ".gz" else data.suffix)
        return line[1] + os.fsencode(copyfile(data, copy).name)

    if source.suffix.lower() in DETACHED_HEADERS:
        target.write_bytes(DATA_FILE.sub(with_data_copied, source.read_bytes()).rstrip() + b"\n")
    else:
        copyfile(source, target)

"""The files that a scan comes in: a folder at any depth, a zip, a disc with its DICOMDIR, or one file."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ...errors import InputError
from ..formats import is_dicom, volume_ending

LARGEST_MEMBER_BYTES = 8 << 30


@dataclass(frozen=True)
class DicomFile:
    path: Path
    """For a member of a zip, as if the zip were a folder."""
    member: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """ITK reads only real files. One member is unpacked at a time, so no patient's scan is left lying about."""
        if self.member is None:
            yield self.path
            return
        with TemporaryDirectory() as folder:
            copy = Path(folder, "member.dcm" if self.path.suffix.lower() == ".dcm" else "member")
            with _unzipping(self.path), self.member[0].open(self.member[1]) as packed, copy.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            try:
                yield copy
            except InputError as error:
                raise InputError(str(error).replace(str(copy), str(self.path))) from error


def may_hold_series(path: Path) -> bool:
    return path.is_dir() or _is_zip(path) or is_dicom(path)


def files_in(path: Path) -> list[DicomFile]:
    if _is_zip(path):
        files = _members(path)
    elif path.is_dir() or _is_index(path):
        folder = path if path.is_dir() else path.parent
        files = [DicomFile(each) for each in folder.rglob("*") if each.is_file()]
    else:
        return [DicomFile(path)]
    return sorted((each for each in files if _may_be_image(each.path)), key=lambda each: each.path)


def _members(path: Path) -> list[DicomFile]:
    with _unzipping(path):
        archive = zipfile.ZipFile(path)
    members = [each for each in archive.infolist() if not each.is_dir()]
    if any(each.flag_bits & 1 for each in members):
        raise InputError(f"{path} needs a password. Unzip it, and give the folder.")
    if any(each.file_size > LARGEST_MEMBER_BYTES for each in members):
        raise InputError(f"{path} holds a file of over {LARGEST_MEMBER_BYTES >> 30} GB. Unzip it, and give the folder.")
    return [DicomFile(path / each.filename.lstrip("/"), (archive, each)) for each in members]


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _is_index(path: Path) -> bool:
    return path.name.upper() == "DICOMDIR"  # Linux mounts a disc in lower case


def _may_be_image(path: Path) -> bool:
    return not (volume_ending(path) or path.name.startswith("._") or _is_index(path))


@contextmanager
def _unzipping(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot unzip {path} ({error}). Copy it again, or unzip it and give the folder.") from error

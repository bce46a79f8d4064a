"""Scratch folders, in which files are finished before anybody can see them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from uuid import uuid4

from .locks import explained, locked

PARTIAL = ".partial-"


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """It is locked while in use, which tells it from those that killed commands left. Those are cleared first."""
    # Not a TemporaryDirectory: on Windows its files would keep that folder's owner-only rights after they move.
    scratch = folder / f"{PARTIAL}{uuid4().hex[:8]}"
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        clear_abandoned(folder)
        try:
            with locked(_lock_of(scratch)):
                scratch.mkdir()
                yield scratch
        finally:
            _remove(scratch)


def clear_abandoned(folder: Path) -> None:
    for scratch in folder.glob(PARTIAL + "[0-9a-f]" * 8):
        with locked(_lock_of(scratch)) as is_abandoned:
            pass
        if is_abandoned:
            _remove(scratch)


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` if the block succeeds, over whatever is there."""
    with scratch_in(folder) as scratch:
        yield scratch
        for file in sorted(scratch.iterdir()):
            file.replace(folder / file.name)


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same file name, which becomes `path` if the block succeeds."""
    with staged_folder(path.parent) as scratch:
        yield scratch / path.name


def _lock_of(scratch: Path) -> Path:
    return scratch.with_name(f"{scratch.name}.lock")


def _remove(scratch: Path) -> None:
    rmtree(scratch, ignore_errors=True)
    with suppress(OSError):
        _lock_of(scratch).unlink()

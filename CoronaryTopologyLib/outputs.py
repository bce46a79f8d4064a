"""Outputs appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from uuid import uuid4

from .errors import InputError


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` if the block succeeds."""
    # Not a TemporaryDirectory: on Windows its files would keep that folder's owner-only rights after they move.
    scratch = folder / f".partial-{uuid4().hex[:8]}"
    try:
        scratch.mkdir(parents=True)
        yield scratch
        for file in sorted(scratch.iterdir()):
            file.replace(folder / file.name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}. Choose another place.") from error
    finally:
        rmtree(scratch, ignore_errors=True)


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same file name, which becomes `path` if the block succeeds."""
    with staged_folder(path.parent) as scratch:
        yield scratch / path.name

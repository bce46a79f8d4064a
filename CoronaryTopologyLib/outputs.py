"""Outputs appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .errors import InputError


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` if the block succeeds."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".partial-") as scratch:
            yield Path(scratch)
            for file in sorted(Path(scratch).iterdir()):
                file.replace(folder / file.name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}. Choose another place.") from error


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same file name, which becomes `path` if the block succeeds."""
    with staged_folder(path.parent) as scratch:
        yield scratch / path.name

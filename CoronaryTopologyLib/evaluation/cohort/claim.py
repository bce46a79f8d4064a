"""One command at a time in an output folder."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from ...errors import InputError

_held: ContextVar[frozenset[Path]] = ContextVar("held", default=frozenset())


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Holds `out` against every other caller; a block inside this one may claim it again.

    The system holds the lock, so a killed command leaves none behind.
    """
    if out.resolve() in _held.get():
        yield
        return
    try:
        out.mkdir(parents=True, exist_ok=True)
        file = (out / ".lock").open("w")
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror or error}. Choose another place.") from error
    with file:
        with suppress(OSError):  # some network file systems have no locks
            try:
                _lock(file)
            except (BlockingIOError, PermissionError):
                raise InputError(
                    f"Another command is writing to {out}. Wait for it, or choose another --out."
                ) from None
        token = _held.set(_held.get() | {out.resolve()})
        try:
            yield
        finally:
            _held.reset(token)


def _lock(file: IO[str]) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

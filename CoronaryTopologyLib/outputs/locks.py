"""One command at a time in an output folder. The system holds each lock, so a killed command leaves none behind."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from ..errors import InputError

OWN_FOLDER = ".coronary-topology"

_claims: ContextVar[frozenset[Path]] = ContextVar("claims", default=frozenset())


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Holds `out` against every other caller; a block inside this one may claim it again."""
    with ExitStack() as stack:
        if out.resolve() not in _claims.get():
            with explained(out):
                (out / OWN_FOLDER).mkdir(parents=True, exist_ok=True)
            if not stack.enter_context(locked(out / OWN_FOLDER / "command.lock")):
                raise InputError(f"Another command is writing to {out}. Wait for it, or choose another --out.")
            stack.callback(_claims.reset, _claims.set(_claims.get() | {out.resolve()}))
        yield


@contextmanager
def locked(file: Path, *, wait: bool = False) -> Iterator[bool]:
    """Yields False if somebody else holds it."""
    from filelock import FileLock, Timeout  # Slicer starts the module before this is installed

    with ExitStack() as stack:
        is_free = True
        with suppress(OSError, NotImplementedError):  # some network file systems have no locks
            try:
                stack.enter_context(FileLock(file).acquire(blocking=wait))
            except Timeout:
                is_free = False
        yield is_free


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}. Choose another place.") from error

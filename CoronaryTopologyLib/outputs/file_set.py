"""Files that belong together, and which of those in their place may be replaced."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .ledger import Ledger, in_any_ledger, ledger_path, read_ledger, stays_inside

DETACHED_HEADERS = (".mhd", ".nhdr")
DETACHED_DATA = (".raw", ".zraw", ".raw.gz")


class Signature(NamedTuple):
    """A file that holds this text shows a set with no ledger to be ours: an earlier release's, or a copy."""

    file: Path
    text: bytes = b'"coronary-topology":'

    def is_there(self) -> bool:
        try:
            return self.file.is_file() and self.text in self.file.read_bytes()
        except OSError:
            return False


@dataclass
class Occupants:
    """The files that are in a set's place, by name."""

    ours: dict[str, str] = field(default_factory=dict)
    """Those that may be replaced or removed, with their checksums."""
    to_set_aside: list[str] = field(default_factory=list)
    """Those of `ours` that no ledger vouches for."""
    refusals: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class FileSet:
    """The set is `main` and whatever is written with it. `main` is there only while the set is whole."""

    main: Path
    _: KW_ONLY
    others: Collection[str] = ()
    """The names that a set with no ledger may hold besides."""
    inputs: Sequence[Path | None] = ()
    signature: Signature | None = None
    named_by_user: bool = False
    """The user asked for `main` by its name, so a file that has that name is set aside, whoever made it."""
    is_damaged: Callable[[Path], bool] = lambda main: False
    """If `main` has changed since we wrote it, and is of no use any more, it is set aside."""

    @property
    def folder(self) -> Path:
        return self.main.parent

    def check(self, *others: str) -> None:
        """Refuse before the long work what `writing` would refuse after it, for `main` and these `others`."""
        self.cleared([self.main.name, *others])

    def cleared(self, new: Collection[str]) -> Occupants:
        """Raises `InputError` unless the `new` files may take the set's place."""
        found = self.occupants(new)
        if found.refusals:
            first, *more = found.refusals
            raise InputError(found.refusals[first] + (f" So too for {', '.join(more)}." if more else ""))
        return found

    def occupants(self, new: Collection[str]) -> Occupants:
        """A file that is not ours and is not in the way of the `new` ones is left out."""
        ledger, found = read_ledger(ledger_path(self.main)), Occupants()
        is_earlier = not ledger and self.signature is not None and self.signature.is_there()
        names = {*new, *ledger, *(filter(stays_inside, self.others) if is_earlier else ())}
        there = sorted(name for name in names if (self.folder / name).exists())
        inputs = {_identity(each) for each in _with_data(self.inputs) if each.exists()} if there else set()
        for name in there:
            path = self.folder / name
            found_sum = checksum(path)
            is_vouched = self._is_vouched(name, found_sum, ledger, name in new)
            may_go = found_sum and (is_vouched or is_earlier or self._is_expendable(path, ledger))
            if _identity(path) in inputs and (may_go or name in new):
                found.refusals[name] = f"The output would overwrite the input {path}. Choose another place for it."
            elif may_go:
                found.ours[name] = found_sum
                if not is_vouched and not (is_earlier and self._is_own_record(path)):
                    found.to_set_aside.append(name)
            elif name in new:
                found.refusals[name] = (
                    f"{path} was edited or made by something else, so it is not replaced. "
                    "Move it, or choose another place."
                )
        return found

    def _is_vouched(self, name: str, found_sum: str, ledger: Ledger, is_in_the_way: bool) -> bool:
        return found_sum in ledger.get(name, ()) or (is_in_the_way and in_any_ledger(self.folder, name, found_sum))

    def _is_expendable(self, path: Path, ledger: Ledger) -> bool:
        if self.named_by_user:
            return path in _with_data([self.main])
        return path == self.main and path.name in ledger and self.is_damaged(path)

    def _is_own_record(self, path: Path) -> bool:
        """Nobody works in these, and a cohort has thousands."""
        return self.signature is not None and path == self.signature.file and path.suffix == ".json"


def checksum(path: Path) -> str:
    """Empty for a folder, and for a file that cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _with_data(paths: Iterable[Path | None]) -> Iterator[Path]:
    for path in filter(None, paths):
        yield path
        if path.suffix.lower() in DETACHED_HEADERS:
            yield from map(path.with_suffix, DETACHED_DATA)


def _identity(path: Path) -> object:
    """The same through a link, and in another letter case. Some network drives number no files."""
    stat = path.stat()
    return (stat.st_dev, stat.st_ino) if stat.st_ino else path.resolve()

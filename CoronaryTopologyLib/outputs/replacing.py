"""Putting new sets of files in the place of old ones.

Wherever it is killed, the files that are there are all old or all new, the ledger vouches for each of them, and a set
that lacks any of its files lacks its main one.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from shutil import copy2

from .file_set import FileSet, Occupants, checksum
from .ledger import Ledger, ledger_path, ledger_text
from .locks import OWN_FOLDER, explained, locked
from .staging import clear_abandoned, scratch_in

SET_ASIDE = "set-aside"


@contextmanager
def writing(*sets: FileSet) -> Iterator[list[Path]]:
    """Yield a scratch folder for each set. If the block succeeds, their files take the sets' places, together.

    Raises `InputError`, with nothing changed, if that would cost an input or a file that is not as we wrote it.
    """
    with ExitStack() as stack:
        scratches = [stack.enter_context(scratch_in(each.folder)) for each in sets]
        yield scratches
        names = [_files_in(scratch, each.main.name) for each, scratch in zip(sets, scratches, strict=True)]
        for each, new in zip(sets, names, strict=True):
            each.cleared(new)  # before a lock's file is left in the user's folder
        for folder in sorted({each.folder.resolve() for each in sets}):
            stack.enter_context(_turn_in(folder))
        old = [each.cleared(new) for each, new in zip(sets, names, strict=True)]
        steps = list(zip(sets, scratches, names, old, strict=True))
        ledgers = [{name: [checksum(scratch / name)] for name in new} for _, scratch, new, _ in steps]
        for (each, scratch, _, occupants), ledger in zip(steps, ledgers, strict=True):
            _take_over(each, occupants, scratch, ledger)
        if len(sets) > 1 or len({*names[0], *old[0].ours}) > 1:  # a lone file is replaced with no moment between
            for each, _, _, occupants in steps:
                _remove(each, occupants)
        for (each, scratch, new, occupants), ledger in zip(steps[::-1], ledgers[::-1], strict=True):
            for name in new:
                (each.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).replace(each.folder / name)
            if occupants.ours:  # an old file that the user puts back is theirs
                _record(each, ledger, scratch)


def withdraw(files: FileSet, *, keep_copy: bool = False) -> None:
    """Take away a set that is out of date. One whose main file is the user's by now stays as it is."""
    with explained(files.folder):
        clear_abandoned(files.folder)
    found = files.occupants([files.main.name])
    if found.ours and not found.refusals:
        if keep_copy:
            found.to_set_aside = list(found.ours)
        with scratch_in(files.folder) as scratch, _turn_in(files.folder):
            _take_over(files, found, scratch, {})
            _remove(files, found)
            ledger_path(files.main).unlink()


def _files_in(scratch: Path, main: str) -> list[str]:
    """`main` comes last."""
    names = sorted(each.relative_to(scratch).as_posix() for each in scratch.rglob("*") if each.is_file())
    if not (scratch / main).is_file():
        raise OSError(f"{main} could not be saved")
    return [*(name for name in names if name != main), main]


@contextmanager
def _turn_in(folder: Path) -> Iterator[None]:
    (folder / OWN_FOLDER).mkdir(exist_ok=True)
    with locked(folder / OWN_FOLDER / "writing.lock", wait=True):
        yield


def _take_over(files: FileSet, old: Occupants, scratch: Path, new: Ledger) -> None:
    """After this the ledger vouches for the old files and the new ones alike."""
    if old.to_set_aside:
        _set_aside(files.folder, old.to_set_aside, scratch / OWN_FOLDER)
    _record(files, new | {name: [*new.get(name, ()), old_sum] for name, old_sum in old.ours.items()}, scratch)


def _record(files: FileSet, ledger: Ledger, scratch: Path) -> None:
    (scratch / OWN_FOLDER).write_text(ledger_text(ledger), encoding="utf-8")
    (scratch / OWN_FOLDER).replace(ledger_path(files.main))


def _set_aside(folder: Path, names: Sequence[str], scratch_file: Path) -> None:
    """Copied, so that the old set is whole until it goes. Two folders deep, they are not taken for a folder's cases."""
    places = (folder / SET_ASIDE / str(number) for number in count(1))
    place = next(each for each in places if not any((each / name).exists() for name in names))
    for name in names:
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        Path(copy2(folder / name, scratch_file)).replace(place / name)
    which = names[0] + (f" and {len(names) - 1:,} more are" if names[1:] else " is")
    logging.getLogger(__name__).warning("The earlier %s set aside in %s.", which, place)


def _remove(files: FileSet, old: Occupants) -> None:
    for name in sorted(old.ours, key=lambda name: name != files.main.name):
        (files.folder / name).unlink(missing_ok=True)

"""ImageCAS-X (Bransby et al. 2026): new labels for 800 of ImageCAS's scans, and their split."""

from dataclasses import replace
from pathlib import Path

from CoronaryTopologyLib.errors import InputError

from .cases import ROLES, Role, ScanListing

FILE_LISTS = "filelist"


def read_file_lists(folder: Path) -> dict[str, Role]:
    """train.txt, val.txt and test.txt have an ID a line. Those in exclude.txt are dropped from all three."""
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder. ImageCAS-X's split is its {FILE_LISTS} folder, with train.txt, val.txt and "
            "test.txt. Put that beside the labels' folder, or give it with --split."
        )
    excluded = _read_ids(folder / "exclude.txt") if (folder / "exclude.txt").exists() else []
    roles: dict[str, Role] = {}
    for role in ROLES:
        for case in _read_ids(folder / f"{role}.txt"):
            if case not in excluded and roles.setdefault(case, role) != role:
                raise InputError(f"{folder} lists {case} in both {roles[case]}.txt and {role}.txt. Remove one.")
    return roles


def with_file_lists(listing: ScanListing, folder: Path) -> ScanListing:
    roles = read_file_lists(folder)
    cases = tuple(replace(case, role=roles[case.name]) for case in listing.cases if case.name in roles)
    notes = list(listing.notes)
    if unlisted := len(listing.cases) - len(cases):
        notes.append(f"{unlisted} labelled scans are excluded or not listed in {folder.name}, and are left out.")
    if absent := len(roles) - len(cases):
        notes.append(f"{absent} cases of the split are not in the folder, so this is not the published split.")
    return replace(listing, cases=cases, notes=tuple(notes))


def _read_ids(path: Path) -> list[str]:
    try:
        ids = path.read_text(encoding="utf-8-sig").split()
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path} as UTF-8 text: {getattr(error, 'strerror', error)}.") from error
    if odd := [each for each in ids if not each.isdecimal()]:
        raise InputError(f"{path} holds {odd[0]!r}, which is not a scan's number. Write one number a line.")
    return ids

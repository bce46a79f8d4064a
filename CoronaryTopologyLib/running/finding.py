"""Whether a folder is one study, or holds many."""

from pathlib import Path

from ..cohort.files import find_ctas, listing, natural_order
from ..errors import InputError
from ..volumes.dicom.containers import files_in
from ..volumes.dicom.files import slices_in
from ..volumes.formats import is_dicom


def find_studies(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Each case's zip, DICOM folder or volume, and notes. There are no cases if the folder is itself one study."""
    if not folder.is_dir():
        return {}, []
    entries = sorted(folder.glob("[!.]*"))
    has_slices = any(map(is_dicom, entries))
    dicom = {each: study for each in entries if each.is_dir() and (study := _study_in(each))}
    different = len(set(dicom.values()))
    if different <= 1 and (has_slices or len(dicom) > 1):
        return {}, []  # a series, a disc, or a folder for each series
    studies = {case: path for case, path in find_ctas(folder).items() if path in dicom or not path.is_dir()}
    if different == 1 and all(path in dicom for path in studies.values()):
        return {}, []
    if not studies:
        raise InputError(f"{folder} holds no study. Give a zip, a DICOM folder or a volume, or a folder of those.")
    used = {part for path in studies.values() for part in (path, path.parent)}
    others = [each.name for each in entries if each not in used]
    notes = [f"These are left out, as no study or as a second of one case: {listing(others)}."] * bool(others)
    return {case: studies[case] for case in sorted(studies, key=natural_order)}, notes


def _study_in(folder: Path) -> tuple[str, str] | None:
    """Going by its first image."""
    return next((one.study for file in files_in(folder) for one in slices_in([file])[0]), None)

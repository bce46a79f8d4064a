"""Whether a folder is one study, or holds many."""

from pathlib import Path

from ..cohort.files import composed, find_images, listing, natural_order
from ..errors import InputError
from ..outputs import SET_ASIDE
from ..volumes.dicom.containers import files_in
from ..volumes.dicom.files import slices_in
from ..volumes.formats import is_dicom


def find_studies(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Each case's zip, DICOM folder or volume, and notes. There are no cases if the folder is itself one study."""
    if not folder.is_dir():
        return {}, []
    entries = [each for each in sorted(folder.glob("[!.]*")) if each.name not in (SET_ASIDE, "__MACOSX")]
    loose = [each for each in entries if is_dicom(each)]
    folders = {each: _study_in(each) for each in entries if each.is_dir()}
    dicom = {path: study for path, study in folders.items() if study}
    if loose and not dicom:
        return {}, []
    volumes = find_images(folder)
    zips = [each for each in entries if each.suffix.lower() == ".zip" and each.is_file()]
    if len(set(dicom.values())) == 1 and (len(dicom) > 1 or loose or not (volumes or zips)):
        return {}, []  # a folder for each series, or a disc

    studies: dict[str, Path] = {}
    in_dicom = {path for path in volumes.values() if path.parent in dicom}  # a conversion or a mask beside its series
    named = [(case, path) for case, path in volumes.items() if path not in in_dicom]
    for case, path in [*named, *((each.stem, each) for each in zips), *((each.name, each) for each in dicom)]:
        if studies.setdefault(composed(case), path) != path:
            raise InputError(f"{path} and {studies[composed(case)]} are both one case. Keep one of them there.")
    if not studies:
        raise InputError(f"{folder} holds no study. Give a zip, a DICOM folder or a volume, or a folder of those.")
    used = {part for path in studies.values() for part in (path, path.parent)}
    others = [each.name for each in entries if each not in used]
    notes = [f"These are not studies, and are left out: {listing(others)}."] * bool(others)
    return {case: studies[case] for case in sorted(studies, key=natural_order)}, notes


def _study_in(folder: Path) -> tuple[str, str] | None:
    """Going by its first image."""
    return next((one.study for file in files_in(folder) for one in slices_in([file])[0]), None)

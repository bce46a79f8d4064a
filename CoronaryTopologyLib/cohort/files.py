"""Which case a file belongs to, and what it holds, going by its name."""

import re
from collections import defaultdict
from itertools import chain
from pathlib import Path
from unicodedata import normalize

from ..errors import InputError
from ..volumes.formats import FORMATS, MASKS_ONLY, volume_ending

KIND_OF_WORD = {
    **dict.fromkeys(("label", "labels", "mask", "seg", "segmentation"), "mask"),
    **dict.fromkeys(("gt", "ref", "reference", "pred", "prediction"), "mask"),
    **dict.fromkeys(("img", "image", "ct", "cta", "ctca"), "image"),
    **dict.fromkeys(("myo", "myocardium"), "myocardium"),
}
NNUNET_CHANNEL = "_0000"
IMAGECAS_X_LABEL = ".coronary"
STRUCTURES = {"coronary_arteries": "mask", "heart_myocardium": "myocardium"}
"""TotalSegmentator writes a file for each structure into the case's folder, or into its subfolder segmentations."""
LISTED = 5

_LAST_WORD = re.compile(rf"(?:^|[._ -])({'|'.join(KIND_OF_WORD)})$", re.IGNORECASE)


def find_masks(folder: Path, *, subfolders: bool = True) -> dict[str, Path]:
    """Each case's mask. Images beside the masks are skipped; alone, they are masks that kept their CTA's name."""
    return _find(folder, ("mask", "unnamed"), ("image",), subfolders=subfolders)


def find_images(folder: Path) -> dict[str, Path]:
    return _find(folder, ("image",), ("unnamed",))


def find_ctas(folder: Path) -> dict[str, Path]:
    """As `find_images`, and for any other case its DICOM: a zip, or a subfolder with no volume, that has its name."""
    images = find_images(folder)
    for entry in sorted(folder.glob("[!.]*")):
        if entry.suffix.lower() == ".zip" or (entry.is_dir() and not any(map(volume_ending, entry.iterdir()))):
            images.setdefault(composed(entry.name) if entry.is_dir() else case_name(entry), entry)
    return images


def find_myocardia(folder: Path) -> dict[str, Path]:
    return _find(folder, ("myocardium",), ("mask", "unnamed"))


def case_name(path: Path) -> str:
    """The case of a file that is given on its own."""
    if _stem(path) in STRUCTURES:
        return _case_of_structure(path)
    return composed(_split_name(path)[0].removesuffix(NNUNET_CHANNEL) or path.absolute().parent.name)


def composed(case: str) -> str:
    """macOS may store é as two characters, where other systems store one."""
    return normalize("NFC", case)


def natural_order(name: str) -> tuple[list[str], str]:
    """A sort key that puts 2 before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())], name


def listing(names: list[str], separator: str = ", ") -> str:
    more = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return separator.join(names[:LISTED]) + more


def _find(folder: Path, *preferred_kinds: tuple[str, ...], subfolders: bool = True) -> dict[str, Path]:
    named = _name_volumes(folder, MASKS_ONLY if "mask" in chain(*preferred_kinds) else ())
    named = {path: name for path, name in named.items() if subfolders or path.parent == folder}
    kinds = next((kinds for kinds in preferred_kinds if any(kind in kinds for _, kind in named.values())), ())
    by_case = defaultdict(list)
    for path, (case, kind) in named.items():
        if kind in kinds:
            by_case[case].append(path)
    if clashes := [
        f"case {case} is {' and '.join(str(path.relative_to(folder)) for path in paths)}"
        for case, paths in by_case.items()
        if len(paths) > 1
    ]:
        raise InputError(
            f"The pairing is ambiguous in {folder}: {listing(clashes, '; ')}. "
            "Keep one file for each case there, or list the files in a CSV. "
            "If each subfolder holds a method, use coronary-topology compare."
        )
    return {case: by_case[case][0] for case in sorted(by_case, key=natural_order)}


def _name_volumes(folder: Path, others: tuple[str, ...]) -> dict[Path, tuple[str, str]]:
    """The case and kind of each volume in the folder and in its subfolders."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Check the path.")
    named = {}
    files = [path for path in sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]) if not path.is_dir()]
    files += [path for path in sorted(folder.glob("[!.]*/segmentations/*")) if _stem(path) in STRUCTURES]
    # Beside volumes, surfaces and DICOM files are their exports or their scans.
    for path in list(filter(volume_ending, files)) or [path for path in files if path.suffix.lower() in others]:
        case, kind = _split_name(path)
        in_case_folder = not case or (path.parent != folder and not re.search(r"\d", case))
        named[path] = composed(path.absolute().parent.name if in_case_folder else case), kind
    if by_structure := {path.parent for path in named if STRUCTURES.get(_stem(path)) == "mask"}:
        for path, (_, kind) in list(named.items()):
            if _stem(path) in STRUCTURES:
                named[path] = _case_of_structure(path), STRUCTURES[_stem(path)]
            elif kind == "unnamed" and (path.parent in by_structure or folder != path.parent):
                del named[path]  # a chamber is no case's arteries, even where those are missing
    # _0000 marks an image for nnU-Net, but is also how a first case is numbered.
    cases = {case for case, _ in named.values()}
    all_images = all(case.endswith(NNUNET_CHANNEL) for case in cases)
    for path, (case, kind) in named.items():
        if case.endswith(NNUNET_CHANNEL) and (all_images or case.removesuffix(NNUNET_CHANNEL) in cases):
            named[path] = case.removesuffix(NNUNET_CHANNEL), "image" if kind == "unnamed" else kind
    return named


def _split_name(path: Path) -> tuple[str, str]:
    """`12.img_seg.nii.gz` is case 12, and a mask."""
    stem = _stem(path)
    kinds = ["mask"] if stem.endswith(IMAGECAS_X_LABEL) else []
    stem = stem.removesuffix(IMAGECAS_X_LABEL)
    while word := _LAST_WORD.search(stem):
        stem = stem[: word.start()]
        kinds.append(KIND_OF_WORD[word[1].lower()])
    if volume_ending(path) == ".seg.nrrd":
        kinds.append("mask")
    return stem, next((kind for kind in ("myocardium", "mask", "image") if kind in kinds), "unnamed")


def _stem(path: Path) -> str:
    return path.name[: len(path.name) - len(volume_ending(path) or path.suffix)]


def _case_of_structure(path: Path) -> str:
    folder = path.absolute().parent
    return composed((folder.parent if folder.name == "segmentations" else folder).name)


def no_masks(folder: Path) -> InputError:
    return InputError(f"{folder} holds no masks. Their names must end in one of: {', '.join((*FORMATS, *MASKS_ONLY))}.")

"""Finding the cases of a data set, as its publisher lays it out or as a CSV lists it."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from CoronaryTopologyLib.cohort.files import case_name, natural_order
from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.tables import read_table
from CoronaryTopologyLib.volumes.formats import volume_ending

from .cases import ROLE_OF_WORD, LabelledScan, ScanListing

IMAGECAS, IMAGECAS_X = "ImageCAS", "ImageCAS-X"
# Each pattern matches the end of a file's path, less its ending. `test` is there if the layout marks test cases.
LAYOUTS = {
    IMAGECAS: (r"/(?P<case>\d+)[./]img", r"/(?P<case>\d+)[./]label"),
    IMAGECAS_X: (r"/(?P<case>\d+)[./]img", r"/(?P<case>\d+)[./]coronary"),
    "ASOCA": (r"/CTCA/(?P<case>[^/]+)", r"/Annotations/(?P<case>[^/]+)"),
    "nnU-Net": (r"/images(Tr|(?P<test>Ts))/(?P<case>[^/]+)_0000", r"/labels(Tr|(?P<test>Ts))/(?P<case>[^/]+)"),
}
_NOT_A_FILE_NAME = r"^\.|[\\/\x00-\x1f" + (':*?"<>|]' if os.name == "nt" else "]")
_BOTH_LABELS = (
    "The folder has ImageCAS-X's labels too, and they are not used. To train on those alone, give their filelist "
    "folder with --split."
)
_COLUMN_ALIASES = {
    **dict.fromkeys(("case_id", "id", "name"), "case"),
    **dict.fromkeys(("cta", "img", "image_path"), "image"),
    **dict.fromkeys(("mask", "reference", "label_path"), "label"),
}


def list_cases(data: Path, file_lists: bool = False) -> ScanListing:
    """`file_lists` says that the split is ImageCAS-X's, and so are the labels."""
    if not data.exists():
        raise InputError(f"{data} does not exist. --data takes a data set's folder, a CSV of paths, or `phantom`.")
    return _list_folder(data, file_lists) if data.is_dir() else _list_table(data)


def _list_folder(folder: Path, file_lists: bool) -> ScanListing:
    files = [
        path for depth in (1, 2, 3) for path in sorted(folder.glob("/".join(["[!.]*"] * depth))) if volume_ending(path)
    ]
    found = {name: [list(_matching(files, folder, each)) for each in patterns] for name, patterns in LAYOUTS.items()}
    (images, original), relabelled = found[IMAGECAS], found[IMAGECAS_X][1]
    if relabelled and (file_lists or not original):
        labelled = {case for case, _, _ in relabelled}  # 200 of ImageCAS's scans have no new label
        return _paired(IMAGECAS_X, folder, [each for each in images if each[0] in labelled], relabelled)
    for layout, (images, labels) in found.items():
        if images or labels:
            name = f"nnU-Net's {folder.resolve().name}" if layout == "nnU-Net" else layout
            listing = _paired(name, folder, images, labels)
            return replace(listing, notes=(*listing.notes, _BOTH_LABELS)) if relabelled else listing
    raise InputError(
        f"{folder} is not laid out as ImageCAS (1.img.nii.gz or 1/img.nii.gz, with its label), ASOCA (CTCA/ and "
        "Annotations/) or nnU-Net (imagesTr/NAME_0000.nii.gz and labelsTr/). Unpack it, or list its files in a CSV "
        "with the columns image and label."
    )


Found = tuple[str, Path, bool]  # the case, the file, and whether the layout holds it out for testing


def _matching(files: list[Path], folder: Path, pattern: str) -> Iterable[Found]:
    for path in files:
        stem = f"/{path.relative_to(folder).as_posix()}"[: -len(volume_ending(path) or "")]
        if match := re.search(pattern + "$", stem, re.IGNORECASE):
            yield match["case"], path, bool(match.groupdict().get("test"))


def _paired(name: str, folder: Path, images: list[Found], labels: list[Found]) -> ScanListing:
    problems = [
        f"{case} has more than one {kind}: {', '.join(str(path) for each, path, _ in found if each == case)}."
        for kind, found in (("image", images), ("label", labels))
        for case in _repeated(case for case, _, _ in found)
    ]
    label_of = {case: path for case, path, _ in labels}
    image_of = {case: (path, test) for case, path, test in images}
    cases, unlabelled_tests = [], 0
    for case in sorted(image_of.keys() | label_of.keys(), key=natural_order):
        if case not in image_of:
            problems.append(f"{case} has a label, {label_of[case]}, but no image.")
            continue
        image, test = image_of[case]
        if case in label_of:
            cases.append(LabelledScan(case, image, label_of[case], "test" if test else None))
        elif test:
            unlabelled_tests += 1
        else:
            problems.append(f"{case} has an image, {image}, but no label.")
    notes = [f"{unlabelled_tests} images in {folder / 'imagesTs'} have no label in labelsTs, and are left out."]
    return ScanListing(name, tuple(cases), tuple(problems), tuple(notes if unlabelled_tests else ()))


def _list_table(path: Path) -> ScanListing:
    cases, problems = [], []
    for row in read_table(path, ("image", "label"), ("case", "split"), _COLUMN_ALIASES).rows:
        image, label = row.path("image"), row.path("label")
        if image is None or label is None:
            problems.append(f"{path}, line {row.line} needs both an image and a label.")
        elif row["split"] and row["split"].lower() not in ROLE_OF_WORD:
            problems.append(str(row.error("split", "is not train, val or test")))
        elif re.search(_NOT_A_FILE_NAME, row["case"]):
            problems.append(str(row.error("case", "cannot be the name of its prediction's file")))
        else:
            cases.append(
                LabelledScan(row["case"] or case_name(image), image, label, ROLE_OF_WORD.get(row["split"].lower()))
            )
    problems += [
        f"{path} has more than one case called {name}. Give each its own name, in a column called case."
        for name in _repeated(case.name for case in cases)
    ]
    kinds = {kind for case in cases for kind in re.findall(r"^\d+\.(label|coronary)\.", case.label.name.lower())}
    if len(kinds) > 1:
        problems.append(f"{path} mixes ImageCAS's labels with ImageCAS-X's, which are much thinner. Keep one kind.")
    return ScanListing(path.name, tuple(sorted(cases, key=lambda case: natural_order(case.name))), tuple(problems))


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]

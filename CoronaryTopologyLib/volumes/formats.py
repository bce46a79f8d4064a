"""Which file endings we read and write."""

from pathlib import Path

from ..errors import InputError

NIFTI = "NIfTI"
# The value is NIFTI or the name of ITK's reader. Longer endings come first.
FORMATS = {
    ".nii.gz": NIFTI,
    ".nii": NIFTI,
    ".seg.nrrd": "NrrdImageIO",
    ".nrrd": "NrrdImageIO",
    ".nhdr": "NrrdImageIO",
    ".mha": "MetaImageIO",
    ".mhd": "MetaImageIO",
}
SURFACES = (".stl", ".vtp")
MASKS_ONLY = (".dcm", *SURFACES)
"""Masks are read from these too. So they are from nnU-Net's .npz, which is no case of its own in a folder."""


def is_dicom(path: Path) -> bool:
    """Scanners give their files any name, and so go by content."""
    if volume_ending(path) or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return path.suffix.lower() == ".dcm" or file.read(132)[128:] == b"DICM"
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


def is_unreadable_mask(file: Path) -> bool:
    from .reading import read_mask

    try:
        read_mask(file)
    except InputError:
        return True
    return False


def volume_ending(path: Path) -> str | None:
    """The ending in lower case, or None if the name is not a volume's."""
    return next((ending for ending in FORMATS if path.name.lower().endswith(ending)), None)


def format_of(path: Path) -> str:
    ending = volume_ending(path)
    if ending is None:
        raise InputError(f"{path} is not an image format that we know. Use one of: {', '.join(FORMATS)}.")
    return FORMATS[ending]

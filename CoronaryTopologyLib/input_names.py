"""What an input is called. Folders are often named after patients, so only error messages give its path."""

import re
from collections.abc import Iterable
from pathlib import Path


class InputName(str):
    """The text is fit for a report: a file's name alone, or a DICOM series' number."""

    path: Path

    @classmethod
    def of(cls, path: Path, text: str | None = None) -> "InputName":
        name = cls(text or path.name)
        name.path = path.absolute()
        return name


def path_of(name: str | None) -> Path | None:
    """None for an input that came from no file."""
    return name.path if isinstance(name, InputName) else None


def located(name: str) -> str:
    """For an error message."""
    return str(path_of(name) or name)


def in_role(name: str, role: str) -> str:
    """A cohort's prediction, reference and myocardium mostly share one name."""
    text, path = f"{name} (the {role})", path_of(name)
    return InputName.of(path, text) if path else text


def without_folders(text: str, paths: Iterable[Path | None]) -> str:
    """Each of `paths`, and each file beside or above one, keeps its name alone."""
    folders = {str(folder) for path in paths if path for folder in (*path.parents, *path.absolute().parents)}
    spellings = {each for folder in folders if Path(folder).name for each in (folder, repr(folder)[1:-1])}
    for folder in sorted(spellings, key=len, reverse=True):
        text = re.sub(rf"(?<![\w/\\]){re.escape(folder)}[/\\]+", "", text)
    return text

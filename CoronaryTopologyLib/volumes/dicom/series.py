"""Choosing one 3D scan from a DICOM folder."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...input_names import InputName, located
from ..grid import Grid
from ..stored import StoredVolume
from .containers import DicomFile, files_in
from .files import slices_in
from .geometry import grid_of
from .phases import phases_of
from .slices import Slice
from .stacks import grouped, without_pictures

FEWEST_SLICES = 2
PICTURE = "localiser or other picture"


@dataclass(frozen=True, eq=False)
class Series:
    """One phase of one series. Slice k is plane k of `grid`."""

    name: str
    slices: list[Slice]
    notes: tuple[str, ...]
    phase: str = ""

    @property
    def key(self) -> str:
        """What picks it in `find_series`."""
        return ":".join(filter(None, [self.slices[0].tags["SeriesInstanceUID"], self.phase]))

    @cached_property
    def grid(self) -> Grid:
        return grid_of(self.slices, located(self.name))

    def volume(self) -> StoredVolume:
        return StoredVolume(self.name, self.grid, lambda: map(_flat_pixels, self.slices), notes=self.notes)


def find_series(path: Path, choice: str | None = None) -> Series:
    """`choice` is a series' number, description or UID, or a phase, or both as SERIES:PHASE."""
    scans, left_out = _scans_in(path, files_in(path))
    named = [group for group in scans if choice and _is_named(group[0], choice)]
    picked = named or [group for group in scans if group[0].path.parent == path] or scans
    if len(picked) > 1:
        raise _choose(path, scans)
    phases = _phases(path, picked[0], left_out)
    return phases[_chosen_phase(path, phases, choice, scans)]


def every_series(paths: Sequence[Path]) -> list[Series]:
    """Each whole phase of each series in these files or folders."""
    return series_and_refusals(paths)[0]


def series_and_refusals(paths: Sequence[Path]) -> tuple[list[Series], list[InputError]]:
    name = paths[0] if len(paths) == 1 else paths[0].parent
    scans, left_out = _scans_in(name, [file for path in paths for file in files_in(path)])
    found: list[Series] = []
    refusals = []
    for scan in scans:
        try:
            found += [each for each in _phases(name, scan, left_out).values() if each.grid]
        except InputError as error:  # such as a bolus tracking, beside the scan that is wanted
            refusals.append(error)
    if not found:
        raise refusals[0]
    return found, refusals


def _scans_in(path: Path, files: list[DicomFile]) -> tuple[list[list[Slice]], Counter[str]]:
    """Each 3D series' slices, and a count of what else there is."""
    found, unread = slices_in(files)
    if not found:
        raise InputError(f"{path} holds no DICOM images of a scan that can be read. Give a CT series, or its folder.")
    scans = [group for group in grouped(found, lambda each: each.tags["SeriesInstanceUID"]) if _is_scan(group)]
    if not scans:
        raise InputError(f"{path} holds only 2D images. Give the folder with all the slices of the series.")
    left_out = Counter({PICTURE: len(found) - sum(map(len, scans))})
    if unread:
        left_out[f"file with no readable image, such as {unread[0].name}"] = len(unread)
    return scans, left_out


def _phases(path: Path, scan: list[Slice], others: Counter[str]) -> dict[str, Series]:
    kept = without_pictures(scan)
    stacks = phases_of(kept)
    copies = len(kept) - sum(len(each.slices) + each.overlapping for each in stacks.values())
    phases = {}
    for phase, stack in stacks.items():
        own = {
            PICTURE: len(scan) - len(kept),
            "duplicate slice": copies,
            "slice where slabs overlap": stack.overlapping,
        }
        listed = "; ".join(f"{count} × {what}" for what, count in (others + Counter(own)).items())
        number = stack.slices[0].tags["SeriesNumber"]
        name = InputName.of(path, (f"series {number}" if number else "the series") + (f" ({phase})" if phase else ""))
        phases[phase] = Series(name, stack.slices, (f"Left out of {name}: {listed}.",) if listed else (), phase)
    return phases


def _is_scan(slices: list[Slice]) -> bool:
    """Captures, such as a dose report or an ECG, have no position."""
    placed = [each for each in slices if "LOCALIZER" not in each.tags["ImageType"].upper()]
    is_ct = any(each.tags["ImageOrientationPatient"] or "AXIAL" in each.tags["ImageType"] for each in placed)
    return len(placed) >= FEWEST_SLICES and is_ct


def _titles(one: Slice) -> list[str]:
    return [one.tags[keyword] for keyword in ("SeriesNumber", "SeriesDescription", "SeriesInstanceUID")]


def _is_named(one: Slice, choice: str) -> bool:
    return any(title and (choice == title or choice.startswith(f"{title}:")) for title in _titles(one))


def _chosen_phase(path: Path, phases: dict[str, Series], choice: str | None, scans: list[list[Slice]]) -> str:
    first = next(iter(phases.values())).slices[0]
    number, description, uid = titles = _titles(first)
    if len(phases) == 1 and choice in (None, *titles):
        return next(iter(phases))
    if len(phases) == 1:
        raise _choose(path, scans)
    for phase in phases:
        spellings = {
            f"{prefix}{each}"
            for prefix in ("", *(f"{title}:" for title in titles))
            for each in (phase, phase.removesuffix("%"))
        }
        if choice in spellings - {*titles}:
            return phase
    listing = "".join(f"\n  {number or uid}:{phase} ({len(each.slices)} slices)" for phase, each in phases.items())
    raise InputError(f"Series {number} {description} of {path} has several phases; pick one with --series:{listing}")


def _choose(path: Path, scans: list[list[Slice]]) -> InputError:
    listing = "".join(
        "\n  {} {} ({count} slices, UID {})".format(*_titles(group[0]), count=len(group)) for group in scans
    )
    return InputError(f"{path} holds these series; pick one with --series and its number or UID:{listing}")


def _flat_pixels(one: Slice) -> np.ndarray:
    pixels = one.pixels()
    if pixels.shape != one.size[::-1]:
        raise InputError(f"{one.path} holds colours, or is not of the size that it says. Give the CT series itself.")
    return pixels.ravel()

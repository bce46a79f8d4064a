"""Choosing one 3D scan from a DICOM folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..grid import Grid
from ..stored import StoredVolume
from .files import slices_under
from .geometry import grid_of
from .slices import Slice
from .stacks import grouped, phases_of, without_pictures

FEWEST_SLICES = 2


@dataclass(frozen=True, eq=False)
class Series:
    """One phase of one series. Slice k is plane k of `grid`."""

    name: str
    slices: list[Slice]
    notes: tuple[str, ...]

    @cached_property
    def grid(self) -> Grid:
        return grid_of(self.slices, self.name)

    def volume(self) -> StoredVolume:
        return StoredVolume(self.name, self.grid, lambda: map(_flat_pixels, self.slices), notes=self.notes)


def find_series(path: Path, choice: str | None = None) -> Series:
    """`choice` is a series' number, description or UID, or a phase, or both as SERIES:PHASE."""
    found, unread = slices_under(path)
    if not found:
        raise InputError(f"{path} holds no DICOM images of a scan that can be read. Give a CT series, or its folder.")
    everything = grouped(found, lambda each: each.tags["SeriesInstanceUID"])
    scans = [group for group in everything if _is_scan(group)]
    if not scans:
        raise InputError(f"{path} holds only 2D images. Give the folder with all the slices of the series.")
    named = [group for group in scans if choice and _is_named(group[0], choice)]
    picked = named or [group for group in scans if group[0].path.parent == path] or scans
    if len(picked) > 1:
        raise _choose(path, scans)
    kept = without_pictures(picked[0])
    phases = phases_of(kept)
    phase = _chosen_phase(path, phases, choice, scans)
    copies = len(kept) - sum(map(len, phases.values()))
    left_out = {
        "localiser or other picture": len(picked[0])
        - len(kept)
        + sum(len(group) for group in everything if group not in scans),
        "duplicate slice": copies,
        f"file with no readable image, such as {unread[0].name}" if unread else "": len(unread),
    }
    listed = "; ".join(f"{count} × {what}" for what, count in left_out.items() if count)
    return Series(str(path), phases[phase], (f"Left out of {path}: {listed}.",) if listed else ())


def _is_scan(slices: list[Slice]) -> bool:
    """Captures, such as a dose report or an ECG, have no position."""
    placed = [each for each in slices if "LOCALIZER" not in each.tags["ImageType"].upper()]
    is_ct = any(each.tags["ImageOrientationPatient"] or "AXIAL" in each.tags["ImageType"] for each in placed)
    return len(placed) >= FEWEST_SLICES and is_ct


def _titles(one: Slice) -> list[str]:
    return [one.tags[keyword] for keyword in ("SeriesNumber", "SeriesDescription", "SeriesInstanceUID")]


def _is_named(one: Slice, choice: str) -> bool:
    return any(title and (choice == title or choice.startswith(f"{title}:")) for title in _titles(one))


def _chosen_phase(path: Path, phases: dict[str, list[Slice]], choice: str | None, scans: list[list[Slice]]) -> str:
    first = next(iter(phases.values()))[0]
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
    listing = "".join(f"\n  {number or uid}:{phase} ({len(slices)} slices)" for phase, slices in phases.items())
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

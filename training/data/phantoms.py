"""`--data phantom`: synthetic hearts, written to files so that they take the same path as patients."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from CoronaryTopologyLib import __version__
from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.phantom.heart import Stenosis, make_phantom
from CoronaryTopologyLib.settings import ARTERIES
from CoronaryTopologyLib.volumes.writing import write_image, write_mask

from .cases import LabelledScan, Role, ScanListing

DEFAULT_COUNT = 8
MAX_COUNT = 1000  # so seeds from here on, the demo's among them, are never seen
SPACING_MM = 0.6
# Roles follow the seed alone, so that a phantom held out of one run is held out of all.
_ROLES: tuple[Role, ...] = ("train", "train", "val", "test", "train", "train", "train", "test")


def is_phantom(data: str) -> bool:
    return data.partition(":")[0] == "phantom"


def list_phantoms(data: str, cache: Path) -> ScanListing:
    """`data` is `phantom` or `phantom:COUNT`. The files may not exist until `write_phantom` has run."""
    count = data.partition(":")[2] or str(DEFAULT_COUNT)
    if not count.isdecimal() or not 3 <= int(count) <= MAX_COUNT:
        raise InputError(f"{data!r} must be `phantom`, or `phantom:COUNT` with a count from 3 to {MAX_COUNT}.")
    folder = cache / f"phantoms-{__version__}"
    cases = [
        LabelledScan(
            f"phantom-{seed}",
            folder / f"{seed}.img.nii.gz",
            folder / f"{seed}.label.nii.gz",
            _ROLES[seed % len(_ROLES)],
        )
        for seed in range(int(count))
    ]
    return ScanListing("phantoms", tuple(cases))


def write_phantom(case: LabelledScan) -> None:
    if case.image.exists() and case.label.exists():
        return
    seed = int(case.name.removeprefix("phantom-"))
    rng = np.random.default_rng(seed)
    stenoses = [
        Stenosis(artery, rng.uniform(0.2, 0.75), rng.uniform(0.1, 0.6)) for artery in ARTERIES[1:] if rng.random() < 0.5
    ]
    phantom = make_phantom(seed, spacing_mm=SPACING_MM, stenoses=stenoses)
    write_image(replace(phantom.cta, values=phantom.cta.values.astype(np.int16)), case.image)
    write_mask(phantom.mask, case.label)

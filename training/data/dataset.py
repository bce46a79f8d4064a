"""From `--data` to cases that are checked, split and cached."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.outputs import staged_folder
from CoronaryTopologyLib.progress import Progress, silent

from ..recipe import Recipe
from .cache import CachedCase, cached
from .cases import ROLES, LabelledScan, Role, ScanListing, with_roles
from .imagecas import with_paper_split, with_workbook_split
from .imagecas_x import FILE_LISTS, with_file_lists
from .layouts import IMAGECAS, IMAGECAS_X, list_cases
from .phantoms import is_phantom, list_phantoms, write_phantom

MOST_THREADS = 8  # each holds a whole CTA


@dataclass(frozen=True)
class Dataset:
    name: str
    cases: dict[Role, list[CachedCase]]
    notes: tuple[str, ...]

    @property
    def description(self) -> str:
        return f"{self.name} ({len(self.cases['train'])} training and {len(self.cases['val'])} validation cases)"


def split_cases(recipe: Recipe) -> ScanListing:
    """Each case with its role, going by the names of files alone."""
    data, file_lists = Path(recipe.data), bool(recipe.split and recipe.split.is_dir())
    listing = list_phantoms(recipe.data, recipe.cache) if is_phantom(recipe.data) else list_cases(data, file_lists)
    if listing.name == IMAGECAS_X:
        listing = with_file_lists(listing, recipe.split or min(data.glob(f"*/{FILE_LISTS}"), default=data / FILE_LISTS))
    elif file_lists:
        raise InputError(
            f"--split {recipe.split} is a folder, as ImageCAS-X's is, but {data} has no ID.coronary.nii.gz."
        )
    elif recipe.split:
        listing = with_workbook_split(listing, recipe.split, recipe.fold)
    elif listing.name == IMAGECAS:
        listing = with_paper_split(listing)
    cases = with_roles(listing.cases, recipe.val_fraction, recipe.test_fraction)
    if not listing.problems and not {"train", "val"} <= {case.role for case in cases}:
        counts = ", ".join(f"{sum(case.role == role for case in cases)} {role}" for role in ROLES)
        raise InputError(f"{recipe.data} splits into {counts}. Training needs at least one train and one val case.")
    return replace(listing, cases=cases)


def prepare(recipe: Recipe, progress: Progress = silent) -> Dataset:
    """Check and cache every case, in parallel. Raises one `InputError` that lists every problem."""
    listing = split_cases(recipe)
    with staged_folder(recipe.cache):
        pass  # an unwritable cache is one problem, not one for each case

    def attempt(case: LabelledScan) -> CachedCase | str:
        try:
            if is_phantom(recipe.data):
                write_phantom(case)
            return cached(case, recipe.cache, recipe.preprocessing, recipe.align)
        except InputError as error:
            return f"{case.name}: {error}"

    ready, problems = [], list(listing.problems)
    with ThreadPoolExecutor(recipe.workers or default_workers()) as pool:
        for done, outcome in enumerate(pool.map(attempt, listing.cases), 1):
            if isinstance(outcome, str):
                problems.append(outcome)
            else:
                ready.append(outcome)
            faults = f", {len(problems)} problems so far" if problems else ""
            progress(done / len(listing.cases), f"Checked {done} of {len(listing.cases)} cases{faults}")
    if problems := problems + _leaks(ready):
        lines = "".join(f"\n- {problem}" for problem in problems)
        raise InputError(
            f"{recipe.data} cannot be trained on until these are fixed; the good cases stay cached.{lines}"
        )
    notes = (*listing.notes, *(note for each in ready for note in each.notes))
    return Dataset(listing.name, {role: [each for each in ready if each.case.role == role] for role in ROLES}, notes)


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_THREADS)


def _leaks(cases: list[CachedCase]) -> list[str]:
    first_seen: dict[str, LabelledScan] = {}
    pairs = ((first_seen.setdefault(each.digest, each.case), each.case) for each in cases)
    return [
        f"{first.name} ({first.role}) and {second.name} ({second.role}) are the same scan. Remove one."
        for first, second in pairs
        if first.role != second.role
    ]

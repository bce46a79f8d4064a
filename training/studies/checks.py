"""What would stop a study hours in, looked for before any run starts. Each check returns its problems as sentences."""

import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from CoronaryTopologyLib.cohort.files import listing
from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.progress import Progress
from CoronaryTopologyLib.volumes.formats import FORMATS, NIFTI, volume_ending
from CoronaryTopologyLib.volumes.nifti import open_nifti

from ..data.cache import is_cached, read_case
from ..data.cases import LabelledScan
from ..data.dataset import default_workers
from ..device import gpu_count
from ..loop.pretrained import check_weights
from ..recipe import Recipe

MOST_NAMED = 10


def refuse_any(problems: Sequence[str]) -> None:
    if problems:
        lines = "".join(f"\n- {problem}" for problem in dict.fromkeys(problems))
        raise InputError(f"The study cannot start until these are fixed:{lines}")


def problems_of(check: Callable[..., object], *arguments: Any) -> list[str]:
    try:
        check(*arguments)
    except InputError as error:
        return [str(error)]
    return []


def file_problems(cases: Sequence[LabelledScan]) -> list[str]:
    """From sizes and NIfTI headers alone, so that it takes seconds."""
    paths = list(dict.fromkeys(path for case in cases for path in (case.image, case.label)))
    faults = {
        "do not exist": [path for path in paths if not path.exists()],
        "are empty, as after a failed download": [path for path in paths if path.is_file() and not path.stat().st_size],
    }
    problems = [
        f"Files that {fault} ({len(found):,} of {len(paths):,}): {listing(list(map(str, found)))}."
        for fault, found in faults.items()
        if found
    ]
    rest = set(paths).difference(*faults.values())
    headers = (path for path in paths if path in rest and FORMATS.get(volume_ending(path) or "") == NIFTI)
    return problems + _first_few(problem for path in headers for problem in problems_of(open_nifti, path))


def reading_problems(cases: Sequence[LabelledScan], recipe: Recipe, progress: Progress) -> list[str]:
    """Every case that is not cached is read whole, and nothing is written."""
    problems, unread = [], uncached(cases, recipe)
    with ThreadPoolExecutor(recipe.workers or default_workers()) as pool:
        for done, found in enumerate(pool.map(lambda case: problems_of(read_case, case, recipe.align), unread), 1):
            problems += found
            progress(done / len(unread), f"Read {done} of {len(unread)} cases")
    return _first_few(problems)


def uncached(cases: Sequence[LabelledScan], recipe: Recipe) -> list[LabelledScan]:
    return [case for case in cases if not is_cached(case, recipe.cache, recipe.preprocessing, recipe.align)]


def weights_problems(recipes: Sequence[Recipe]) -> list[str]:
    sources = {recipe.published_weights: recipe.backbone for recipe in recipes if recipe.published_weights}
    with ThreadPoolExecutor() as pool:  # with no network, each waits for its answer
        found = pool.map(lambda source: problems_of(check_weights, source), sources)
    return [
        f"{problem} In a study, set weights or from_scratch under [backbone.{backbone}]."
        for backbone, problems in zip(sources.values(), found, strict=True)
        for problem in problems
    ]


def device_problems(recipes: Sequence[Recipe], slurm: dict[str, Any] | None) -> list[str]:
    """With `slurm`, the runs get what its table asks for, and not this machine's GPUs."""
    devices = max((recipe.devices for recipe in recipes), default=1)
    if slurm is not None:
        gpus = str(slurm.get("gpus_per_node", "")).rpartition(":")[2]  # as in a100:4
        if gpus.isdecimal() and 0 < int(gpus) < devices:
            return [f"devices is {devices}, but gpus_per_node under [slurm] is {gpus}. Make them equal."]
        return []
    try:
        count = gpu_count()
    except InputError as error:
        return [str(error)]
    if devices <= max(count, 1) or (not count and os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")):
        return []
    remedy = "." if count else f", or set CUDA_VISIBLE_DEVICES=-1 to train in {devices} processes on the CPU."
    return [f"devices is {devices}, but this machine has {count} GPU{'s' * (count != 1)}. Lower it{remedy}"]


def disk_problems(needs: dict[Path, float]) -> list[str]:
    """`needs` is the bytes that each folder will gain. They add up where folders share a disk."""
    disks: dict[int, list[tuple[Path, float]]] = {}
    problems = []
    for folder, size in needs.items():
        existing = next(each for each in (folder, *folder.parents) if each.exists())
        if existing.is_dir() and os.access(existing, os.W_OK):
            disks.setdefault(existing.stat().st_dev, []).append((existing, size))
        else:
            problems.append(f"Cannot write {folder}, because {existing} is not a folder that you may write in.")
    for shares in disks.values():
        needed, free = sum(size for _, size in shares), shutil.disk_usage(shares[0][0]).free
        if needed > free:
            problems.append(
                f"The study needs about {in_bytes(needed)} on the disk of {shares[0][0]}, which has {in_bytes(free)} "
                "free. Make room, or move --out or the cache."
            )
    return problems


def in_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _first_few(problems: Iterable[str]) -> list[str]:
    found = list(problems)
    return found[:MOST_NAMED] + [f"So it is with {len(found) - MOST_NAMED:,} more files."] * (len(found) > MOST_NAMED)

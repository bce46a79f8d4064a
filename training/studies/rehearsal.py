"""Before any run starts: the checks, the quickest first, and what the study will cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from CoronaryTopologyLib.progress import Progress
from CoronaryTopologyLib.segmentation.gpus import best_device
from CoronaryTopologyLib.segmentation.pace import in_words

from ..data.cache import CachedCase, cached
from ..data.cases import ScanListing
from ..data.phantoms import is_phantom, write_phantom
from ..loop.fitting import starting_network
from ..recipe import Recipe
from . import checks
from .executors import check_slurm
from .plan import Plan, PlannedRun
from .trial import run_seconds

# As multiples of the weights: the best, and the last with AdamW's two moments. The last is written beside its old copy.
KEPT_COPIES, STAGED_COPIES = 4, 3
MASK_BYTES = 1e6  # generous, for a compressed mask
DAY_S = 24 * 3600


def rehearse(plan: Plan, listing: ScanListing, progress: Progress, *, on_slurm: bool) -> list[str]:
    """Raises one `InputError` that names every cause. Otherwise returns sentences on the time and the disk."""
    runs = [run for run in plan.runs if not run.folder.is_finished(run.recipe)]
    shared, out, slurm = plan.runs[0].recipe, plan.runs[0].study, plan.slurm if on_slurm else None
    progress(0, "Checking the files, the weights and the devices")
    checks.refuse_any(_plain_problems(runs, listing, shared, out, slurm))
    if not runs:
        return []

    device, counts = best_device(), Counter(case.role for case in listing.cases if case.role)
    is_timed = device.type == "cuda" or not on_slurm  # a login node's CPU says nothing of the jobs' GPUs
    seconds: dict[Recipe, float] = {}
    weights_bytes: dict[str, int] = {}

    def attempt(recipes: list[Recipe], case: CachedCase) -> None:
        """Those of one backbone, a baseline first. Fine-tunes alone are timed on random weights."""
        first = recipes[0]
        network, _ = starting_network(replace(first, from_scratch=True) if first.is_fine_tune else first)
        weights_bytes[first.backbone] = sum(each.nbytes for each in network.state_dict().values())
        seconds.update({each: run_seconds(network, each, case, counts, device) for each in recipes if is_timed})

    problems = []
    distinct = sorted({_unseeded(run.recipe) for run in runs}, key=lambda each: (each.backbone, each.is_fine_tune))
    with TemporaryDirectory() as scratch:
        case = _one_case(listing, shared, Path(scratch))
        case_bytes = sum(path.stat().st_size for path in Path(scratch).rglob("*") if path.is_file())
        for backbone, recipes in groupby(distinct, lambda each: each.backbone):
            progress(0.5, f"Taking a few steps with {backbone}")
            problems += [f"{backbone}: {each}" for each in checks.problems_of(attempt, list(recipes), case)]
            torch.cuda.empty_cache()  # for the next backbone, and for the runs' processes

    sizes = [weights_bytes.get(run.recipe.backbone, 0) for run in runs]
    needs: dict[Path, float] = {out: KEPT_COPIES * sum(sizes) + STAGED_COPIES * (sum if on_slurm else max)(sizes)}
    needs[out] += MASK_BYTES * counts["test"] * len(runs)
    needs[shared.cache] = needs.get(shared.cache, 0) + case_bytes * len(checks.uncached(listing.cases, shared))
    checks.refuse_any(problems + checks.disk_problems(needs))
    disk = f"The study needs about {checks.in_bytes(sum(needs.values()))} more of disk."
    if not is_timed:
        return [disk, "This node has no GPU to time a step on. For the time, run --dry-run on one that has."]
    return [disk, _time_sentence([seconds[_unseeded(run.recipe)] for run in runs], device)]


def _plain_problems(
    runs: Sequence[PlannedRun], listing: ScanListing, shared: Recipe, out: Path, slurm: dict[str, Any] | None
) -> list[str]:
    recipes = [run.recipe for run in runs]
    return [
        *listing.problems,
        *([] if is_phantom(shared.data) else checks.file_problems(listing.cases)),
        *checks.weights_problems(recipes),
        *checks.device_problems(recipes, slurm),
        *checks.disk_problems({out: 0, shared.cache: 0}),
        *([] if slurm is None else checks.problems_of(check_slurm, slurm, out / "logs")),
    ]


def _one_case(listing: ScanListing, recipe: Recipe, cache: Path) -> CachedCase:
    case = next(each for each in listing.cases if each.role == "train")
    if is_phantom(recipe.data):
        case = replace(case, image=cache / case.image.name, label=cache / case.label.name)
        write_phantom(case)
    return cached(case, cache, recipe.preprocessing, recipe.align)


def _unseeded(recipe: Recipe) -> Recipe:
    """Seeds cost the same."""
    return replace(recipe, seed=0, init=None)


def _time_sentence(seconds: list[float], device: torch.device) -> str:
    where = torch.cuda.get_device_name() if device.type == "cuda" else "CPU"
    return (
        f"From a few steps on this {where}, training and predicting take about {_in_words(sum(seconds))} in all, and "
        f"the longest run {_in_words(max(seconds))}, if each goes through all its epochs."
    )


def _in_words(seconds: float) -> str:
    return f"{seconds / DAY_S:,.0f} days" if seconds > 3 * DAY_S else in_words(seconds)

"""A few real steps of a run on one case: whether they work, and how long the whole will take."""

import math
import time
from collections.abc import Callable
from statistics import median

import torch
from torch import Tensor, nn

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.evaluation.chosen_scores import score_masks
from CoronaryTopologyLib.segmentation.memory import memory_explained
from CoronaryTopologyLib.segmentation.windows import count_windows
from CoronaryTopologyLib.settings import Settings

from ..data.cache import CachedCase
from ..data.cases import Role
from ..data.dataset import Dataset
from ..data.patches import PatchBatch, Patches, collate
from ..device import precision_of
from ..loop import validation
from ..loop.module import Learner
from ..recipe import Recipe

REPEATS, PATIENCE_S = 4, 5.0
HALF_PRECISIONS = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}


def run_seconds(
    network: nn.Module, recipe: Recipe, case: CachedCase, counts: dict[Role, int], device: torch.device
) -> float:
    """Of all its epochs and its predictions, if every case is like `case`. The steps change `network`."""
    learner = Learner(network, recipe, Dataset("", {}, ())).to(device)
    optimiser, patches = learner.configure_optimizers(), Patches([case], recipe.patch_size, recipe.seed)
    half = HALF_PRECISIONS.get(precision_of(recipe, on_gpu=device.type == "cuda"))
    drawn = collate([patches[number] for number in range(recipe.batch_size)])
    batch = PatchBatch._make(each.to(device) if isinstance(each, Tensor) else each for each in drawn)
    window = (recipe.window_size,) * 3

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast(device.type, half, enabled=half is not None):
            loss = learner.train().losses(batch)["loss"]
        loss.backward()
        optimiser.step()
        next(network.parameters()).sum().item()  # waits for the GPU

    @torch.no_grad()
    def infer() -> None:
        network.eval()(torch.zeros(1, 1, *window, device=device)).sum().item()

    try:
        with memory_explained("taking a step", "Lower batch_size or patch_size."):
            step_s, window_s = _seconds(step), _seconds(infer)
    except FloatingPointError as error:
        raise InputError(f'In its first steps {error}. Lower learning_rate, or set precision = "32-true".') from error
    scoring_s = _seconds(lambda: score_masks(case.label, case.label, validation.TREE_SCORES, Settings()), repeats=1)
    steps = math.ceil(counts["train"] * recipe.patches_per_case / (recipe.batch_size * recipe.devices))
    validating_s = count_windows(case.grid.shape, window, validation.OVERLAP) * window_s + scoring_s
    epoch_s = steps * step_s + math.ceil(counts["val"] / recipe.devices) * validating_s
    return recipe.epochs * epoch_s + counts["test"] * count_windows(case.grid.shape, window, recipe.overlap) * window_s


def _seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The first turn also chooses its kernels, so it counts only where there is no time for a second."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < PATIENCE_S:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times[1:] or times)

"""How long a network will take, and how far it has come."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from ..progress import Progress
from .segmenter import Workload


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds / 5) * 5} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


@torch.no_grad()
def seconds_on_cpu(network: nn.Module, workload: Workload) -> float:
    """Scaled up from a trial on the least window."""
    trial = torch.zeros(1, 1, *workload.least_window)
    network(trial)  # the first pass also chooses its kernels
    start = time.perf_counter()
    network(trial)
    return (time.perf_counter() - start) * workload.passes * math.prod(workload.window) / trial.numel()


@contextmanager
def passes_reported(network: nn.Module, total: int, progress: Progress) -> Iterator[None]:
    started: list[float] = []

    def report(*_: object) -> None:
        started.append(time.perf_counter())
        done = min(len(started), total) - 1
        left = f", about {in_words((started[-1] - started[0]) / done * (total - done))} left" if done else ""
        progress(done / total, f"Segmenting window {done + 1} of {total}{left}")

    with network.register_forward_pre_hook(report):
        yield

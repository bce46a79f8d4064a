"""Muon in float32. torch's own works in bfloat16, which takes twice a whole step on a processor that lacks it."""

from collections.abc import Iterable

import torch

MOMENTUM, DECAY = 0.95, 0.05
QUINTIC = (3.4445, -4.775, 2.0315)  # brings every singular value near 1 in five rounds


class Muon:
    def __init__(self, kernels: Iterable[torch.Tensor]) -> None:
        self._means = [(kernel, torch.zeros_like(kernel)) for kernel in kernels]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for kernel, mean in self._means:
            assert kernel.grad is not None
            way = kernel.grad.lerp(mean.lerp_(kernel.grad, 1 - MOMENTUM), MOMENTUM)
            way /= way.norm() + 1e-9
            for _ in range(5):
                gram = way @ way.T
                way = QUINTIC[0] * way + (QUINTIC[1] * gram + QUINTIC[2] * gram @ gram) @ way
            kernel.mul_(1 - rate * DECAY).sub_(way, alpha=0.2 * rate * max(kernel.shape) ** 0.5)

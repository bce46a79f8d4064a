"""python -m training.lumen --out FILE: the weights that the library ships, from drawn arteries alone."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import torch
import typer

from CoronaryTopologyLib.outputs import FileSet, writing

from .examples import examples
from .model import LumenNetwork, losses

BATCH, SCANS = 16, 4
SECTIONS = (20, 36, 44, 48, 56, 64, 76)
REPORT_STEPS = 1000


class Round(NamedTuple):
    step_share: float
    rate: float
    bfloat16: bool
    closed_weight: float
    """Of telling an occlusion from a thread of lumen."""
    plain_share: float
    """How many are kept of the arteries that have neither such a thread nor a short occlusion."""


ROUNDS = (Round(11 / 16, 2e-3, True, 1.0, 1.0), Round(5 / 16, 8e-4, False, 2.5, 0.4))


def batches(plain_share: float, rng: np.random.Generator) -> Iterator[list[torch.Tensor]]:
    while True:
        sections = int(rng.choice(SECTIONS))
        for batch in zip(*(examples(sections, SCANS, rng, plain_share) for _ in range(BATCH)), strict=True):
            yield [torch.from_numpy(np.stack(each)) for each in zip(*batch, strict=True)]


def train(network: LumenNetwork, steps: int, recipe: Round, rng: np.random.Generator) -> Iterator[str]:
    """Yields the recent losses, from time to time and at the end."""
    kernels = [layer.weight for layer in network.layers[:-1]]
    others = [each for each in network.parameters() if not any(each is kernel for kernel in kernels)]
    optimisers = (
        torch.optim.Muon(kernels, recipe.rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, recipe.rate, weight_decay=0),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / 50, 1 - step / steps))
        for each in optimisers
    ]
    recent = []
    for step, (values, answers) in zip(range(1, steps + 1), batches(recipe.plain_share, rng), strict=False):
        with torch.autocast("cpu", torch.bfloat16, enabled=recipe.bfloat16):
            outputs = network(values)
        terms = losses(outputs, answers, values[:, :, 0, 0, -1], recipe.closed_weight)
        recent.append([term.item() for term in terms.values()])
        network.zero_grad()
        torch.stack([*terms.values()]).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.step()
        if step % REPORT_STEPS == 0 or step == steps:
            means = zip(terms, np.mean(recent[-REPORT_STEPS:], axis=0), strict=True)
            yield f"step {step}: " + ", ".join(f"{name} {mean:.3f}" for name, mean in means)


def main(out: Annotated[Path, typer.Option(help="The .npz file to write.")], steps: int = 32000, seed: int = 0) -> None:
    torch.manual_seed(seed)
    network = LumenNetwork()
    for number, recipe in enumerate(ROUNDS):
        rng = np.random.default_rng(seed + number)
        for progress in train(network, math.ceil(steps * recipe.step_share), recipe, rng):
            with writing(FileSet(out, named_by_user=True)) as (scratch,), (scratch / out.name).open("wb") as file:
                np.savez_compressed(file, *network.matrices())
            typer.echo(f"round {number + 1}, {progress}")


if __name__ == "__main__":
    typer.run(main)

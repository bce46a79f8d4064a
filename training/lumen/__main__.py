"""python -m training.lumen --out FILE: the weights that the library ships, from drawn arteries alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from CoronaryTopologyLib.outputs import FileSet, writing

from .examples import examples
from .model import LumenNetwork, losses
from .muon import Muon

BATCH, SCANS = 16, 4
SECTIONS = (20, 36, 44, 48, 56, 64, 76)
WARM_STEPS, REPORT_STEPS = 50, 500


def batches(rng: np.random.Generator) -> Iterator[list[torch.Tensor]]:
    while True:
        sections = int(rng.choice(SECTIONS))
        for batch in zip(*(examples(sections, SCANS, rng) for _ in range(BATCH)), strict=True):
            yield [torch.from_numpy(np.stack(each)) for each in zip(*batch, strict=True)]


def train(network: LumenNetwork, steps: int, top_rate: float, rng: np.random.Generator) -> Iterator[str]:
    """Yields the recent losses, from time to time and at the end."""
    kernels = [layer.weight for layer in network.layers[:-1]]
    others = [each for each in network.parameters() if not any(each is kernel for kernel in kernels)]
    muon, adam, recent = Muon(kernels), torch.optim.Adam(others), []
    for step, (values, answers) in zip(range(1, steps + 1), batches(rng), strict=False):
        terms = losses(network(values), answers)
        recent.append([term.item() for term in terms.values()])
        network.zero_grad()
        torch.stack([*terms.values()]).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        rate = adam.param_groups[0]["lr"] = top_rate * min(step / WARM_STEPS, 1 - (step - 1) / steps)
        muon.step(rate)
        adam.step()
        if step % REPORT_STEPS == 0 or step == steps:
            means = zip(terms, np.mean(recent[-REPORT_STEPS:], axis=0), strict=True)
            yield f"step {step}: " + ", ".join(f"{name} {mean:.3f}" for name, mean in means)


def main(
    out: Annotated[Path, typer.Option(help="The .npz file to write.")],
    start: Annotated[Path | None, typer.Option(help="Weights to train further.", exists=True)] = None,
    steps: int = 40000,
    rate: float = 2e-3,
    seed: int = 0,
) -> None:
    torch.manual_seed(seed)
    network = LumenNetwork()
    if start:
        with np.load(start) as stored:
            network.load_matrices(stored.values())
    for progress in train(network, steps, rate, np.random.default_rng(seed)):
        with writing(FileSet(out, named_by_user=True)) as (scratch,), (scratch / out.name).open("wb") as file:
            np.savez_compressed(file, *network.matrices())
        typer.echo(progress)


if __name__ == "__main__":
    typer.run(main)

"""What each topology term adds to a CT-FM step on one patch of 96³: python -m Testing.benchmarks.losses

A term is timed on its own, forwards and backwards, because it is smaller than the noise between two whole steps.
"""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch
from monai.losses import SoftclDiceLoss

from CoronaryTopologyLib.segmentation.backbones import build_network
from training.data.dataset import prepare
from training.data.patches import Patches, collate
from training.losses.drop_in import DropInSkeletonRecallLoss, DropInSoftBCSLoss, DropInWeakestLinkLoss
from training.losses.objective import loss_terms, topology_loss
from training.losses.soft_bcs import count_junctions
from training.losses.table import LOSSES
from training.recipe import Recipe


def seconds(work, repeats):
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return median(times)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with TemporaryDirectory() as cache:
        recipe = Recipe.of(data="phantom:3", backbone="ct-fm", loss="baseline", cache=Path(cache))
        batch = collate([Patches(prepare(recipe).cases["train"], recipe.patch_size, seed=0)[0]])
    network = build_network("ct-fm")
    optimiser = torch.optim.AdamW(network.parameters())

    def step():
        optimiser.zero_grad()
        loss_terms(recipe, network(batch.image[:, None]), None, batch)["loss"].backward()
        optimiser.step()

    step_s = seconds(step, 1)
    print(
        f"A step with Dice and cross-entropy: {step_s:.1f} s. The patch has {count_junctions(batch.stubs)} junctions."
    )
    probability = torch.rand(batch.label.shape, requires_grad=True)
    terms = {loss: lambda loss=loss: topology_loss(loss, probability, batch) for loss in list(LOSSES)[1:]}
    terms["MONAI's soft clDice"] = lambda: SoftclDiceLoss(3)(probability[:, None], batch.label[:, None].float())
    logits = torch.randn(1, 2, *batch.label.shape[1:], requires_grad=True)
    for kind in (DropInSoftBCSLoss, DropInSkeletonRecallLoss, DropInWeakestLinkLoss):
        terms[kind.__name__] = lambda kind=kind: kind()(logits, batch.label[:, None])
    for name, term in terms.items():
        term_s = seconds(lambda term=term: term().backward(), 7)
        print(f"{name}: {1000 * term_s:.1f} ms, {term_s / step_s:.3%} of the step")

"""A CAS-Net fitted to phantoms in six minutes of one core: python -m Testing.benchmarks.casnet_fit cas_net.pt"""

import sys

import numpy as np
import torch
from monai.losses import DiceCELoss

from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.segmentation.casnet import CASNet

STEPS, BATCH, PATCH = 450, 4, (32, 32, 16)


def case(seed):
    """The scaled scan and its label as two channels, and places to cut patches: on vessels, and on bright edges."""
    heart = make_phantom(seed)
    image = (heart.cta.values.clip(-200, 1000) + 200) / 1200
    coarse = image[::3, ::3, ::3]
    edges = 3 * np.argwhere((coarse > 0.3) & (np.linalg.norm(np.gradient(coarse), axis=0) > 0.07))
    return np.stack([image, heart.mask.to_array()], dtype=np.float32), (heart.mask.voxels.indices, edges)


def batch(cases, rng):
    shape, patches = rng.permutation(PATCH), []
    for number in range(BATCH):
        volume, (vessels, edges) = cases[rng.integers(len(cases))]
        places = edges if number == 0 else vessels
        corner = (places[rng.integers(len(places))] - rng.integers(shape)).clip(0, volume.shape[1:] - shape)
        patch = volume[:, *map(slice, corner, corner + shape)]
        patches.append(np.flip(patch, [axis for axis in (1, 2) if rng.random() < 0.5]))
    return torch.from_numpy(np.stack(patches)).split(1, 1)


def fit(path):
    torch.manual_seed(0)
    rng, cases, network = np.random.default_rng(0), [case(seed) for seed in range(4)], CASNet()
    # A patch is too small to teach the coarsest stages, so they start silent.
    for name in ("safe.v_conv", "deconv4", "agff4.channel_reduce", "msfa.compress.0"):
        torch.nn.init.zeros_(network.get_submodule(name).weight)
    network.msfa.out_conv.bias.data = torch.tensor([1.5, -1.5])
    network.to(memory_format=torch.channels_last_3d)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, STEPS, pct_start=0.1)
    loss_of = DiceCELoss(include_background=False, to_onehot_y=True, softmax=True, batch=True)
    for step in range(STEPS):
        network.train(step < 0.7 * STEPS)  # the batches' statistics are noisy, so the end runs on their means
        image, label = batch(cases, rng)
        loss = loss_of(network(image), label)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        if step % 25 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    torch.save({key: tensor.contiguous() for key, tensor in network.state_dict().items()}, path)


if __name__ == "__main__":
    fit(sys.argv[1])

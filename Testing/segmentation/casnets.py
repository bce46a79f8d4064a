"""CAS-Net with random weights that depend on their keys alone, so that its authors' code can be given the same."""

import zlib

import numpy as np
import torch


def seeded(key, shape):
    values = np.random.default_rng(zlib.crc32(key.encode())).random(shape, np.float32)
    return torch.from_numpy(np.asarray(values))


def seeded_weights(network):
    weights = {}
    for key, tensor in network.state_dict().items():
        values = seeded(key, tensor.shape)
        if tensor.ndim > 1:
            weights[key] = (values - 0.5) * (12 / tensor[0].numel()) ** 0.5
        else:
            weights[key] = (values + 0.5 if key.endswith(("var", "weight")) else values - 0.5).to(tensor.dtype)
    return weights

"""CAS-Net's speed beside release 0.2.0: python -m Testing.benchmarks.casnet cas_net.pt CHECKOUT_OF_0.2.0

`casnet_fit` makes the weights. Each run is a fresh process on one thread, with the recipe's own windows, on
120×80×80 mm of a phantom that the network has not seen. Allow eight minutes.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from CoronaryTopologyLib.phantom.heart import make_phantom
from Testing.shared_data import ROOT

SHAPE = (240, 160, 160)
RUN = """
import sys, time, numpy as np
from pathlib import Path
from CoronaryTopologyLib import Image
from CoronaryTopologyLib.segmentation.inference import LoadedModel

model, passes = LoadedModel(Path(sys.argv[1]), **dict.fromkeys(sys.argv[2:], True)), []
model.segmenter.network.register_forward_hook(lambda *_: passes.append(1))
cta, start = Image.from_array(np.load("cta.npy"), np.diag([-0.5, 0.5, 0.5, 1])), time.process_time()
mask = model(cta).mask
print(time.process_time() - start, len(passes))
np.save("mask.npy", mask.to_array())
"""


def measure(checkout, weights, folder, *options):
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "-1"}
    said = subprocess.check_output([sys.executable, "-c", RUN, weights, *options], cwd=folder, env=environment)
    return *map(float, said.split()), np.load(folder / "mask.npy")


def dice(first, second):
    return 2 * np.sum(first & second) / (first.sum() + second.sum())


if __name__ == "__main__":
    weights, release = (Path(each).absolute() for each in sys.argv[1:])
    heart = make_phantom(2026)
    corner = np.median(heart.mask.voxels.indices, axis=0).astype(int) - np.array(SHAPE) // 2
    corner = corner.clip(0, np.subtract(heart.mask.grid.shape, SHAPE))
    box = tuple(map(slice, corner, corner + SHAPE))
    with TemporaryDirectory() as scratch:
        np.save(Path(scratch, "cta.npy"), heart.cta.values[box])
        runs = {}
        for name, checkout, *options in (("0.2.0", release), ("--fast", ROOT, "fast"), ("default", ROOT)):
            seconds, passes, mask = runs[name] = measure(checkout, weights, Path(scratch), *options)
            then_s, _, then = runs["0.2.0"]
            print(
                f"{name}: {passes:.0f} windows in {seconds:.0f} s, {then_s / seconds:.1f} times as fast as 0.2.0. "
                f"Dice {dice(mask, then):.4f} against its mask ({np.sum(mask != then)} voxels differ), "
                f"and {dice(mask, heart.mask.to_array()[box]):.3f} against the truth.",
                flush=True,
            )

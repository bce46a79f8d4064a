"""What segmenting a 512×512×275 CTA adds to the network, beside MONAI: python -m Testing.benchmarks.segment

Both read a .nii.gz, run the same network over the same windows and write a mask, each in a fresh process.
"""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import torch
from monai import transforms
from monai.inferers import sliding_window_inference

from CoronaryTopologyLib import read_mask
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT
from CoronaryTopologyLib.segmentation.inference import LoadedModel
from CoronaryTopologyLib.volumes.reading import read_cta
from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.benchmarks.scans import write_full_size_case


def ours(model, cta, out):
    write_mask(model(read_cta(cta)).mask, out)


def monai(model, cta, out):
    segmenter, info = model.segmenter, model.segmenter.info
    native = transforms.LoadImage(ensure_channel_first=True)(cta)
    image = transforms.ScaleIntensityRange(-200, 600, 0, 1, clip=True)(transforms.Spacing(1.0)(native))
    logits = sliding_window_inference(image[None], info.window_size, 1, segmenter.network, info.overlap, "gaussian")
    mask = transforms.ResampleToMatch(padding_mode="border")(logits[0], native).argmax(0).to(torch.uint8)
    nibabel.save(nibabel.Nifti1Image(mask.numpy(), native.affine.numpy()), out)


def peak_mb():
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(pipeline, cta, out):
    """CPU seconds in the network and outside it; peak MB of the network on one window, and of the whole."""
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    model, clock = LoadedModel(PHANTOM_CHECKPOINT), []
    segmenter = model.segmenter
    segmenter.network(torch.zeros(1, 1, *[segmenter.info.window_size] * 3))
    segmenter.network.register_forward_pre_hook(lambda *_: clock.append(-time.process_time()))
    segmenter.network.register_forward_hook(lambda *_: clock.append(time.process_time()))
    network_mb, start = peak_mb(), time.process_time()
    pipeline(model, cta, out)
    return sum(clock), time.process_time() - start - sum(clock), network_mb, peak_mb()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        cta, label = write_full_size_case(Path(scratch))
        truth, added = read_mask(label).voxels, {}
        for pipeline in (ours, monai):
            out = Path(scratch) / "mask.nii.gz"
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                network_s, other_s, network_mb, whole_mb = pool.submit(measure, pipeline, cta, out).result()
            found = read_mask(out).voxels
            dice = 2 * found.contains(truth.keys).sum() / (len(found) + len(truth))
            added[pipeline] = other_s, whole_mb - network_mb
            print(
                f"{pipeline.__name__}: the network takes {network_s:.1f} s and {network_mb:.0f} MB; "
                f"the rest adds {other_s:.1f} s and {whole_mb - network_mb:.0f} MB. Dice {dice:.3f}."
            )
    time_ratio, memory_ratio = (theirs / own for own, theirs in zip(added[ours], added[monai], strict=True))
    print(f"MONAI adds {time_ratio:.1f} times the time and {memory_ratio:.1f} times the memory.")

"""Patches of 96³ a second from one worker, beside MONAI: python -m Testing.benchmarks.loader

In CPU time, with the files in the operating system's cache. Ours carry the label, the tube, the vesselness and the
stubs; MONAI's carry the label alone.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from monai import transforms as t
from monai.data import Dataset, PersistentDataset, list_data_collate

from CoronaryTopologyLib.segmentation.checkpoint import Preprocessing
from Testing.benchmarks.scans import write_full_size_case
from training.data.cache import cached
from training.data.cases import Case
from training.data.patches import Patches, collate

KEYS = ("image", "label")
SIZE = 96


def monai_pipeline():
    return t.Compose(
        [
            t.LoadImaged(KEYS, ensure_channel_first=True),
            t.Spacingd(KEYS, 1.0, mode=("bilinear", "nearest")),
            t.ScaleIntensityRanged("image", -200, 600, 0, 1, clip=True),
            t.RandCropByPosNegLabeld(KEYS, "label", (SIZE,) * 3, num_samples=2),
            *(t.RandFlipd(KEYS, 0.5, axis) for axis in range(3)),
            t.RandRotate90d(KEYS, 0.5),
            t.RandScaleIntensityd("image", 0.1, 0.5),
            t.RandShiftIntensityd("image", 0.1, prob=0.5),
        ]
    )


def patches_a_second(batch_of_two, batches):
    start = time.process_time()
    for number in range(batches):
        batch_of_two(number)
    return 2 * batches / (time.process_time() - start)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with TemporaryDirectory() as scratch:
        paths = write_full_size_case(Path(scratch))
        start = time.process_time()
        case = cached(Case("1", *paths), Path(scratch) / "ours", Preprocessing(), "world")
        size_mb = sum(path.stat().st_size for path in case.folder.iterdir()) / 1e6
        print(f"Checking and caching a 512×512×275 case: {time.process_time() - start:.1f} s, {size_mb:.0f} MB")
        patches, files = Patches([case], SIZE, seed=0), [dict(zip(KEYS, map(str, paths), strict=True))]
        persistent, plain = PersistentDataset(files, monai_pipeline(), Path(scratch)), Dataset(files, monai_pipeline())
        persistent[0]
        own = patches_a_second(lambda number: collate([patches[2 * number], patches[2 * number + 1]]), 100)
        print(f"ours: {own:.1f} patches a second")
        for dataset, batches in ((persistent, 30), (plain, 3)):
            rate = patches_a_second(lambda _, dataset=dataset: list_data_collate([dataset[0]]), batches)
            print(f"MONAI's {type(dataset).__name__}: {rate:.1f}; ours is {own / rate:.1f} times as fast")

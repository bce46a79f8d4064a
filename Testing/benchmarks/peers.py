"""Dice, HD95 and ASSD by the peers. As a script, it is the MONAI program that a researcher would write."""

import sys

import nibabel
import numpy as np


def monai_scores(prediction, reference, spacing):
    import torch
    from monai import metrics

    pair = [torch.from_numpy(array)[None, None] for array in (prediction, reference)]
    return (
        metrics.compute_dice(*pair).item(),
        metrics.compute_hausdorff_distance(*pair, True, percentile=95, spacing=spacing).item(),
        metrics.compute_average_surface_distance(*pair, True, symmetric=True, spacing=spacing).item(),
    )


def mikan_scores(prediction, reference):
    """Of two SimpleITK images."""
    import mikan

    return mikan.Evaluator(reference, prediction).labels(1).metrics(["dice", "hd95", "assd"])


def load(path):
    """In C order: MONAI takes twice as long on nibabel's own."""
    image = nibabel.load(path)
    return np.asarray(image.dataobj).astype(np.uint8, order="C"), image.affine


if __name__ == "__main__":
    (prediction, _), (reference, affine) = map(load, sys.argv[1:])
    print(monai_scores(prediction, reference, nibabel.affines.voxel_sizes(affine).tolist()))

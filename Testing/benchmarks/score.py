"""What `score` costs beside `evaluate`, and how far it moves with the order of the axes.

python -m Testing.benchmarks.score; it needs the real test data.
"""

from itertools import permutations, product

import nibabel
import numpy as np

from CoronaryTopologyLib import Mask, evaluate, score
from Testing.benchmarks.speed import best_time
from Testing.benchmarks.tables import markdown
from Testing.shared_data import imagecas_path

FLIPS = [tuple(np.flatnonzero(each)) for each in product((0, 1), repeat=3)]
USUAL_ORDERS = {"RAS": ((0, 1, 2), (0,)), "LPS": ((0, 1, 2), (1,)), "SPL": ((2, 1, 0), (1,))}


def reordered(arrays, spacing_mm, order, flips):
    return *(np.flip(each.transpose(order), flips) for each in arrays), spacing_mm[list(order)]


def row(case, edit):
    images = nibabel.load(imagecas_path(case, edit)), nibabel.load(imagecas_path(case))
    arrays, spacing_mm = [np.asarray(each.dataobj, np.uint8) for each in images], np.array(images[1].header.get_zooms())
    ratio = best_time(lambda: score(*arrays, spacing_mm)) / best_time(
        lambda: evaluate(*(Mask.from_array(each, images[1].affine) for each in arrays))
    )
    filled = np.argwhere(arrays[0] | arrays[1])
    arrays = [each[tuple(map(slice, filled.min(axis=0), filled.max(axis=0) + 1))] for each in arrays]
    bcs = [score(*reordered(arrays, spacing_mm, *way), "bcs")["bcs"] for way in product(permutations(range(3)), FLIPS)]
    ways = [((0, 1, 2), ()), *USUAL_ORDERS.values()]
    trees = [score(*reordered(arrays, spacing_mm, *way), ["breaks", "perfused_fraction"]) for way in ways]
    breaks = ", ".join(f"{each['breaks']} ({each['perfused_fraction']:.2f})" for each in trees)
    return f"{case}, {edit}", f"{ratio:.2f}", f"{bcs[0]:.2f}", f"{min(bcs):.2f} to {max(bcs):.2f}", breaks


if __name__ == "__main__":
    header = (
        "Pair",
        "Time over evaluate's",
        "BCS as stored",
        "In all 48 orders",
        "Breaks and perfused fraction in LAS, RAS, LPS and SPL",
    )
    print(markdown(header, *(row(case, edit) for case in (1, 2) for edit in ("cut-junction", "rough"))))

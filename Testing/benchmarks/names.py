"""How often ostia, arteries and branches are right on varied phantoms: python -m Testing.benchmarks.names"""

from collections import defaultdict

import numpy as np

from CoronaryTopologyLib.phantom.varied import make_varied_phantom
from CoronaryTopologyLib.volumes.reading import read_label_map
from Testing.answers import score
from Testing.benchmarks.tables import markdown
from Testing.shared_data import DATA, THIN_HEARTS, real_heart

FRESH_SEEDS = range(9000, 9200)  # the rules were developed on lower seeds


def scores_by_variant(seeds=FRESH_SEEDS):
    scores = defaultdict(dict)
    for seed in seeds:
        heart = make_varied_phantom(seed)
        scored = score(heart.mask, heart.ostia_ras_mm, heart.artery_labels, heart.branch_labels)
        for feature in ("all", *heart.variant.features):
            scores[feature][seed] = scored, heart.variant.dominance
    return scores


def row(variant, scored):
    return (
        variant,
        len(scored),
        sum(each.is_right for each, _ in scored),
        sum(not each.is_right and not each.grave_doubts and not each.gaps for each, _ in scored),
        f"{np.mean([each.class_share for each, _ in scored]):.0%}",
        sum(each.class_share >= 0.9 for each, _ in scored),
        sum(each.dominance == dominance for each, dominance in scored),
    )


def real_row(name):
    folder = DATA / ("atlas" if name == "atlas" else f"hearts/{name}")
    arteries = read_label_map(folder / "arteries.nii.gz")
    classes = read_label_map(folder / "branches.nii.gz").labels if (folder / "branches.nii.gz").exists() else None
    scored = score(arteries.mask, real_heart(name)[1], arteries.labels, classes)
    in_class = "" if classes is None else f"{scored.class_share:.1%}"
    return name, f"{scored.ostium_error_mm:.1f} mm", f"{scored.artery_share:.1%}", in_class


def tables():
    scores = scores_by_variant()
    header = "Variant", "Hearts", "Right", "Wrong and not doubted", "Voxels in class", "Hearts over 90%", "Dominance"
    yield markdown(header, *(row(variant, list(scores[variant].values())) for variant in sorted(scores)))
    yield markdown(("Heart", "Worse ostium", "Voxels in their artery", "Voxels in class"), *map(real_row, THIN_HEARTS))


if __name__ == "__main__":
    print(*tables(), sep="\n\n")

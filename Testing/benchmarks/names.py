"""How often ostia, arteries and branches are right on varied phantoms: python -m Testing.benchmarks.names"""

from collections import defaultdict

import numpy as np

from CoronaryTopologyLib.phantom.varied import make_varied_phantom
from Testing.anatomy.answers import Score, score

FRESH_SEEDS = range(5000, 5200)  # the rules were developed on seeds under 1000


def scores_by_variant(seeds=FRESH_SEEDS):
    scores = defaultdict(dict)
    for seed in seeds:
        heart = make_varied_phantom(seed)
        scored = score(heart.mask, heart.ostia_ras_mm, heart.artery_labels, heart.branch_labels)
        for feature in ("all", *heart.variant.features):
            scores[feature][seed] = scored, heart.variant.dominance
    return scores


def row(scored: list[tuple[Score, str]]):
    return {
        "hearts": len(scored),
        "ostia, arteries and no gap": sum(each.is_right for each, _ in scored),
        "no grave doubt": sum(not each.grave_doubts for each, _ in scored),
        "voxels in the right class": round(100 * np.mean([each.class_share for each, _ in scored]), 1),
        "90% of them": sum(each.class_share >= 0.9 for each, _ in scored),
        "dominance": sum(each.dominance == dominance for each, dominance in scored),
    }


if __name__ == "__main__":
    scores = scores_by_variant()
    rows = {feature: row(list(scores[feature].values())) for feature in sorted(scores)}
    print("| Variant |", " | ".join(rows["all"]), "|")
    for feature, figures in rows.items():
        print(f"| {feature} |", " | ".join(map(str, figures.values())), "|")
    for seed, (scored, _) in scores["all"].items():
        if not scored.is_right:
            print(seed, scored)

"""How many random cuts of real trees are found: python -m Testing.benchmarks.cuts"""

from collections import Counter
from itertools import islice

from CoronaryTopologyLib import evaluate, read_mask
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.phantom.heart import make_phantom
from Testing.cuts import distance_to, seeded_cuts
from Testing.shared_data import DATA, imagecas, imagecas_expected

CUTS_PER_CASE = 60


def count_cuts(cuts_per_case):
    counts = Counter()
    for case in (1, 2):
        reference, ostia = TracedMask(imagecas(case)), imagecas_expected(case)["ostia_ras_mm"]
        for cut in islice(seeded_cuts(reference.mask, ostia.values(), seed=case), cuts_per_case):
            compared, alone = evaluate(cut.mask, reference), evaluate(cut.mask)
            counts["cuts"] += 1
            counts["located within 6 mm"] += distance_to(compared.breaks[:1], cut.site_ras_mm) <= 6
            counts["the only break reported"] += len(compared.breaks) == 1
            counts["lower BCS"] += compared.metrics.bcs < 1
            counts["suspected with no reference"] += distance_to(alone.breaks, cut.site_ras_mm) <= 6
    return counts


if __name__ == "__main__":
    for what, count in count_cuts(CUTS_PER_CASE).items():
        print(f"{what}: {count}")
    intact = [imagecas(1), imagecas(2), read_mask(DATA / "atlas" / "arteries.nii.gz")]
    intact += [make_phantom(seed).mask for seed in range(20)]
    print(f"false alarms on {len(intact)} intact trees: {sum(len(evaluate(mask).breaks) for mask in intact)}")

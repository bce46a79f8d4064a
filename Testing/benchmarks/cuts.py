"""How many random cuts of real trees are found: python -m Testing.benchmarks.cuts"""

from collections import Counter
from itertools import islice

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.evaluation.traced import TracedMask
from Testing.benchmarks.tables import markdown
from Testing.cuts import distance_to, seeded_cuts
from Testing.shared_data import THICK_HEARTS, THIN_HEARTS, real_heart

CUTS = {"thick": (THICK_HEARTS, 30), "thin": (THIN_HEARTS, 20)}
"""The hearts, and how many cuts each gets."""


def count_cuts(hearts, cuts_per_heart):
    counts = Counter()
    for seed, name in enumerate(hearts, start=1):
        mask, ostia = real_heart(name)
        reference = TracedMask(mask)
        for cut in islice(seeded_cuts(mask, ostia.values(), seed), cuts_per_heart):
            traced = TracedMask(cut.mask)
            compared, alone = evaluate(traced, reference), evaluate(traced)
            counts["cuts"] += 1
            counts["located within 6 mm"] += distance_to(compared.breaks[:1], cut.site_ras_mm) <= 6
            counts["the only break reported"] += len(compared.breaks) == 1
            counts["lower BCS"] += compared.metrics.bcs < 1
            counts["suspected with no reference"] += distance_to(alone.breaks, cut.site_ras_mm) <= 6
    return counts


def tables():
    thick, thin = (count_cuts(*arguments) for arguments in CUTS.values())
    yield markdown(("", "Two thick hearts", "Six thin ones"), *((what, thick[what], thin[what]) for what in thick))


if __name__ == "__main__":
    print(*tables(), sep="\n\n")

"""How well gaps are read on the CT, and mended: python -m Testing.benchmarks.gaps [FIRST_SEED [HEARTS]]

Of each five hearts, two have nine gaps anywhere. The other three have one in each artery, so that its FFR is that
gap's doing; two of those are scanned by the varied phantom's own renderer.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from CoronaryTopologyLib import evaluate, repair
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.topology.components import label_pieces
from Testing.benchmarks.tables import markdown
from Testing.lumen.damage import KINDS, damage
from Testing.lumen.hearts import heart
from Testing.lumen.varied import damage_varied
from Testing.mending.baselines import BASELINES
from Testing.mending.scoring import joined, true_and_false

FIRST_SEED, HEARTS = 11000, 60
VERDICTS = (*KINDS, "unclear", "not found")
AFTER = {
    "stenosis": "a stenosis two voxels wide reads within 10 points",
    "FFR, open": "open gap: FFR within 0.03",
    "FFR, narrowed": "throat of 1.2 mm or more: FFR within 0.08",
    "positive kept": "an FFR under 0.75 is not called negative",
}
REPAIRS = ("repair, CTA", "repair, no CTA")


def case_of(seed):
    kinds = np.roll(KINDS, seed).tolist()
    if seed % 5 < 2:
        return damage(heart(seed), seed, kinds * 3)
    return damage(heart(2 * seed), seed, kinds, one_per_artery=True) if seed % 5 == 2 else damage_varied(seed, kinds)


def nearest(findings, gap):
    """The finding at this gap, if there is one."""
    line = gap.stretch(gap.erased_mm[0] - 3, gap.erased_mm[1] + 3)
    near = [each for each in findings if np.linalg.norm(line - each.position_ras_mm, axis=1).min() < 3]
    return min(near, key=lambda each: np.linalg.norm(gap.point() - each.position_ras_mm), default=None)


def break_across(breaks, gap):
    """The break whose two ends lie on either side of the gap's middle. A gap at a fork makes several."""

    def detour_mm(each):
        ends = np.array(each.ends_ras_mm)
        return np.linalg.norm(ends - gap.point(), axis=1).sum() - np.linalg.norm(ends[1] - ends[0])

    return min((each for each in breaks if each.ends_ras_mm and detour_mm(each) < 4), key=detour_mm, default=None)


def count_readings(case, counts):
    cut = replace(case.damaged, voxels=case.damaged.voxels - case.decoys)
    breaks = evaluate(cut, cta=case.cta, settings=case.ostia).breaks
    for gap in case.gaps:
        verdict = found.ct if (found := break_across(breaks, gap)) else "not found"
        counts["read", gap.kind, verdict] += 1
        counts["severe", verdict == "open"] += gap.stenosis >= 0.7


def count_joins(case, method, voxels, counts):
    for gap, is_joined in zip(case.gaps, joined(case, voxels), strict=True):
        counts[method, "occlusion" if gap.kind == "no lumen" else "lumen", is_joined] += 1
    for kind, count in zip(("true", "false"), true_and_false(case, voxels), strict=True):
        counts[method, kind] += count


def count_flow(case, method, flow, truth, counts):
    for gap in case.gaps:
        wanted, found = (each.territories.get(gap.artery) for each in (truth, flow))
        if gap.kind == "no lumen" or wanted is None or wanted.min_ffr is None:
            continue
        error = abs(found.min_ffr - wanted.min_ffr) if found and found.min_ffr else np.inf
        if gap.kind == "open" or gap.throat_mm >= 1.2:
            counts[method, f"FFR, {gap.kind}", error <= (0.03 if gap.kind == "open" else 0.08)] += 1
        if wanted.min_ffr < 0.75:
            counts[method, "positive kept", not found or found.decision != "negative"] += 1
        if gap.kind == "narrowed" and gap.throat_mm >= 2 * case.damaged.grid.spacing_mm.max():
            lesion = nearest(flow.lesions + flow.mild_lesions, gap)
            counts[method, "stenosis", bool(lesion and abs(lesion.diameter_stenosis - gap.stenosis) <= 0.1)] += 1


def count_case(case):
    counts, traced = Counter(), TracedMask(case.damaged)
    count_readings(case, counts)
    counts["decoys"] = int(label_pieces(case.decoys).max(initial=-1)) + 1
    truth = evaluate(case.truth, settings=case.ostia).flow.prediction if len(case.gaps) <= 3 else None
    for method, cta in zip(REPAIRS, (case.cta, None), strict=True):
        done = repair(traced, cta, settings=case.ostia)
        count_joins(case, method, done.mask.voxels, counts)
        if truth:
            count_flow(case, method, done.after.flow.prediction, truth, counts)
    for method, mend in BASELINES.items():
        count_joins(case, method, mend(case.damaged), counts)
    return counts


def count_all(first_seed=FIRST_SEED, hearts=HEARTS):
    return sum((count_case(case_of(seed)) for seed in range(first_seed, first_seed + hearts)), Counter())


def tables(counts):
    def share(*key):
        return f"{counts[*key, True]} of {counts[*key, True] + counts[*key, False]}"

    def false_joins(method):
        return f"{counts[method, 'false']} of {counts[method, 'true'] + counts[method, 'false']}"

    yield markdown(
        ("Truth", *VERDICTS), *((kind, *(counts["read", kind, verdict] for verdict in VERDICTS)) for kind in KINDS)
    )
    yield f"Of the occlusions and the stenoses of 70% or more, {share('severe')} read `open`."
    yield f"The masks hold {counts['decoys']} decoys."
    yield markdown(
        ("Method", "Gaps with a lumen joined", "Occlusions joined", "False joins"),
        *((each, share(each, "lumen"), share(each, "occlusion"), false_joins(each)) for each in (*REPAIRS, *BASELINES)),
    )
    yield markdown(
        ("After repair", *REPAIRS), *((words, *(share(each, key) for each in REPAIRS)) for key, words in AFTER.items())
    )


if __name__ == "__main__":
    print(*tables(count_all(*map(int, sys.argv[1:]))), sep="\n\n")

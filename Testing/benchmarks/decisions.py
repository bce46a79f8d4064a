"""Decisions on healthy and narrowed hearts: python -m Testing.benchmarks.decisions [FIRST_SEED [PHANTOMS]]"""

import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.geometry.lines import arc_mm
from CoronaryTopologyLib.phantom.varied import Stenosis, make_varied_phantom
from Testing.benchmarks.tables import markdown
from Testing.resaving import resampled, roughened
from Testing.shared_data import THICK_HEARTS, THIN_HEARTS, real_heart
from Testing.stenoses import planted, proximal_site
from Testing.throats import drawn_stenosis

FIRST_SEED, PHANTOMS = 22000, 200
"""The model was developed on other seeds."""
MAIN_ARTERIES = ("LAD", "LCx", "RCA")
OSTIAL_MM = (1, 5)
HAS_A_LESION = ("imagecasx-814",)


def is_caught(result, artery):
    """Positive, or with a listed gap."""
    territory = result.flow.prediction.territories[artery]
    return territory.decision == "positive" or any(each.territory in (artery, "LM") for each in result.breaks)


def narrowed_proximally(seed, artery, stenosis, length_mm, random):
    """The lesion may be in a fork, but not where the branch's root holds the throat open."""
    while True:
        lesion = Stenosis(artery, stenosis, at=random.uniform(0.08, 0.25), length_mm=length_mm)
        if drawn_stenosis(heart := make_varied_phantom(seed, stenoses=[lesion])) > 0.74:
            return heart


def check_real_heart(name, random):
    """Yields what was checked, whether it held, and the case in words."""
    mask, _ = real_heart(name)
    intact = evaluate(mask)
    tree, healthy = intact.centrelines.prediction, name not in HAS_A_LESION
    if healthy:
        yield "no lesion: negative", intact.flow.prediction.decision == "negative", name
    for artery in tree.main_paths:
        at_mm, length_mm = proximal_site(tree, artery, random), random.choice([6, 10, 14])
        for stenosis in (0.3, 0.8 if name in THICK_HEARTS else 0.75, 0.88, 0.97)[not healthy :]:
            result = evaluate(planted(mask, tree, artery, at_mm, stenosis, length_mm)[0])
            case = f"{name}: {stenosis:.0%} in the {artery}, {at_mm:.0f} mm down and {length_mm} mm long"
            if stenosis == 0.3:
                yield "30%: negative", result.flow.prediction.decision == "negative", case
            else:
                yield "75 to 100%: positive, or a listed gap", is_caught(result, artery), case
    narrowed = planted(mask, tree, "LAD", proximal_site(tree, "LAD", random), 0.72, 10)[0]
    for each in (mask, narrowed):
        yield from check_resaved(each, f"{name}, {'intact' if each is mask else 'narrowed'}", random)
    for artery in sorted({"LAD", "RCA"} & set(tree.main_paths)) * healthy:
        at_mm, length_mm = proximal_site(tree, artery, random, OSTIAL_MM), random.choice([4, 6, 10])
        mild, tight = (planted(mask, tree, artery, at_mm, each, length_mm)[0] for each in (0.3, 0.8))
        yield from check_ostial(mild, tight, f"{name}: {artery}, {at_mm:.1f} mm down and {length_mm} mm long")


def check_ostial(mild, tight, case):
    yield "30% at an ostium: negative", evaluate(mild).flow.prediction.decision == "negative", case
    yield "80% at an ostium: not negative", evaluate(tight).flow.prediction.decision != "negative", case


def check_phantom(seed, random):
    heart, artery = make_varied_phantom(seed), MAIN_ARTERIES[seed % 3]
    yield "no lesion: negative", evaluate(heart.mask).flow.prediction.decision == "negative", f"phantom {seed}"
    length_mm, tight = random.choice([4, 6, 10, 14]), 0.75 if seed % 2 else random.uniform(0.75, 1)
    narrowed = narrowed_proximally(seed, artery, tight, length_mm, random)
    lesion = narrowed.stenoses[0]
    mild = make_varied_phantom(seed, stenoses=[replace(lesion, diameter_stenosis=0.3)])
    yield "30%: negative", evaluate(mild.mask).flow.prediction.decision == "negative", f"phantom {seed}: {lesion}"
    caught = is_caught(evaluate(narrowed.mask), artery)
    yield "75 to 100%: positive, or a listed gap", caught, f"phantom {seed}: {lesion}"
    if seed % 20 == 0:
        yield from check_resaved(heart.mask, f"phantom {seed}", random)
    if seed % 2:
        artery = "LM" if seed % 4 == 1 and not heart.variant.no_left_main else "RCA"
        whole_mm = arc_mm(next(each for each in heart.vessels if each.name == artery).points_ras_mm)[-1]
        at, length_mm = min(random.uniform(*OSTIAL_MM) / whole_mm, 0.5), random.choice([4, 6, 10])
        lesions = (Stenosis(artery, each, at=at, length_mm=length_mm) for each in (0.3, 0.8))
        mild, tight = (make_varied_phantom(seed, stenoses=[each]).mask for each in lesions)
        yield from check_ostial(mild, tight, f"phantom {seed}: {artery}, {at * whole_mm:.1f} mm down")


def check_resaved(mask, name, random):
    before = evaluate(mask).flow.prediction
    if before.decision == "indeterminate" or 0.75 <= before.min_ffr <= 0.85:
        return
    forms = {f"{spacing} mm": resampled(mask, spacing) for spacing in (0.25, 0.5, 0.7)}
    for form, each in (forms | {"rough": roughened(mask, random.integers(1000))}).items():
        after = evaluate(each).flow.prediction
        case = f"{name}, {form}: {before.min_ffr:.2f} to {after.min_ffr}, because {after.decision_reason}"
        yield "saved again: no flip", after.decision in (before.decision, "indeterminate"), case
        yield "saved again: not indeterminate", after.decision != "indeterminate", case


def tally(check, hearts):
    """For each kind of check, whether it held each time. The cases in which it did not go to stderr."""
    outcomes = defaultdict(list)
    for number, heart in enumerate(hearts):
        for what, holds, case in check(heart, np.random.default_rng(heart if isinstance(heart, int) else number)):
            outcomes[what].append(bool(holds))
            if not holds:
                print(f"Not so: {what}. {case}", file=sys.stderr, flush=True)
    return {what: f"{sum(each)} of {len(each)}" for what, each in outcomes.items()}


def tables(first_seed=FIRST_SEED, phantoms=PHANTOMS):
    real = tally(check_real_heart, THICK_HEARTS + THIN_HEARTS)
    synthetic = tally(check_phantom, range(first_seed, first_seed + phantoms))
    rows = ((what, real.get(what, ""), synthetic.get(what, "")) for what in real | synthetic)
    yield markdown(("", "Real hearts", "Phantoms"), *rows)


if __name__ == "__main__":
    print(*tables(*map(int, sys.argv[1:])), sep="\n\n")

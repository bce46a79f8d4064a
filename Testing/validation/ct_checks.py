"""Checks of a whole mask against its CT: on drawn CTAs of phantoms and real trees, and on the real scan."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib import evaluate
from CoronaryTopologyLib.phantom.varied import Stenosis, make_varied_phantom
from Testing.lumen import mesenteric, wrong_masks
from Testing.lumen.damage import damage, erased_by
from Testing.lumen.renderer import Scene
from Testing.stenoses import main_line, planted, proximal_site
from Testing.throats import drawn_stenosis
from Testing.validation.floors import DIAMETER, FALSE_ALARMS, RANKING
from Testing.validation.hearts import (
    MAIN_ARTERIES,
    Outcome,
    arteries_of,
    intact,
    is_healthy,
    is_phantom,
    negative,
    not_negative,
    phantom,
)

NEAR_MM = 6.0
TRUTH = "points_ras_mm", "radii_mm"
HIDDEN, INVENTED = ("hidden stenosis", "calcium"), ("false stenosis",)
FORMS = {"right": lambda mask: mask, "thick": wrong_masks.thicker, "smoothed": wrong_masks.smoothed}


def is_listed(result, kinds, site):
    return any(each.kind in kinds and math.dist(each.position_ras_mm, site) <= NEAR_MM for each in result.mismatches)


def check_healthy(heart, random):
    """One scan, with the right mask, a pinched one, one cut short, and one that is wrong all over."""
    traced, plain = intact(heart)
    mask, line = traced.mask, plain.centrelines.prediction
    cta = phantom(heart).cta if is_phantom(heart) else Scene(mask, random).scan()
    right = evaluate(traced, cta=cta)
    if is_healthy(heart):
        yield negative("a right mask: healthy is negative", right, str(heart))
    yield from _widths_and_ffr(heart, right, plain, f"{heart}, healthy")
    wrong = {}
    for artery in arteries_of(heart, 60)[:1]:
        stenosis, length_mm = random.uniform(0.55, 0.72), random.uniform(5, 12)
        pinched, site = planted(mask, line, artery, proximal_site(line, artery, random), stenosis, length_mm)
        result = wrong[pinched] = evaluate(pinched, cta=cta)
        if any(math.dist(each.position_ras_mm, site) <= NEAR_MM for each in result.flow.prediction.lesions):
            holds = (
                is_listed(result, INVENTED, site) and result.flow.prediction.territories[artery].decision != "positive"
            )
            yield "an invented lesion is seen through", holds, f"{heart}: {artery}, {stenosis:.0%}"
        radius_mm = main_line(line, artery)[1]
        if (wide_mm := np.flatnonzero(radius_mm >= 0.9).max(initial=0) / 10 - 20) > 30:
            short, end = wrong_masks.cut_short(mask, line, artery, random.uniform(30, min(wide_mm, 90)))
            result = wrong[short] = evaluate(short, cta=cta)
            yield "an artery that is cut short runs on", is_listed(result, ("runs on",), end), f"{heart}: {artery}"
    forms = [wrong_masks.thicker, wrong_masks.thinner, wrong_masks.smoothed]
    for form in [forms[heart // 3 % 3]] if is_phantom(heart) else forms:
        other = form(mask)
        result = wrong[other] = evaluate(other, cta=cta)
        yield from _widths_and_ffr(heart, result, plain, f"{heart}, {form.__name__}")
    for each, result in {mask: right, **wrong}.items():
        dice = 2 * mask.voxels.contains(each.voxels.keys).sum() / (len(each.voxels) + len(mask.voxels))
        yield Outcome(RANKING, True, str(heart), figure=(result.metrics.ct_agreement or 0, dice))


def check_phantom_lesion(seed, random):
    """One in five is an occlusion, and one in three is calcified."""
    whole, artery = phantom(seed), MAIN_ARTERIES[seed % 3]
    stenosis = 1.0 if random.random() < 0.2 else random.uniform(0.55, 0.85)
    lesion = Stenosis(artery, stenosis, random.uniform(0.08, 0.4), random.uniform(4, 14), random.random() < 1 / 3)
    heart = make_varied_phantom(seed, stenoses=[lesion])
    site, case = heart.stenoses_ras_mm[0], f"{seed}: {lesion}"
    cta = _with_patch(whole.cta, heart.scanned(around=site, reach_mm=18))
    form = random.choice(list(FORMS))
    hidden = evaluate(FORMS[form](whole.mask) if form != "right" else intact(seed)[0], cta=cta)
    drawn = 1.0 if stenosis == 1 else drawn_stenosis(heart)
    vessel = whole.vessels[1 + MAIN_ARTERIES.index(artery)]
    if drawn >= 0.6 and vessel.radii_mm[vessel.sample_at(lesion.at)] >= 0.75:
        yield "a hidden lesion of 60% or more is listed", is_listed(hidden, HIDDEN, site), f"{case}, {form}"
    truth = evaluate(heart.mask, cta=cta) if stenosis < 1 else None
    yield from _decisions(truth, hidden, [artery] * (stenosis == 1), f"{case}, {form}")


def check_real_lesions(heart, random):
    for _ in range(3):
        kinds = ["narrowed", "narrowed", random.choice(["narrowed", "no lumen"])]
        case = damage(intact(heart)[0].mask, random.integers(2**31), kinds, one_per_artery=True, tightest_mm=0.5)
        form = random.choice(list(FORMS))
        hidden = evaluate(FORMS[form](case.healthy), cta=case.cta, settings=case.ostia)
        for each in (each for each in case.gaps if each.stenosis >= 0.6 and each.radius_mm >= 0.8):
            words = f"{heart}: {each.stenosis:.0%} of {2 * each.radius_mm:.1f} mm over {each.lesion_mm:.0f}, {form}"
            yield "a hidden lesion of 60% or more is listed", is_listed(hidden, HIDDEN, each.point()), words
        yield from _decisions(evaluate(case.truth, cta=case.cta, settings=case.ostia), hidden, [], f"{heart}, {form}")


def _with_patch(cta, patch, rim=6):
    """A phantom's scan is the same outside its lesion, and dear to draw. The patch's rim is blurred wrongly."""
    corner = np.rint(cta.grid.to_index(patch.grid.to_ras([0, 0, 0]))).astype(int)
    low, high = np.maximum(corner + rim, 0), np.minimum(corner + patch.grid.shape - rim, cta.grid.shape)
    values = cta.values.copy()
    values[tuple(map(slice, low, high))] = patch.values[tuple(map(slice, low - corner, high - corner))]
    return replace(cta, values=values)


def _decisions(truth, hidden, occluded, case):
    """`truth` is of the right mask, whose own FFR is the true one."""
    for artery in occluded:
        yield not_negative("a true FFR under 0.75 is not negative", hidden, artery, case)
    for artery, true in truth.flow.prediction.territories.items() if truth else ():
        if true.min_ffr is not None and true.min_ffr < 0.75 and hidden.flow.prediction.territories.get(artery):
            yield not_negative("a true FFR under 0.75 is not negative", hidden, artery, case)
        if true.min_ffr is not None and true.min_ffr < 0.70:
            words = f"{case}: {true.decision_reason}"
            yield "a right mask: under 0.70 is positive", true.decision == "positive", words
    if truth:
        yield from _ffr(hidden, truth, case)


def _widths_and_ffr(heart, result, truth, case):
    line, true_line = result.centrelines.prediction, truth.centrelines.prediction
    if line.ct is None:
        return
    if is_phantom(heart):
        points, true_mm = (np.concatenate([getattr(each, key) for each in phantom(heart).vessels]) for key in TRUTH)
    else:
        points, true_mm = np.array(true_line.points_ras_mm), np.array(true_line.radius_mm)
    away_mm, nearest = KDTree(points).query(line.points_ras_mm)
    errors_mm = 2 * (np.array(line.ct.radius_mm, float) - true_mm[nearest])
    errors_mm = errors_mm[(true_mm[nearest] >= 0.75) & (away_mm < 1) & np.isfinite(errors_mm)]
    yield Outcome(DIAMETER, True, case, figure=(float(errors_mm @ errors_mm), len(errors_mm)))
    yield from _ffr(result, truth, case)


def _ffr(result, truth, case):
    flow = truth.flow.prediction
    thin = {each.territory for each in flow.lesions if each.min_diameter_mm < 1.2}
    for artery in (each for each in MAIN_ARTERIES if each not in thin and "LM" not in thin):
        true, shown = flow.territories[artery], result.flow.ct and result.flow.ct.territories[artery]
        if true.status == "perfused" and true.min_ffr is not None:
            holds = bool(shown and shown.min_ffr is not None and abs(shown.min_ffr - true.min_ffr) <= 0.05)
            words = f"{case}: {artery}, {shown and shown.min_ffr} for {true.min_ffr:.2f}"
            yield "the CT's FFR is within 0.05", holds, words


def check_real_scan(_, random, rounds=6):
    cta, traced, settings = mesenteric.scan()
    anatomy, result = traced.anatomy(settings), evaluate(traced, cta=cta, settings=settings)
    wide = anatomy.tree.carrying & (anatomy.taper.healthy_radius_mm >= 1)
    vessels = anatomy.tree.vessels
    false = [each for each in result.mismatches if each.kind in HIDDEN and wide[vessels.node_at(each.position_ras_mm)]]
    yield Outcome(FALSE_ALARMS, True, "", figure=(len(false), anatomy.tree.step_mm[wide].sum() / 1000))
    for _ in range(rounds):
        sites = mesenteric.sites(random, 8, 0.65)
        narrowed = evaluate(traced, cta=mesenteric.with_lesions(cta, sites), settings=settings)
        pinched = evaluate(mesenteric.pinched(traced.mask, sites), cta=cta, settings=settings)
        voxels = traced.mask.voxels
        for each in sites:
            voxels -= erased_by(each, traced.mask, random)
        cut = evaluate(replace(traced.mask, voxels=voxels), traced, cta=cta, settings=settings)
        for each in sites:
            site, case = each.point(), f"{2 * each.radius_mm:.1f} mm wide at {each.point().round()}"
            yield "a planted 65% stenosis is listed", is_listed(narrowed, HIDDEN, site), case
            if any(math.dist(lesion.position_ras_mm, site) <= NEAR_MM for lesion in pinched.flow.prediction.lesions):
                yield "a pinch is seen through", is_listed(pinched, INVENTED, site), case
            for gap in [gap for gap in cut.breaks if gap.ct and math.dist(gap.position_ras_mm, site) <= NEAR_MM][:1]:
                yield "an open gap reads open", gap.ct == "open", f"{case}: {gap.ct_reading.reason}"


REAL_CHECKS = (check_healthy, check_real_lesions)
PHANTOM_CHECKS = (check_healthy, check_phantom_lesion)
SCAN_CHECKS = (check_real_scan,)

"""Checks of the flow model. Each takes a heart and a random generator, and yields outcomes."""

import math

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.evaluation.perfusion import solve_physiological
from CoronaryTopologyLib.settings import ARTERIES
from Testing.resaving import halved, repeated, resampled, roughened
from Testing.stenoses import main_line, planted, thinned, width_left
from Testing.validation.hearts import arteries_of, intact, is_phantom, is_thick, not_negative

SHORTEST_MM = 60
"""Of a main vessel that gets a lesion."""
SAME_FFR = 0.005
FORMS = ("resampled", "upsampled", "roughened")


def check_diffuse(heart, random):
    """Every other time, the artery's side branches keep their width."""
    traced, before = intact(heart)
    line = before.centrelines.prediction
    for artery in arteries_of(heart, SHORTEST_MM):
        nodes = np.array(line.artery) == artery
        if main_only := random.random() < 0.5:
            nodes &= np.isin(np.arange(len(nodes)), line.main_paths[artery])
        narrowed = thinned(traced.mask, line, 1 - 0.45 * nodes)
        after = evaluate(narrowed)
        was, now = (each.flow.prediction.territories[artery] for each in (before, after))
        lower = now.min_ffr is not None and now.min_ffr < was.min_ffr
        case = f"{heart}: {artery}{' alone' * main_only}, from {_words(was)} to {_words(now)}"
        outcome = not_negative("45% thinner all along: not negative, or lower on a thick label", after, artery, case)
        yield outcome._replace(holds=outcome.holds or (is_thick(heart) and lower))
        if now.status == "perfused":
            yield "45% thinner all along: a lower FFR", lower, case


def check_stretch(heart, random):
    traced, before = intact(heart)
    line = before.centrelines.prediction
    for artery in arteries_of(heart, SHORTEST_MM):
        path = np.array(line.main_paths[artery])
        points = np.array(line.points_ras_mm)[path]
        depth_mm = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
        length_mm, stenosis = random.uniform(10, 0.6 * depth_mm[-1]), random.uniform(0.15, 0.5)
        start_mm = random.uniform(0, depth_mm[-1] - length_mm - 15)
        width = np.ones(len(line.parent))
        width[path] -= stenosis * np.interp(depth_mm - start_mm, [0, 3, length_mm - 3, length_mm], [0, 1, 1, 0])
        after = evaluate(thinned(traced.mask, line, width)).centrelines.prediction
        beyond = (depth_mm > start_mm + length_mm + 2) & (depth_mm < depth_mm[-1] - 5)
        now = np.array(after.ffr, float)[KDTree(after.points_ras_mm).query(points[beyond])[1]]
        rise = np.nan_to_num(now - np.array(line.ffr, float)[path[beyond]], nan=-1).max()  # a cut leaves no FFR
        case = f"{heart}: {stenosis:.0%} over {length_mm:.0f} mm from {start_mm:.0f} mm of the {artery}, {rise:+.3f}"
        yield "a narrowed stretch: FFR is no higher beyond it", rise <= SAME_FFR, case


def check_resolution(heart, random):
    """A lesion of 30 to 75%, saved again. Where that parts the mask, a gap speaks for it instead."""
    before = intact(heart)[1]
    held = Settings(demand_ml_s=before.settings.demand_ml_s)
    for artery in arteries_of(heart, SHORTEST_MM):
        lesion = Lesion(heart, artery, random.uniform(0.3, 0.75), random)
        true = lesion.exact_ffr(held)
        for form in FORMS[heart % 3 :][:1] if is_phantom(heart) else FORMS:
            mask = saved_again(lesion.mask, form, random)
            result = evaluate(mask, settings=held)
            now = result.flow.prediction.territories[artery]
            case = f"{lesion}, {form}: exactly {true:.3f}, read {_words(now)}"
            if lesion.is_connected(result) and now.min_ffr is not None:
                low, high = now.min_ffr_range
                yield "demand held: the interval holds the exact FFR", low <= true <= high, case
                if true < 0.7:
                    yield "exact FFR under 0.70: positive", now.min_ffr <= 0.8, case


def saved_again(mask, form, random):
    if form == "resampled":
        return resampled(mask, random.choice([0.25, 0.5, 0.7]))
    if form == "roughened":
        return roughened(mask, random.integers(1000))
    return repeated(resampled(mask, 0.7), mask.grid.spacing_mm / (1 + is_halved(mask)))


def check_halved(heart, random):
    """A mask that is already coarse is left out."""
    traced, before = intact(heart)
    if is_halved(traced.mask):
        return
    lesions = [Lesion(heart, artery, random.uniform(0.4, 0.8), random) for artery in arteries_of(heart, SHORTEST_MM)]
    for case, mask in {heart: traced.mask, **{each: each.mask for each in lesions}}.items():
        was, now = (
            each.flow.prediction for each in (before if case == heart else evaluate(mask), evaluate(halved(mask)))
        )
        holds = {was.decision, now.decision} != {"positive", "negative"}
        yield "halved in-plane: no flip", holds, f"{case}: from {_words(was)} to {_words(now)}"


REAL_CHECKS = PHANTOM_CHECKS = (check_diffuse, check_stretch, check_resolution, check_halved)


def is_halved(mask):
    return mask.grid.spacing_mm[0] > 0.6


class Lesion:
    """Planted 15 to 50 mm from the ostium, clear of forks, where a branch's root would hold it open."""

    def __init__(self, heart, artery, stenosis, random):
        self.heart, self.artery, self.stenosis, self.length_mm = heart, artery, stenosis, random.choice([4, 6, 10, 14])
        self.traced, result = intact(heart)
        self.line = result.centrelines.prediction
        self.axis = main_line(self.line, artery)[0]
        is_fork = np.bincount(np.add(self.line.parent, 1), minlength=len(self.line.parent) + 1)[1:] > 1
        to_fork_mm = KDTree(np.array(self.line.points_ras_mm)[is_fork]).query(self.axis[150:500])[0]
        self.at_mm = 15 + random.choice(np.flatnonzero(to_fork_mm >= min(5, to_fork_mm.max()))) / 10
        self.mask = planted(self.traced.mask, self.line, artery, self.at_mm, stenosis, self.length_mm)[0]

    def __str__(self):
        return f"{self.heart}: {self.stenosis:.0%} over {self.length_mm} mm, {self.at_mm:.0f} mm down the {self.artery}"

    def is_connected(self, result):
        site = self.axis[round(10 * self.at_mm)]
        return all(math.dist(each.position_ras_mm, site) > self.length_mm / 2 + 3 for each in result.breaks)

    def exact_ffr(self, settings):
        """The artery's, with the lesion's formula applied to the intact heart's radii and not to its voxels."""
        anatomy = self.traced.anatomy(settings)
        away_mm, sample = KDTree(self.axis).query(anatomy.tree.vessels.points_ras_mm)
        along_mm = np.where(away_mm < 0.6, sample / 10 - self.at_mm, np.inf)
        along_mm -= along_mm[np.abs(along_mm).argmin()]  # so that a node has the throat
        left = width_left(along_mm, [(-self.length_mm / 2, self.length_mm, self.stenosis)])
        solution = solve_physiological(anatomy, anatomy, anatomy.tree.vessels.radius_mm * left, settings)
        return solution.minimum(solution.ffr, anatomy.names == ARTERIES.index(self.artery))


def _words(flow):
    if flow.min_ffr is None:
        return "no FFR"
    return "{:.3f} ({:.3f} to {:.3f}; {:.0%})".format(flow.min_ffr, *flow.min_ffr_range, flow.probability_positive)

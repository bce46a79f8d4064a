"""Where the arteries of a varied phantom run. Places are (angle, level), as `Chambers.epicardium` has them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..names import Branch
from .chambers import ANTERIOR_GROOVE, POSTERIOR_GROOVE, Chambers, unit
from .growth import Growth
from .variants import Variant
from .vessels import STEP_MM, Vessel

LM, LAD, LCX, RCA = range(4)
_FRONT, _CRUX = ANTERIOR_GROOVE - 3, POSTERIOR_GROOVE + 3
_LEFT_GROOVE, _RIGHT_GROOVE = -0.04, -0.08  # the levels of the atrioventricular grooves
_TRIES = 12


def grow_varied(heart: Chambers, variant: Variant, rng: np.random.Generator) -> list[Vessel]:
    """The four main arteries in the order of ARTERIES, then their side branches, parents first."""
    while True:
        tree = Growth(heart, rng, winding_mm=rng.uniform(0.4, 3.2))
        lcx_end, rca_end = _groove_ends(variant, rng)
        _left_trunks(tree, variant, lcx_end)
        _right_trunk(tree, variant, min(rca_end, _CRUX))
        if _inferior_branches(tree, variant, lcx_end, rca_end) and _left_branches(tree, variant, lcx_end):
            _right_branches(tree, variant, rca_end)
            if variant.many_branches:
                _twigs(tree)
            return tree.with_radii()


def _groove_ends(variant: Variant, rng: np.random.Generator) -> tuple[float, float]:
    """The angles at which the left and the right tree leave the atrioventricular groove."""
    if variant.dominance == "left":
        return _CRUX - 360, _CRUX - 7 if variant.meeting_tips else rng.uniform(112, 140)
    if variant.dominance == "shared":
        return -rng.uniform(150, 170), _CRUX
    rca_end = rng.uniform(188, 220)
    return rca_end - 360 + rng.uniform(7, 11) if variant.meeting_tips else -rng.uniform(75, 122), rca_end


def _left_trunks(tree: Growth, variant: Variant, lcx_end: float) -> None:
    heart, rng = tree.heart, tree.rng
    ostium, outwards = heart.ostia[0], heart.sinus_directions[0]
    levels = (0.14, 0.25, 0.36, 0.48, 0.6, 0.74, rng.uniform(0.84, 0.95))
    lad = tree.over(
        *((_FRONT, level) for level in levels), fat_mm=rng.uniform(0, 7) * np.array([0.7, 1, 1, 0.7, 0.4, 0.2, 0])
    )
    if rng.random() < 0.4:  # round the apex
        lad = np.vstack([lad, tree.over((_FRONT, 1.0), (_FRONT, rng.uniform(1.08, 1.18)))])
    angles = np.linspace(-rng.uniform(38, 58), lcx_end, round((-25 - lcx_end) / 22))
    lcx = tree.over(*((angle, _LEFT_GROOVE) for angle in angles))
    if variant.no_left_main:
        tree.trunk("LM", [])
        apart = unit(np.cross(outwards, heart.aortic_axis)) * rng.uniform(0.8, 3.2)
        apart *= np.sign(apart @ (lad[0] - lcx[0]))
        tree.trunk("LAD", [ostium + apart, ostium + 4 * outwards + apart + 1.5 * unit(apart), lad])
        tree.trunk("LCx", [ostium - apart, ostium + 4 * outwards - apart - 1.5 * unit(apart), lcx])
        return
    between = (lad[0] + lcx[0]) / 2 - ostium
    length_mm = min(rng.uniform(4, 19), 0.7 * float(np.linalg.norm(between)))
    fork = ostium + length_mm * unit(outwards + 1.5 * unit(between) + rng.uniform(-0.3, 0.3, 3))
    tree.trunk("LM", [ostium, ostium + 0.3 * length_mm * unit(outwards + unit(fork - ostium)), fork])
    fork = tree.vessels[LM].points_ras_mm[-1]
    tree.trunk("LAD", [fork, lad], LM)
    tree.trunk("LCx", [fork, lcx], LM)


def _right_trunk(tree: Growth, variant: Variant, end: float) -> None:
    heart, rng = tree.heart, tree.rng
    left, right = heart.sinus_directions[:2]
    groove = tree.over(*((angle, _RIGHT_GROOVE) for angle in np.linspace(80, end, round((end - 60) / 20))))
    if variant.rca_from_left_sinus:
        # It leaves at a slant, and runs round the front of the aorta.
        share = rng.uniform(0.32, 0.48) + 0.08 * variant.no_left_main
        start = heart.on_aorta(unit(left + share * (right - left)))
        middle = heart.on_aorta(unit(left + (share + 1) / 2 * (right - left)), 4.5)
        knots = [start, middle, heart.on_aorta(right, 6)]
    else:
        start = heart.ostia[1]
        rise = rng.uniform(-0.3, 0.9) * heart.aortic_axis  # up to a shepherd's crook
        knots = [start, start + rng.uniform(5, 9) * unit(right + rise + rng.uniform(-0.25, 0.25, 3))]
    tree.trunk("RCA", [*knots, groove])


def _first(grow: Callable[[], int | None]) -> int | None:
    """A branch's course is random, so one that is crowded out gets other tries."""
    return next((grown for _ in range(_TRIES) if (grown := grow()) is not None), None)


def _descending(
    tree: Growth, name: str, kind: Branch, parent: int, origin: int, angle: float, level: float, swing: float
) -> int | None:
    """A branch that leaves (angle, level) for the apex, and on its way swings round by about `swing` degrees."""

    def grow() -> int | None:
        drop, turn = min(tree.rng.uniform(0.25, 0.55), 0.82 - level), swing * tree.rng.uniform(0.7, 1.3)
        stations = [(angle + turn * share**0.6, level + drop * share) for share in (0.25, 0.6, 1)]
        return tree.branch(name, kind, parent, origin, tree.over(*stations))

    return _first(grow)


def _inferior_branches(tree: Growth, variant: Variant, lcx_end: float, rca_end: float) -> bool:
    """The PDA and the posterolateral branch, which make the dominance. False if one found no room."""
    descending = partial(_descending, tree)
    if variant.dominance == "left":
        angle = -tree.rng.uniform(145, 168)
        pda = descending("L-PDA", "L-PDA", LCX, tree.last(LCX), _CRUX, _LEFT_GROOVE, 2)
        pla = descending("L-PLA", "L-PLA", LCX, tree.nearest(LCX, angle, _LEFT_GROOVE), angle, _LEFT_GROOVE, -5)
        return None not in (pda, pla)
    pda = descending("R-PDA", "R-PDA", RCA, tree.last(RCA), _CRUX, _RIGHT_GROOVE, 2)
    if variant.dominance == "shared":
        pla = descending("L-PLA", "L-PLA", LCX, tree.last(LCX), lcx_end, _LEFT_GROOVE, -8)
        if variant.meeting_tips:
            onward = tree.over(((_CRUX + lcx_end + 360) / 2 - 3, -0.07), (lcx_end + 350, -0.06))
            tree.branch("AV groove", "R-PLA", RCA, tree.last(RCA), onward)
        return None not in (pda, pla)
    stations = [((_CRUX + rca_end) / 2, -0.09), (rca_end, -0.04)]
    if not variant.meeting_tips:
        stations += [(rca_end + 7, 0.1), (rca_end + 9, tree.rng.uniform(0.2, 0.45))]
    pla = tree.branch("R-PLA", "R-PLA", RCA, tree.last(RCA), tree.over(*stations))
    if pla is not None and variant.meeting_tips:
        descending("R-PLA twig", "R-PLA", pla, tree.last(pla) * 3 // 5, rca_end - 12, -0.06, 8)
    return None not in (pda, pla)


def _left_branches(tree: Growth, variant: Variant, lcx_end: float) -> bool:
    """False if a branch that the variant needs found no room."""
    rng, descending = tree.rng, partial(_descending, tree)
    early_on = rng.choice([LAD, LCX]) if variant.early_branches and not variant.ramus else None
    early = round(rng.uniform(6, 10) / STEP_MM)
    if variant.ramus and descending("ramus", "ramus", LM, tree.last(LM), -18, 0.04, -30) is None:
        return False

    level, kinds = rng.uniform(0.14, 0.26), list[Branch](["D1", "D2", "other"])
    for number in range(rng.integers(1, 3) + variant.many_branches):
        origin = tree.nearest(LAD, _FRONT, level)
        if number == 0 and early_on == LAD:
            origin, level = early, 0.05
        if descending(f"D{number + 1}", kinds[0], LAD, origin, _FRONT, level, -46 + 7 * number) is not None:
            kinds.pop(0)
        level += rng.uniform(0.13, 0.22)

    angle, kinds = -rng.uniform(52, 72), ["OM1", "OM2", "other"]
    for number in range(rng.integers(1, 3) + variant.many_branches):
        origin = tree.nearest(LCX, angle, _LEFT_GROOVE)
        if number == 0 and early_on == LCX:
            origin, angle = early, -38
        fits = angle > max(lcx_end + 18, -118)
        if fits and descending(f"OM{number + 1}", kinds[0], LCX, origin, angle, _LEFT_GROOVE, -14) is not None:
            kinds.pop(0)
        angle -= rng.uniform(22, 38)
    return True


def _right_branches(tree: Growth, variant: Variant, rca_end: float) -> None:
    heart, rng = tree.heart, tree.rng
    for name, angle, chance in (("AM", rng.uniform(102, 120), 0.5), ("RV", rng.uniform(80, 92), 0.2)):
        if angle < rca_end - 12 and (variant.many_branches or rng.random() < chance):
            _descending(tree, name, "other", RCA, tree.nearest(RCA, angle, _RIGHT_GROOVE), angle, _RIGHT_GROOVE, -8)

    def high_branch(name: str, along_mm: float, first: np.ndarray, then: np.ndarray) -> int | None:
        origin = round(along_mm / STEP_MM)
        bend = tree.vessels[RCA].points_ras_mm[origin] + 9 * unit(first + rng.uniform(-0.4, 0.4, 3))
        end = bend + rng.uniform(8, 24) * unit(then + rng.uniform(-0.4, 0.4, 3))
        return tree.branch(name, "other", RCA, origin, np.array([bend, end]))

    up, (left, right, back), apex = heart.aortic_axis, heart.sinus_directions, heart.axes[2]
    if variant.early_branches or (variant.many_branches and rng.random() < 0.5):
        along_mm = rng.uniform(2.5, 7) if variant.early_branches else rng.uniform(8, 16)
        _first(partial(high_branch, "conus", along_mm, up + 0.6 * right + 0.4 * apex, apex + 0.6 * up + 0.4 * right))
    if variant.many_branches and rng.random() < 0.4:
        _first(partial(high_branch, "SA nodal", rng.uniform(14, 24), back + 0.4 * up, back - 0.3 * left + 0.5 * up))


def _twigs(tree: Growth) -> None:
    """Septal branches, and a fork on some of the longer side branches."""
    rng = tree.rng
    for number, vessel in enumerate(list(tree.vessels)):
        if number > RCA and vessel.branch != "other" and len(vessel.radii_mm) * STEP_MM > 40 and rng.random() < 0.5:
            origin = round(rng.uniform(0.35, 0.6) * tree.last(number))
            start, onward = vessel.points_ras_mm[[origin, min(origin + 60, tree.last(number))]]
            aside = rng.choice([-1, 1]) * unit(np.cross(onward - start, start - tree.heart.at(0, 0, 25)))
            knots = start + np.outer([0.4, 1], onward - start) + np.outer([5, 9], aside)
            tree.branch(f"{vessel.name} twig", vessel.branch, number, origin, knots)
    for number, level in enumerate(np.sort(rng.uniform(0.15, 0.6, rng.integers(1, 4)))):
        reach = rng.uniform(38, 60)
        knots = np.array([tree.heart.in_septum(_FRONT + share * reach, level + share * 0.1) for share in (0.4, 1)])
        tree.branch(f"S{number + 1}", "other", LAD, tree.nearest(LAD, _FRONT, level), knots)

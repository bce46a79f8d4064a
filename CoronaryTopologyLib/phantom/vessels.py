"""The centrelines of a right-dominant coronary tree, laid over the ventricles."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from ..errors import InputError
from ..names import Branch
from ..settings import ARTERIES, Artery
from .chambers import ANTERIOR_GROOVE, POSTERIOR_GROOVE, Chambers, unit

STEP_MM = 0.25
_STUMP_MM = 1.5  # the lumen closes over this length on either side of an occlusion
_LIFT_MM = 3.5  # the arteries run in the fat, clear of the muscle


@dataclass(frozen=True)
class Stenosis:
    """A smooth narrowing of a main artery."""

    artery: Artery
    diameter_stenosis: float
    """The share of the diameter that is lost at the throat: 0.7 for a 70% stenosis. 1 occludes the whole length."""
    at: float = 0.3
    """Where the throat lies, as a fraction of the artery's length."""
    length_mm: float = 10.0
    calcified: bool = False
    """Whether the scan shows calcium there."""

    def __post_init__(self) -> None:
        if self.artery not in ARTERIES:
            raise InputError(f"{self.artery!r} is not an artery; choose from {', '.join(ARTERIES)}.")
        if not (0 <= self.diameter_stenosis <= 1 and 0 <= self.at <= 1 and self.length_mm > 0):
            raise InputError(f"{self} needs diameter_stenosis and at between 0 and 1, and a positive length.")


@dataclass(frozen=True, eq=False)
class Vessel:
    """N samples, STEP_MM apart, from the vessel's origin to its end."""

    name: str
    artery: Artery
    points_ras_mm: np.ndarray
    radii_mm: np.ndarray
    branch: Branch = "other"
    parent: int = -1
    origin: int = 0
    """In a varied phantom: its class, the number of the vessel that it leaves, and that vessel's sample there."""

    def sample_at(self, fraction: float) -> int:
        return round(fraction * (len(self.radii_mm) - 1))

    def part(self, samples: np.ndarray) -> "Vessel":
        return replace(self, points_ras_mm=self.points_ras_mm[samples], radii_mm=self.radii_mm[samples])

    def narrowed(self, stenosis: Stenosis) -> "Vessel":
        from_throat_mm = (np.arange(len(self.radii_mm)) - self.sample_at(stenosis.at)) * STEP_MM
        profile = np.cos(np.pi * np.clip(from_throat_mm / stenosis.length_mm, -0.5, 0.5)) ** 2
        if stenosis.diameter_stenosis == 1:
            profile = np.clip(1 - (np.abs(from_throat_mm) - stenosis.length_mm / 2) / _STUMP_MM, 0, 1) ** 2
        return replace(self, radii_mm=self.radii_mm * (1 - stenosis.diameter_stenosis * profile))


def grow_vessels(heart: Chambers, rng: np.random.Generator) -> list[Vessel]:
    """The four main arteries in the order of ARTERIES, then their side branches."""
    calibre = rng.uniform(0.95, 1.1)

    def course(*stations: tuple[float, float]) -> np.ndarray:
        """Points over the epicardium at (angle, level), each a little off its mark."""
        angles, levels = np.transpose(stations) + rng.uniform(-1, 1, (2, len(stations))) * [[3], [0.012]]
        return heart.epicardium(angles, levels, _LIFT_MM)

    def vessel(name: str, artery: Artery, knots: list[np.ndarray], first_mm: float, last_mm: float) -> Vessel:
        points = curve(np.vstack(knots))
        return Vessel(name, artery, points, calibre * np.linspace(first_mm, last_mm, len(points)))

    def branch(name: str, parent: Vessel, first_mm: float, origin: tuple, *stations: tuple[float, float]) -> Vessel:
        start = np.linalg.norm(parent.points_ras_mm - course(origin), axis=1).argmin()
        return vessel(name, parent.artery, [parent.points_ras_mm[start], course(*stations)], first_mm, 0.85)

    left, right = heart.ostia
    left_sinus, right_sinus, _ = heart.sinus_directions
    fork = left + rng.uniform(9, 14) * unit(left_sinus + np.array([-0.9, 0.55, -0.3]))
    front, back = ANTERIOR_GROOVE - 3, POSTERIOR_GROOVE + 3
    lad_course = course(*((front, level) for level in (0.1, 0.22, 0.34, 0.47, 0.6, 0.75, rng.uniform(0.9, 1.0))))
    lcx_course = course(*((angle, -0.04) for angle in (-35, -60, -85, -110, -rng.uniform(135, 150))))
    rca_course = course(*((angle, -0.08) for angle in (78, 98, 118, 138, 160)), (rng.uniform(178, 186), -0.02))
    lm = vessel("LM", "LM", [left, left + 3 * left_sinus, fork], 2.25, 2.1)
    lad = vessel("LAD", "LAD", [fork, lad_course], 1.85, 0.95)
    lcx = vessel("LCx", "LCx", [fork, lcx_course], 1.7, 1.0)
    rca = vessel("RCA", "RCA", [right, right + 6 * right_sinus, rca_course], 1.95, 1.2)

    def reach(shortest: float) -> float:
        return shortest + rng.uniform(0, 0.12)

    branches = [
        branch("D1", lad, 1.25, (front, 0.13), (-12, 0.2), (-28, 0.3), (-38, reach(0.42))),
        branch("D2", lad, 1.05, (front, 0.34), (-8, 0.43), (-16, reach(0.56))),
        branch("OM1", lcx, 1.25, (-62, -0.04), (-72, 0.09), (-76, 0.25), (-78, reach(0.42))),
        branch("AM", rca, 1.1, (104, -0.08), (106, 0.08), (102, 0.2), (98, reach(0.32))),
        branch("PDA", rca, 1.2, (156, -0.08), (back, 0.08), (back + 2, 0.25), (back + 2, reach(0.42))),
    ]
    optional = [
        branch("OM2", lcx, 1.05, (-105, -0.04), (-115, 0.08), (-120, reach(0.24))),
        branch("RV", rca, 1.0, (78, -0.08), (72, 0.07), (66, reach(0.18))),
    ]
    return [lm, lad, lcx, rca, *branches, *(each for each in optional if rng.random() < 0.7)]


def curve(knots: np.ndarray) -> np.ndarray:
    """A smooth line through the knots, sampled evenly."""
    chords = _distances_mm(knots)
    spline = CubicSpline(chords, knots, bc_type="natural")
    fine = np.linspace(0, chords[-1], 1000)
    arc = _distances_mm(spline(fine))
    return spline(np.interp(np.linspace(0, arc[-1], round(arc[-1] / STEP_MM) + 1), arc, fine))


def _distances_mm(points: np.ndarray) -> np.ndarray:
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())

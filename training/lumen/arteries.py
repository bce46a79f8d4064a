"""Random arteries, as seen from a course that is not quite theirs: a mask's, or a guess across a gap."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from CoronaryTopologyLib.lumen.course import STEP_MM

FINE = 2  # slices drawn for each section
SLICE_MM = STEP_MM / FINE
WITH_A_GAP = 0.45


@dataclass(frozen=True, eq=False)
class Artery:
    """Arrays have an entry for each slice. A place across the course is a complex number, in mm."""

    at_mm: np.ndarray
    gap: slice
    """In sections. It is empty if a mask gives the whole course."""
    axis: np.ndarray
    """The middle of the healthy vessel."""
    centres: np.ndarray
    """The middle of the lumen."""
    healthy_mm: np.ndarray
    walls_mm: np.ndarray
    """The healthy radius, with the wavering of a real vessel."""
    lost: np.ndarray
    """The share of that which plaque takes."""
    lesion_mm: tuple[float, float]
    """Its middle and length."""
    forks: list[tuple[int, float]]
    """The slice and the radius of each branch."""
    has_ended: bool
    """What is lost is no plaque: the course runs on where there is no artery."""

    @property
    def radii_mm(self) -> np.ndarray:
        return self.walls_mm * (1 - self.lost)


def direction(rng: np.random.Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def wavering(count: int, length_mm: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth complex noise, each part of about unit size."""
    sigma = length_mm / SLICE_MM
    noise = ndimage.gaussian_filter1d(rng.standard_normal((2, count + 80)), sigma, mode="wrap", truncate=3)
    return (noise[0, :count] + 1j * noise[1, :count]) * np.sqrt(3.5 * sigma)


def random_artery(sections: int, rng: np.random.Generator) -> Artery:
    at_mm, has_gap = np.arange(sections * FINE) * SLICE_MM, rng.random() < WITH_A_GAP
    gap = _gap(sections, rng) if has_gap else slice(0, 0)
    first_mm, last_mm = (gap.start * STEP_MM, (gap.stop - 1) * STEP_MM) if has_gap else (-4, at_mm[-1] + 4)

    healthy_mm, forks = _calibre(at_mm, gap, rng)
    walls_mm = healthy_mm * np.exp(rng.uniform(0, 0.09) * wavering(len(at_mm), rng.uniform(0.7, 3), rng).real)
    middle_mm = rng.uniform(first_mm, last_mm) / 2 + rng.uniform(first_mm, last_mm) / 2
    radius_mm, kinds = np.interp(middle_mm, at_mm, walls_mm), (0.28, 0.54) if has_gap else (0.12, 0.5)
    lost, length_mm = _lesion(at_mm - middle_mm, radius_mm, last_mm - first_mm, kinds, rng)
    if has_ended := not has_gap and rng.random() < 0.05:
        lost = ((at_mm - rng.uniform(-15, at_mm[-1])) / rng.uniform(0.3, 6)).clip(0, 1)
    if rng.random() < 0.15:
        lost = np.maximum(lost, rng.uniform(0, 0.6) * _bump(at_mm - rng.choice(at_mm), rng.uniform(3, 12)))

    axis = rng.uniform(0.02, 0.2) * wavering(len(at_mm), rng.uniform(0.8, 3), rng)
    if has_gap and rng.random() < 0.5:
        axis += _straying(at_mm, (first_mm, last_mm), middle_mm, rng)
    elif not has_gap:  # a mask's centreline is drawn aside by a fork, and by calcium or plaque that it takes in
        axis += rng.uniform(0, 0.3) * healthy_mm.clip(max=1.3) * wavering(len(at_mm), rng.uniform(2, 6), rng)
        for place_mm in [middle_mm, *(at_mm[at] for at, _ in forks)]:
            axis += direction(rng) * 0.8 * rng.random() ** 2 * healthy_mm * _bump(at_mm - place_mm, rng.uniform(4, 12))
    aside = direction(rng) * rng.choice([0, rng.uniform(0, 0.95)]) * walls_mm * lost * (lost.max() < 1)
    axis -= aside * rng.choice([has_gap, rng.random()])
    lesion_mm = middle_mm, length_mm
    return Artery(at_mm, gap, axis, axis + aside, healthy_mm, walls_mm, lost, lesion_mm, forks, has_ended)


def _gap(sections: int, rng: np.random.Generator) -> slice:
    stumps = np.where(rng.random(2) < 0.8, rng.integers(12, 23, 2), rng.integers(0, 12, 2))
    stumps = (stumps * min(1, (sections - rng.integers(5, 12)) / (stumps.sum() + 1))).astype(int)
    return slice(int(stumps[0]), sections - int(stumps[1]))


def _calibre(at_mm: np.ndarray, gap: slice, rng: np.random.Generator) -> tuple[np.ndarray, list[tuple[int, float]]]:
    """A vessel tapers, and steps down at each fork by Murray's law."""
    radius_mm = 0.45 * 7 ** (rng.random() ** 1.2)
    healthy_mm, forks = radius_mm * np.exp(rng.normal(0.005, 0.006) * (at_mm.mean() - at_mm)), []
    for _ in range(rng.choice(3, p=[0.35, 0.45, 0.2])):
        at = gap.start * FINE if rng.random() < 0.15 else int(rng.integers(len(at_mm)))
        share = 0.35 * 9 ** (rng.random() ** 1.7)
        forks.append((at, min(share * healthy_mm[at], 2.5)))
        upstream = 0.5 - 0.5 * np.tanh((at_mm - at_mm[at]) / rng.uniform(0.4, 2))
        healthy_mm = healthy_mm * (1 + (forks[-1][1] / healthy_mm[at]) ** 2.6) ** (upstream / 2.6)
    return healthy_mm.clip(max=3.4), forks


def _straying(at_mm: np.ndarray, gap_mm: tuple[float, float], lesion_mm: float, rng: np.random.Generator) -> np.ndarray:
    """A first guess at the course may cut a bend, or step aside at the lesion, where the artery is faint."""
    if rng.random() < 0.4:
        length_mm = rng.uniform(5, max(gap_mm[1] - gap_mm[0], 6) + 2)
        aside = (rng.uniform(1, 2.5) * _bump(at_mm - lesion_mm - rng.normal(), length_mm)).clip(max=1)
        return aside * direction(rng) * rng.uniform(0.3, min(0.28 * length_mm, 3.6))
    across = np.interp(at_mm, gap_mm, [0, np.pi])
    waves = sum(np.sin(n * across) * direction(rng) * rng.uniform(0, 1.3) / n**1.5 for n in (1, 2, 3))
    return min(0.35 * (gap_mm[1] - gap_mm[0]), 4.5) * rng.random() * waves * np.abs(np.sin(across)) ** rng.random()


def _bump(from_middle_mm: np.ndarray, length_mm: float) -> np.ndarray:
    return np.cos(np.pi * (from_middle_mm / length_mm).clip(-0.5, 0.5)) ** 2


def _lesion(
    from_middle_mm: np.ndarray, radius_mm: float, gap_mm: float, kinds: tuple[float, float], rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The share of the radius that is lost in each slice, and the lesion's length.

    `kinds` are the share of occlusions, and that of occlusions and mild lesions or none.
    """
    kind = rng.random()
    if kind < kinds[0]:
        length_mm = 2.5 + max(gap_mm - 3, 1) * rng.random() ** 2
        tapers_mm = np.where(rng.random(2) < 0.5, 0.05, rng.uniform(0.3, 3, 2))[(from_middle_mm > 0).astype(int)]
        return (1 - (np.abs(from_middle_mm) - length_mm / 2) / tapers_mm).clip(0, 1), length_mm
    if kind < kinds[1]:
        stenosis = rng.choice([0, rng.uniform(0, 0.45)], p=[0.45, 0.55])
    else:
        thinnest_mm = 0.26 if kind < 0.95 else 0.12
        stenosis = 1 - (thinnest_mm + max(0.6 * radius_mm - thinnest_mm, 0) * rng.random() ** 1.5) / radius_mm
    length_mm = 3 * 6 ** rng.random()
    flatness = rng.choice([1, rng.uniform(1, 3), 30], p=[0.65, 0.28, 0.07])
    shape = (flatness * _bump(from_middle_mm, length_mm) ** rng.uniform(0.7, 1.5)).clip(max=1)
    return max(stenosis, 0) * shape, length_mm

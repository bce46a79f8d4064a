"""An artery among fat, muscle, chambers, veins and calcium, in HU, before a scanner blurs it."""

import numpy as np
from scipy import ndimage

from CoronaryTopologyLib.lumen.network import OFFSETS_MM, PIXEL_MM

from .arteries import SLICE_MM, Artery, direction, wavering
from .scanners import smear

ACROSS_MM = OFFSETS_MM.astype(np.float32)
LURED = 0.5  # how often a course that strays has strayed on to something bright


def draw_tissues(artery: Artery, blood_hu: float, rng: np.random.Generator) -> np.ndarray:
    """(slices, pixels, pixels)."""
    canvas = _Canvas(artery, blood_hu, rng)
    canvas.surroundings()
    for _ in range(rng.choice(3, p=[0.4, 0.45, 0.15])):
        canvas.vein()
    canvas.wall_and_plaque()
    for _ in range(rng.choice(4, p=[0.35, 0.45, 0.15, 0.05] if artery.lost.max() > 0.4 else [0.55, 0.3, 0.1, 0.05])):
        canvas.calcium()
    canvas.branches()
    canvas.lumen()
    if rng.random() < 0.07:
        canvas.aorta()
    return canvas.values


def smooth_field(at_mm: np.ndarray, grain_mm: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of about unit size on all slices, in blobs of this width."""
    along, across = (
        smear(each, np.arange(each[0] - grain_mm, each[-1] + 2 * grain_mm, grain_mm), 0.7 * grain_mm).astype(np.float32)
        for each in (at_mm, OFFSETS_MM)
    )
    knots = 4 * rng.standard_normal((along.shape[1], across.shape[1], across.shape[1]), np.float32)
    return np.tensordot(along, across @ knots @ across.T, 1)


def _by_slice(values: np.ndarray | float) -> np.ndarray:
    return np.asarray(values, np.float32).reshape(-1, 1, 1)


def _offsets(line: np.ndarray, way: np.ndarray | complex) -> np.ndarray:
    """How far each pixel lies from the line, times the length of `way` and in its direction."""
    rows, columns = ACROSS_MM[:, None] - _by_slice(line.real), ACROSS_MM - _by_slice(line.imag)
    return rows * _by_slice(np.real(way)) + columns * _by_slice(np.imag(way))


def _from_line(line: np.ndarray, oval: complex = 0) -> np.ndarray:
    """Each pixel's distance from a line that may be slanted. `oval` squeezes that distance in its direction."""
    slope = ndimage.gaussian_filter1d(np.gradient(line, SLICE_MM), 2)
    slant = np.exp(1j * np.angle(slope))
    ways = slant / np.hypot(1, np.abs(slope).clip(max=1.5)), 1j * slant
    first, second = (_offsets(line, way + oval * way.conj()) for way in ways)
    return np.sqrt(first * first + second * second)


class _Canvas:
    def __init__(self, artery: Artery, blood_hu: float, rng: np.random.Generator) -> None:
        self.artery, self.blood_hu, self.rng = artery, blood_hu, rng
        self.gain = max(blood_hu / 700, 1)  # at a low keV, all that holds iodine is brighter, and fat is darker
        self.base_hu = self.gain * (rng.uniform(-120, -40) if rng.random() < 0.65 else rng.uniform(-40, 100))
        self.farthest = np.abs(artery.axis).argmax()
        self.strayed_mm = abs(artery.axis[self.farthest])
        self.to_course = -np.exp(1j * np.angle(artery.axis[self.farthest]))
        self.oval = direction(rng) * 0.2 * rng.random() ** 2
        self.from_axis_mm = _from_line(artery.axis, self.oval)
        self.beyond_wall_mm = self.from_axis_mm - _by_slice(artery.walls_mm)
        self.values = np.full(self.from_axis_mm.shape, self.base_hu, np.float32)

    def fill(self, depth_mm: np.ndarray, hu: np.ndarray | float, slices: slice = slice(None)) -> None:
        share = (0.5 + depth_mm * (1 / PIXEL_MM)).clip(0, 1)
        self.values[slices] += share * (_by_slice(hu) - self.values[slices])

    def surroundings(self) -> None:
        """Muscle may touch an artery. A chamber or a lung keeps its distance."""
        artery, rng = self.artery, self.rng
        field = smooth_field(artery.at_mm, rng.uniform(2, 6), rng)
        self.values += rng.uniform(0, 15) * field
        clear_mm = self.beyond_wall_mm - rng.uniform(0.6, 2.5)
        for _ in range(rng.choice(4, p=[0.2, 0.4, 0.25, 0.15])):
            slope = rng.normal() * rng.choice([0.05, 0.3, 2])
            edge_mm = artery.walls_mm + rng.uniform(-2, 2.5) + slope * (artery.at_mm - rng.choice(artery.at_mm))
            depth_mm = _offsets(artery.axis, direction(rng)) - _by_slice(edge_mm) + rng.normal(0, 0.7) * field
            kind = rng.random()
            if kind < 0.55:
                sleeve = rng.random() < 0.25
                self.fill(np.minimum(depth_mm, clear_mm) if sleeve else depth_mm, self.gain * rng.uniform(20, 150))
            elif kind < 0.7:
                self.fill(depth_mm, rng.uniform(-120, -40))
            if kind > 0.8 or kind < 0.15:
                self.fill(np.minimum(depth_mm + rng.uniform(-2, 3), clear_mm), self.blood_hu * rng.uniform(0.3, 1.1))
            elif kind > 0.7:
                self.fill(np.minimum(depth_mm, clear_mm), -800.0)

    def vein(self) -> None:
        """Beside the artery or across it."""
        artery, rng = self.artery, self.rng
        radius_mm, side = rng.uniform(0.5, 2.2), direction(rng)
        fat_mm = rng.uniform(0, 1.8)
        room_mm = self.strayed_mm - artery.walls_mm[self.farthest]
        if room_mm > 0.5 and rng.random() < LURED:
            side, radius_mm = self.to_course, min(room_mm * rng.uniform(0.6, 1.3), 2.2)
            fat_mm = max(room_mm - radius_mm, 0)
        wander = wavering(len(artery.at_mm), 4, rng) * rng.uniform(0, 0.5)
        line = artery.axis + side * (artery.walls_mm + radius_mm + np.abs(fat_mm + wander.real))
        from_middle_mm = artery.at_mm - rng.choice(artery.at_mm)
        slope = rng.normal() * rng.choice([0, 0.2, 2])
        if abs(slope) > 0.8:
            at = np.abs(from_middle_mm).argmin()
            self.rod(line[at], artery.at_mm[at], 1j * side * slope, 1, radius_mm, (-20, 20), self.vein_hu())
            return
        depth_mm = radius_mm - _from_line(line + 1j * side * (wander.imag + slope * from_middle_mm))
        self.fill(np.minimum(depth_mm, _by_slice(rng.uniform(4, 40) - np.abs(from_middle_mm))), self.vein_hu())

    def vein_hu(self) -> float:
        return self.blood_hu * (self.rng.uniform(0.2, 0.7) if self.rng.random() < 0.85 else self.rng.uniform(0.7, 1))

    def wall_and_plaque(self) -> None:
        artery, rng = self.artery, self.rng
        if rng.random() < 0.35:
            self.fill(rng.uniform(0.2, 0.7) - self.beyond_wall_mm, rng.uniform(0, 90))
        if rng.random() < 0.85 and not artery.has_ended:
            rim_mm = (
                rng.choice([0, rng.uniform(0, 0.6)])
                + rng.choice([0, rng.uniform(0, 0.3)]) * artery.walls_mm * artery.lost
            )
            hu = rng.uniform(-10, 125 * self.gain) if rng.random() < 0.78 else self.base_hu
            self.fill(_by_slice(np.where(artery.lost > 0.03, rim_mm, -9)) - self.beyond_wall_mm, hu)

    def calcium(self) -> None:
        """A spot, a spindle or a shell, in the wall or the plaque, and most often at the lesion."""
        artery, rng = self.artery, self.rng
        middle_mm, length_mm = artery.lesion_mm
        at_mm = middle_mm + rng.uniform(-0.5, 0.5) * rng.choice([1, length_mm, 25], p=[0.25, 0.55, 0.2])
        side, shape, hu = direction(rng), rng.random(), rng.uniform(1.2 * self.blood_hu, 1600 * self.gain)
        if self.strayed_mm > 0.5 and rng.random() < LURED:
            side, at_mm = self.to_course, artery.at_mm[self.farthest] + rng.normal()
        at, inward = np.abs(artery.at_mm - at_mm).argmin(), rng.choice([rng.random(), 1, 1])
        inner_mm = artery.walls_mm * (1 - inward * artery.lost)
        profile = np.sqrt((1 - ((artery.at_mm - at_mm) / rng.uniform(1, 6)) ** 2).clip(min=0))
        if shape < 0.4:
            radius_mm, half_mm = rng.uniform(0.3, 1.2), 2 * rng.random() ** 2
            away_mm = artery.walls_mm[at] * (1 - rng.random() * artery.lost.max()) + radius_mm * rng.uniform(0.5, 1.2)
            if artery.lost[at] == 1 and rng.random() < 0.2:
                away_mm *= rng.random()
            slope = np.gradient(artery.axis, SLICE_MM)[at]
            self.rod(artery.axis[at] + away_mm * side, at_mm, slope, 1, radius_mm, (-half_mm, half_mm), hu)
        elif shape < 0.8:
            radii_mm = (artery.walls_mm + rng.uniform(0.4, 1.8) - inner_mm) / 2 * profile
            line = artery.axis + side * (inner_mm + radii_mm * rng.uniform(0.7, 1.1))
            self.fill(_by_slice(np.where(profile > 0, radii_mm, -9)) - _from_line(line), hu)
        else:
            outer_mm = np.where(profile > 0, rng.uniform(0.3, 1.2) * profile, -9)
            depth_mm = np.minimum(_by_slice(outer_mm) - self.beyond_wall_mm, self.from_axis_mm - _by_slice(inner_mm))
            arc_mm = _offsets(artery.axis, side) - rng.uniform(-1.2, 0.9) * self.from_axis_mm
            self.fill(np.minimum(depth_mm, arc_mm), hu)

    def branches(self) -> None:
        artery, rng = self.artery, self.rng
        for at, radius_mm in artery.forks:
            if artery.lost[max(at - 8, 0) : at + 4].max() < 0.45:
                angle = rng.uniform(0.45, 1.9)
                way = np.sin(angle) * direction(rng), np.cos(angle)
                self.rod(artery.axis[at], artery.at_mm[at] - radius_mm, *way, radius_mm, (0, 20), self.blood_hu)

    def aorta(self) -> None:
        """The artery leaves its wall, at any slant."""
        artery, rng = self.artery, self.rng
        slant = _offsets(artery.axis, direction(rng) * 1.2 * rng.random() ** 2)
        self.fill(_by_slice(rng.uniform(-1, 4) - artery.at_mm) + slant, self.blood_hu * rng.uniform(0.95, 1.15))

    def lumen(self) -> None:
        """Contrast fades along an artery, and may be much fainter beyond an occlusion."""
        artery, rng = self.artery, self.rng
        hu = self.blood_hu * (1 + rng.normal(-0.002, 0.003) * artery.at_mm)
        if artery.lost.max() == 1 and rng.random() < 0.25:
            hu = hu * np.where(artery.at_mm > artery.lesion_mm[0], rng.uniform(0.4, 1), 1)
        rough_mm = rng.uniform(0, 0.08) * smooth_field(artery.at_mm, 0.6, rng) * _by_slice(1 - artery.lost)
        radii = artery.radii_mm / PIXEL_MM
        # The soft edge adds area, which counts in a thread of lumen.
        drawn_mm = (
            np.where(radii > 0.58, np.sqrt((radii**2 - 1 / 12).clip(min=0)), np.cbrt(3 * radii**2) - 0.5) * PIXEL_MM
        )
        self.fill(_by_slice(drawn_mm) + rough_mm - _from_line(artery.centres, self.oval), hu)

    def rod(
        self,
        place: complex,
        at_mm: float,
        across: complex,
        along: float,
        radius_mm: float,
        ends_mm: tuple[float, float],
        hu: float,
    ) -> None:
        """A straight tube with round ends, through a place in one slice."""
        way = np.array([along, across.real, across.imag], np.float32) / np.float32(np.hypot(along, abs(across)))
        reach_mm = at_mm + np.sort(np.multiply(ends_mm, way[0])) + [-radius_mm - PIXEL_MM, radius_mm + PIXEL_MM]
        slices = slice(*np.searchsorted(self.artery.at_mm, reach_mm))
        offsets = (
            _by_slice(self.artery.at_mm[slices] - at_mm),
            ACROSS_MM[:, None] - np.float32(place.real),
            ACROSS_MM - np.float32(place.imag),
        )
        ahead = offsets[0] * way[0] + (offsets[1] * way[1] + offsets[2] * way[2])
        nearest = ahead.clip(*ends_mm)
        squared = offsets[0] ** 2 + (offsets[1] ** 2 + offsets[2] ** 2) + nearest * (nearest - 2 * ahead)
        self.fill(radius_mm - np.sqrt(np.abs(squared)), hu, slices)

"""A CTA drawn from a mask, with its own contrast, blur, noise, tissues, veins and calcium for each seed."""

import numpy as np
from scipy import ndimage

from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image
from Testing.shapes import tube

MARGIN_MM = 9


def across(direction, random):
    """A random unit vector at right angles to `direction`."""
    vector = np.cross(direction, random.normal(size=3))
    return vector / np.linalg.norm(vector)


class Scene:
    """Tissues on the box round a mask. Arteries are drawn last, over all else but calcium."""

    def __init__(self, mask, random):
        self.mask, self.grid, self.random = mask, mask.grid, random
        margin = np.ceil(MARGIN_MM / self.grid.spacing_mm).astype(int)
        self.corner = mask.voxels.indices.min(axis=0) - margin
        shape = mask.voxels.indices.max(axis=0) + margin - self.corner
        self.blood_hu = random.uniform(280, 600)
        self.base_hu = random.uniform(-110, -50) if random.random() < 0.7 else random.uniform(-20, 70)
        self.values = np.full(shape, self.base_hu, np.float32)
        self.solid = np.zeros(shape, np.uint8)
        self.solid[self._at(mask.voxels)] = 1
        self.is_cavity = np.zeros(shape, bool)
        self.lesions, self.calcium = [], []

    def in_mask(self, points):
        indices = np.moveaxis(self.grid.to_index(points) - self.corner, -1, 0)
        return ndimage.map_coordinates(self.solid, indices, np.float32, order=1) >= 0.5

    def draw_lesion(self, voxels, lumen, plaque):
        """Some plaque is no denser than what surrounds the artery."""
        plaque_hu = self.random.uniform(10, 100) if self.random.random() < 0.75 else self.base_hu
        self.lesions.append((voxels, lumen, plaque, plaque_hu))

    def draw_vein(self, line, radius_mm):
        voxels = tube(line, radius_mm, self.grid)
        voxels = voxels[self._holds(voxels)]
        self.values[self._at(voxels)] = self.blood_hu * self.random.uniform(0.25, 0.6)
        return voxels

    def surround(self, gap):
        """Draw what lies beside a gap. Returns those parts of it that a network might take for artery."""
        random, heading, mistaken = self.random, gap.point(2) - gap.point(-2), []
        heading /= np.linalg.norm(heading)
        if random.random() < 0.6:  # the heart's wall, perhaps with a chamber behind it, and perhaps lung opposite
            inward = across(heading, random)
            at, offsets = self._box(gap.point(), 14)
            depth_mm = offsets @ inward - gap.radius_mm - random.uniform(-0.5, 2)
            self.values[at][depth_mm > 0] = random.uniform(50, 130)
            if random.random() < 0.4:
                sheltered = depth_mm > (gap.stretch(-14, 14) - gap.point()).dot(inward).max() + random.uniform(1.5, 3)
                self.values[at][sheltered] = self.blood_hu * random.uniform(0.4, 1)
                self.is_cavity[at] |= sheltered
            if random.random() < 0.2:
                lung = depth_mm < -2 * gap.radius_mm - random.uniform(3.5, 6)
                self.values[at][lung], self.is_cavity[at][lung] = -800, True
        if random.random() < 0.45:
            radius_mm, aside = random.uniform(0.7, 1.8), across(heading, random)
            line = gap.stretch(-random.uniform(4, 20), random.uniform(4, 20))[::20]
            if random.random() < 0.25:
                line = gap.point() + np.outer(
                    np.arange(-9, 10, 3), np.cross(heading, aside) + random.normal() * heading
                )
            line = line + aside * (gap.radius_mm + radius_mm + random.uniform(0.2, 1.5))
            first = random.integers(len(line) - 3)
            self.draw_vein(line, radius_mm)
            mistaken.append(tube(line[first : first + random.integers(3, 9)], radius_mm, self.grid))
        for _ in range(random.choice([0, 1, 2], p=[0.6, 0.3, 0.1])):
            at_mm, radius_mm = random.uniform(-0.5, 0.5) * gap.lesion_mm, random.uniform(0.5, 1.1)
            depth = random.random() * gap.stenosis  # how far into the plaque
            centre = gap.point(at_mm) + across(heading, random) * (gap.radius_mm * (1 - depth) + radius_mm)
            voxels = tube(centre + np.outer([-1, 1], heading) * random.uniform(0.05, 1.2), radius_mm, self.grid)
            self.calcium.append((voxels, random.uniform(650, 1400)))
            mistaken.append(voxels)
        return mistaken

    def scan(self):
        random, values, spacing_mm = self.random, self.values, self.grid.spacing_mm
        sleeve = self._at(self.mask.voxels.dilated(4))  # no artery runs bare through a chamber or a lung
        values[sleeve] = np.where(self.is_cavity[sleeve], self.base_hu, values[sleeve])
        if random.random() < 0.3:  # the artery's own wall
            values[self._at(self.mask.voxels.dilated(1))] = random.uniform(20, 70)
        for voxels, hu in self.calcium:
            values[self._at(voxels)] = hu
        fade = random.uniform(0, 0.25) / values.shape[2]  # contrast falls towards the apex
        blood_hu = self.blood_hu * (1 - fade * np.arange(values.shape[2])[::-1])
        outside = [values[self._at(voxels)] for voxels, *_ in self.lesions]
        at = self._at(self.mask.voxels)
        values[at] = blood_hu[at[2]]
        for (voxels, lumen, plaque, plaque_hu), tissue in zip(self.lesions, outside, strict=True):
            at = self._at(voxels)
            plaque = plaque * (tissue < 620)
            values[at] = lumen * blood_hu[at[2]] + plaque * plaque_hu + (1 - lumen - plaque) * tissue
        blur_mm = random.uniform(0.25, 0.6) * np.array([1, 1, random.uniform(1, 1.3)])
        ndimage.gaussian_filter(values, blur_mm / spacing_mm, output=values, truncate=3)
        noise = random.standard_normal((71, *values.shape[1:]), np.float32)
        if random.random() < 0.5:  # a reconstruction kernel correlates it
            noise = ndimage.gaussian_filter(noise, random.uniform(0.4, 0.8), mode="wrap", truncate=2.5)
        noise *= random.uniform(10, 40) / noise[:4].std()
        for start in range(0, len(values), len(noise)):
            values[start : start + len(noise)] += noise[: len(values) - start]
        affine = self.grid.affine.copy()
        affine[:3, 3] = self.grid.to_ras(self.corner)
        return Image(Grid(values.shape, affine), np.rint(values, out=values), "the drawn CTA")

    def _at(self, voxels):
        return tuple((voxels.indices - self.corner).T)

    def _holds(self, voxels):
        local = voxels.indices - self.corner
        return ((local >= 0) & (local < self.values.shape)).all(axis=1)

    def _box(self, centre, half_mm):
        """The slices of a cube round `centre`, and its voxels' offsets from there."""
        middle, half = self.grid.to_index(centre) - self.corner, half_mm / self.grid.spacing_mm
        low, high = (np.clip(middle + sign * half, 0, self.values.shape).astype(int) for sign in (-1, 1))
        indices = np.moveaxis(np.indices(high - low), 0, -1) + low + self.corner
        return tuple(map(slice, low, high)), self.grid.to_ras(indices) - centre

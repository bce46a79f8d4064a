"""What is solved: left trees, intact and with a lesion planted in a main artery; and tubes whose answer is known."""

import json
import shutil
from dataclasses import dataclass

from CoronaryTopologyLib import Settings, evaluate
from Testing.benchmarks.flow3d import foam
from Testing.benchmarks.flow3d.tree import exported_tree
from Testing.benchmarks.stenoses import DOWN, FROM_THE_ORIGIN
from Testing.shared_data import real_heart
from Testing.stenoses import narrowed_tube, planted

LESION_MM = 10


@dataclass(frozen=True)
class Case:
    heart: str
    artery: str = ""
    stenosis: float = 0
    at_mm: float = 0

    @property
    def name(self):
        return f"{self.heart}-{self.artery}-{100 * self.stenosis:.0f}" if self.stenosis else f"{self.heart}-intact"

    def tree(self, surface_path):
        mask, _ = real_heart(self.heart)
        if self.stenosis:
            line = evaluate(mask).centrelines.prediction
            mask, _ = planted(mask, line, self.artery, self.at_mm, self.stenosis, LESION_MM)
        return exported_tree(mask, Settings(), "ostium_left", surface_path)


@dataclass(frozen=True)
class Tube:
    diameter_mm: float
    stenosis: float = 0

    @property
    def name(self):
        return f"tube-{100 * self.stenosis:.0f}"

    def tree(self, surface_path):
        mask = narrowed_tube(self.diameter_mm, [(0, LESION_MM, self.stenosis)], DOWN)
        return exported_tree(mask, FROM_THE_ORIGIN, "ostium_right", surface_path)


REFINED = Case("vmr-0066-left", "LAD", 0.5, 45)
CASES = (
    Case("vmr-0066-left"),
    REFINED,
    Case("vmr-0066-left", "LCx", 0.7, 23),
    Case("imagecasx-905"),
    Case("imagecasx-905", "LCx", 0.5, 23),
    Case("imagecasx-905", "LCx", 0.7, 23),
    Case("hubmap-female"),
    Case("hubmap-female", "LCx", 0.5, 22),
    Case("hubmap-female", "LAD", 0.7, 38),
)
UNRESOLVED = Case("imagecasx-905", "LAD", 0.7, 20)
"""Its throat is under two voxels wide."""


def solved(case, out, fineness=1):
    """The tree and its 3D flow, which is kept in `out` and solved only if it is not there."""
    folder = out / f"{case.name}-{fineness}"
    kept = folder / "flow.json"
    if folder.exists() and not kept.exists():
        shutil.rmtree(folder)  # an interrupted solve
    tree = case.tree(folder / "constant/triSurface/lumen.stl")
    if not kept.exists():
        kept.write_text(json.dumps(foam.solve(tree, folder, fineness)))
    return tree, json.loads(kept.read_text())

"""The left trees that are solved, each intact and with a lesion planted in a main artery."""

import json
import shutil
from dataclasses import dataclass

from CoronaryTopologyLib import Settings, evaluate
from Testing.benchmarks.flow3d import foam
from Testing.benchmarks.flow3d.tree import exported_tree
from Testing.shared_data import real_heart
from Testing.stenoses import planted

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

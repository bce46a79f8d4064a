"""What is solved: real trees, intact and with a lesion planted in a main artery; and tubes whose answer is known."""

import json
import shutil
from dataclasses import dataclass

from CoronaryTopologyLib import Settings, evaluate, read_mask
from CoronaryTopologyLib.volumes.writing import write_mask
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
    ostium: str = "ostium_left"

    settings = Settings()

    @property
    def name(self):
        return f"{self.heart}-{self.artery}-{100 * self.stenosis:.0f}" if self.artery else f"{self.heart}-intact"

    def mask(self):
        mask, _ = real_heart(self.heart)
        if self.stenosis:
            line = evaluate(mask).centrelines.prediction
            mask, _ = planted(mask, line, self.artery, self.at_mm, self.stenosis, LESION_MM)
        return mask


@dataclass(frozen=True)
class Tube:
    diameter_mm: float
    stenosis: float = 0

    settings, ostium = FROM_THE_ORIGIN, "ostium_right"

    @property
    def name(self):
        return f"tube-{100 * self.stenosis:.0f}"

    def mask(self):
        return narrowed_tube(self.diameter_mm, [(0, LESION_MM, self.stenosis)], DOWN)


REFINED = Case("vmr-0066-left", "LAD", 0.5, 45)
DEVELOPED_ON = (
    REFINED,
    Case("imagecasx-905", "LCx", 0.5, 23),
    Case("hubmap-female", "LCx", 0.5, 22),
)
HELD_OUT = (
    Case("imagecasx-814"),
    Case("imagecasx-814", "LAD", 0.55, 25),
    Case("imagecasx-905", "RCA", ostium="ostium_right"),
    Case("hubmap-female", "RCA", ostium="ostium_right"),
)


def solved(case, out, fineness=1):
    """The mask, and its 3D flow with the conditions that it had. Both are kept in `out`, for any later model."""
    folder = out / f"{case.name}-{fineness}"
    mask_file, flow_file = folder / "mask.nii.gz", folder / "solved.json"
    if not flow_file.exists():
        shutil.rmtree(folder, ignore_errors=True)  # an interrupted solve
        mask = case.mask()
        tree = exported_tree(mask, case.settings, case.ostium, folder / "constant/triSurface/lumen.stl")
        write_mask(mask, mask_file)
        given = {
            "ostium": tree.ostium,
            "outlets": list(tree.outlets.values()),
            "points_ras_mm": (tree.points_lps_mm * [-1, -1, 1]).tolist(),
            "main_paths": {artery: path.tolist() for artery, path in tree.main_paths.items()},
        }
        flow_file.write_text(json.dumps(given | foam.solve(tree, folder, fineness)))
    return read_mask(mask_file), json.loads(flow_file.read_text())

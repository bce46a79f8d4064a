"""The record that goes beside a mended or traced mask: NAME.repair.json, format 1."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..evaluation.case import VERSIONS
from ..evaluation.result import Result
from ..settings import Position
from .case import Repair
from .findings import Refinement
from .tracing import Trace

FORMAT = 1  # a mask's reader takes `guessed_ras_mm` from it, and refuses a format above its provenance's


def record_of(done: Repair, cta_name: str | None) -> dict[str, Any]:
    refinement = done.refinement or Refinement((), 0, 0)
    return {
        "format": FORMAT,
        "inputs": {"mask": done.mask.name, "cta": cta_name},
        "versions": done.after.versions,
        "guide": done.guide,
        "warnings": done.warnings,
        "added_voxels": sum(join.added_voxels for join in done.joins) + refinement.added_voxels,
        "dropped_voxels": done.dropped_voxels + refinement.removed_voxels,
        "guessed_ras_mm": done.after.settings.guessed_ras_mm,
        "before": _state(done.before),
        "after": _state(done.after),
        "joins": [asdict(join) for join in done.joins],
        "refinement": done.refinement and asdict(refinement),
    }


def record_of_trace(done: Trace, points: Sequence[Position], mask_name: str | None, cta_name: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "inputs": {"mask": mask_name, "cta": cta_name},
        "versions": VERSIONS,
        "warnings": done.warnings,
        "added_voxels": done.added_voxels,
        "guessed_ras_mm": done.mask.provenance.guessed_ras_mm,
        "trace": {
            "points_ras_mm": points,
            "length_mm": done.length_mm,
            "guesses": [asdict(each) for each in done.guesses],
            "path_ras_mm": done.path_ras_mm,
            "radii_mm": done.radii_mm,
        },
    }


def _state(result: Result) -> dict[str, Any]:
    flow = result.flow.prediction
    return {
        "pieces": result.metrics.betti0,
        "breaks": [asdict(each) for each in result.breaks],
        "min_ffr": flow.min_ffr,
        "decision": flow.decision,
        "decision_reason": flow.decision_reason,
        "territories": {artery: asdict(each) for artery, each in flow.territories.items()},
    }

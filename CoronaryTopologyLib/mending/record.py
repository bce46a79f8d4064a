"""The record that goes beside a mended mask: NAME.repair.json, format 1."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..evaluation.result import Result
from ..settings import Position
from ..volumes.formats import volume_ending
from .case import Repair

FORMAT = 1


def record_path(mask_path: Path) -> Path:
    stem = mask_path.name[: len(mask_path.name) - len(volume_ending(mask_path) or mask_path.suffix)]
    return mask_path.with_name(f"{stem}.repair.json")


def record_of(done: Repair, cta_name: str | None) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "inputs": {"mask": done.mask.name, "cta": cta_name},
        "versions": done.after.versions,
        "guide": done.guide,
        "warnings": done.warnings,
        "added_voxels": sum(join.added_voxels for join in done.joins),
        "dropped_voxels": done.dropped_voxels,
        "guessed_ras_mm": done.after.settings.guessed_ras_mm,
        "before": _state(done.before),
        "after": _state(done.after),
        "joins": [asdict(join) for join in done.joins],
    }


def earlier_guesses(mask_path: Path) -> tuple[Position, ...]:
    """A mask cannot show that a width in it was guessed, so the record beside it is asked."""
    path = record_path(mask_path)
    if not path.is_file():
        return ()
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise InputError(
                f"{path} has format {record['format']}, from a newer CoronaryTopology. Upgrade to read it."
            )
        return tuple((float(right), float(front), float(up)) for right, front, up in record["guessed_ras_mm"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a readable record of a repair ({error!r}). Restore or remove it.") from error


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

"""Where nnU-Net leaves its predictions."""

from pathlib import Path

from ..errors import InputError
from .files import find_masks, natural_order


def find_predictions(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Each case's mask in a plain folder, a fold, or a trainer's folder of folds; and notes on what was taken."""
    folds = sorted((each for each in folder.glob("fold_*") if each.is_dir()), key=lambda at: natural_order(at.name))
    if not any((fold / "validation").is_dir() for fold in folds):
        if (folder / "validation").is_dir() and folder.resolve().name.startswith("fold_"):
            return find_masks(folder / "validation"), _seen_in_training(folder)
        if (folder / "postprocessed").is_dir() and (raw := find_masks(folder, subfolders=False)):
            return raw, ["The masks beside the folder postprocessed are taken, and not those in it."]
        return find_masks(folder), _seen_in_training(folder.resolve().parent)
    masks: dict[str, Path] = {}
    notes = []
    for fold in [each for each in folds if each.name != "fold_all"] or folds:
        found = find_masks(fold / "validation") if (fold / "validation").is_dir() else {}
        notes += _seen_in_training(fold) if found else [f"{fold.name} has no validation predictions yet."]
        if twice := next((case for case in found if case in masks), None):
            raise InputError(f"Case {twice} is both {masks[twice]} and {found[twice]}. Give one fold's folder.")
        masks |= found
    return masks, notes


def _seen_in_training(fold: Path) -> list[str]:
    return ["fold_all was trained on the cases that it predicts, so its scores are too good."] * (
        fold.resolve().name == "fold_all"
    )

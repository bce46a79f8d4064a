"""What kind of model a path holds. Only the standard library is needed, so Slicer can list models without torch."""

import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import InputError
from .archives import MAX_JSON_BYTES, Entry, children, entry_at, parent
from .checkpoint import read_checkpoint_info
from .named import TORCH_MODULES
from .nnunet_plans import checked_plans

DEPTH = 5  # reaches runs/BACKBONE/LOSS/SEED/best.safetensors in a study, and does not walk a whole disk
_FOLD = re.compile(r"fold_(\d+|all)")


@dataclass(frozen=True)
class ModelInfo:
    path: Path
    """Of this one model. It may lead into a zip."""
    kind: Literal["checkpoint", "nnunet", "cas-net"]
    name: str
    description: str
    weights: tuple[Entry, ...]
    """One file, or one for each fold."""
    phantom_only: bool = False

    @property
    def extra(self) -> str:
        return "nnunet" if self.kind == "nnunet" else "segment"

    @property
    def modules(self) -> tuple[str, ...]:
        """What running it imports. Each is its package's name too."""
        return (*TORCH_MODULES, *(["nnunetv2"] if self.kind == "nnunet" else []))


def describe_model(path: Path, folds: Collection[str] = ()) -> ModelInfo:
    """Raises `InputError` unless `path` is, or holds, one model that we can run. Reads no weights."""
    entry = entry_at(Path(path).absolute())
    if entry.is_dir() and not _FOLD.fullmatch(entry.name):
        entry = _only_model(entry)
    model = _describe(entry, folds)
    if folds and model.kind != "nnunet":
        raise InputError(f"{path} is not an nnU-Net, so it has no folds to choose from.")
    return model


def find_models(folder: Entry) -> tuple[list[ModelInfo], list[str]]:
    """The usable models in a folder and its zips, and why each other one is not."""
    problems: list[str] = []
    models = []
    for entry in _candidates(folder, problems):
        try:
            models.append(_describe(entry))
        except InputError as error:
            problems.append(str(error))
    return models, problems


def _only_model(folder: Entry) -> Entry:
    models, problems = find_models(folder)
    # ImageCAS-X's zip holds its other methods too, and CAS-Net is its best.
    paths = [model.path for model in models if model.kind == "cas-net"] or [model.path for model in models]
    if len(paths) > 1:
        raise InputError(f"{folder} holds several models. Give one:" + "".join(f"\n- {each}" for each in paths))
    if not paths:
        raise InputError(
            "\n".join(problems)
            or f"{folder} holds no model: no .safetensors checkpoint, no cas_net.pt, and no folder of nnU-Net v2 "
            "with plans.json, dataset.json and fold_N."
        )
    return entry_at(paths[0])


def _candidates(entry: Entry, problems: list[str], depth: int = DEPTH) -> Iterator[Entry]:
    try:
        if isinstance(entry, Path) and entry.suffix.lower() == ".zip":
            entry = entry_at(entry)
        if entry.is_dir():
            inside = children(entry)
            if any(each.name == "plans.json" for each in inside):
                yield entry
            elif depth:
                for each in inside:
                    yield from _candidates(each, problems, depth - 1)
        elif re.fullmatch(r"cas_?net.*\.pth?", entry.name.lower()) or (
            isinstance(entry, Path) and entry.suffix == ".safetensors"
        ):
            yield entry
    except InputError as error:
        problems.append(str(error))


def _describe(entry: Entry, folds: Collection[str] = ()) -> ModelInfo:
    path = Path(str(entry))
    if entry.is_dir() or (_FOLD.fullmatch(path.parent.name) and path.suffix == ".pth"):
        return _describe_nnunet(entry, folds)
    if not isinstance(entry, Path) or _is_cas_net(entry):
        return ModelInfo(path, "cas-net", path.name, "ImageCAS-X's CAS-Net", (entry,))
    info = read_checkpoint_info(path)
    return ModelInfo(path, "checkpoint", path.name, info.description, (entry,), info.phantom_only)


def _is_cas_net(path: Path) -> bool:
    """By a key in the index of a PyTorch file, which is searched as bytes."""
    with suppress(OSError, RuntimeError, zipfile.BadZipFile), zipfile.ZipFile(path) as file:
        indexes = [each for each in file.infolist() if each.filename.endswith("data.pkl")]
        return any(each.file_size < MAX_JSON_BYTES and b"msfa.out_conv" in file.read(each) for each in indexes)
    return False


def _describe_nnunet(entry: Entry, folds: Collection[str]) -> ModelInfo:
    """`entry` is the model's folder, one fold of it, or one checkpoint of a fold."""
    if not entry.is_dir():
        weights = [entry]
    elif _FOLD.fullmatch(entry.name):
        weights = _weights(parent(entry), [entry.name.removeprefix("fold_")])
    else:
        weights = _weights(entry, folds)
    folder = parent(parent(weights[0]))
    checked = checked_plans(folder)
    numbers = [parent(each).name.removeprefix("fold_") for each in weights]
    if folds and set(folds) != set(numbers):
        raise InputError(f"{entry} is fold {numbers[0]} alone. To choose folds, give {folder}.")
    name, count = str(checked.plans.get("dataset_name", folder.name)), len(checked.label_names)
    description = f"nnU-Net {name}, {checked.configuration}, fold{'s' * (len(weights) > 1)} {', '.join(numbers)}"
    description += "" if weights[0].name == "checkpoint_final.pth" else f" ({weights[0].name})"
    description += f"; {count} labels" if count > 1 else ""
    return ModelInfo(Path(str(entry)), "nnunet", name, description, tuple(weights))


def _weights(folder: Entry, folds: Collection[str]) -> list[Entry]:
    """As in nnU-Net, the ensemble is the numbered folds that have finished."""
    for file in ("checkpoint_final.pth", "checkpoint_best.pth"):
        named = ((_FOLD.fullmatch(each.name), each / file) for each in children(folder))
        found = {fold[1]: weights for fold, weights in named if fold and weights.exists()}
        if not found:
            continue
        if absent := [fold for fold in folds if fold not in found]:
            raise InputError(f"{folder} has no {file} for fold {absent[0]}. It has fold {', '.join(found)}.")
        return [found[fold] for fold in sorted(set(folds)) or [fold for fold in found if fold != "all"] or found]
    raise InputError(f"{folder} has no fold_N/checkpoint_final.pth. Copy the folds too, or finish the training.")

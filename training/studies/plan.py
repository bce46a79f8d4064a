"""A study's settings file, and the runs that it stands for. Imports no torch."""

import tomllib
from collections.abc import Collection
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.segmentation.table import BACKBONES

from ..data.phantoms import is_phantom
from ..loop.folder import RunFolder
from ..losses.table import BASELINE, LOSSES, PAPERS_LOSSES
from ..recipe import Recipe

SHIPPED = ("paper", "phantom")
_TOP_LEVEL = {
    "data": str,
    **dict.fromkeys(("backbones", "losses", "seeds"), list),
    **dict.fromkeys(("training", "baseline", "fine_tune", "backbone", "slurm"), dict),
}
# Every run must see the same cases, or a test case of one could have trained another.
_SHARED = {"split", "fold", "val_fraction", "test_fraction", "align", "spacing_mm", "cache"}
_SET_BY_STUDY = {"data", "backbone", "loss", "seed", "init"}


@dataclass(frozen=True)
class PlannedRun:
    recipe: Recipe
    study: Path

    @property
    def name(self) -> str:
        return _name(self.recipe.backbone, self.recipe.loss, self.recipe.seed)

    @property
    def baseline(self) -> str:
        return _name(self.recipe.backbone, BASELINE, self.recipe.seed)

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.study / "runs" / self.name)

    @property
    def predictions(self) -> Path:
        return self.study / "predictions" / self.name

    def prediction(self, case: str) -> Path:
        return self.predictions / f"{case}.nii.gz"

    @property
    def arguments(self) -> list[str]:
        """For training.fit."""
        values = asdict(self.recipe) | {"out": self.folder.path}
        flags = {f"--{name.replace('_', '-')}": value for name, value in values.items()}
        return [
            flag if value is True else f"{flag}={value}"
            for flag, value in flags.items()
            if value is not None and value is not False
        ]


@dataclass(frozen=True)
class Plan:
    runs: tuple[PlannedRun, ...]
    """Each baseline comes before its fine-tunes."""
    slurm: dict[str, Any]


def read_plan(settings: str, out: Path, data: str | None = None) -> Plan:
    """`settings` is a TOML file or one of SHIPPED. `data` replaces the file's."""
    path = Path(__file__).with_name(f"{settings}.toml") if settings in SHIPPED else Path(settings)
    try:
        content = _snake_case(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        return _plan(content, path.resolve().parent, out.resolve(), data)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give a TOML file, or {' or '.join(SHIPPED)}."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs quotes; a path with backslashes, single quotes."
        ) from error
    except RecursionError as error:
        raise InputError(f"{path} nests its lists or tables too deeply to be a study's settings.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _plan(content: dict[str, Any], folder: Path, out: Path, data: str | None) -> Plan:
    for name, value in content.items():
        if not isinstance(value, _TOP_LEVEL.get(name, ())):
            raise InputError(
                f"{name} = {value!r} is not understood. The file has data; the lists backbones, losses and seeds; and "
                "the tables [training], [baseline], [fine-tune], [backbone.NAME] and [slurm]."
            )
    if not data and not content.get("data"):
        raise InputError('It names no data. Give --data, or add data = "FOLDER" at its top.')
    data, base = (data, Path()) if data else (content["data"], folder)
    backbones = _choices("backbones", content.get("backbones"), BACKBONES)
    losses = _choices("losses", content.get("losses", PAPERS_LOSSES), LOSSES)
    seeds = content.get("seeds", [Recipe.seed])
    if not seeds or len(set(map(str, seeds))) < len(seeds):
        raise InputError(f"seeds is {seeds}; list one or more, each once.")
    if BASELINE not in losses:
        raise InputError("losses must include baseline, from which the others start.")

    shared = {"data": data if is_phantom(data) else _resolved(data, base), "cache": out / "cache"}
    shared |= _options("training", content.get("training", {}), folder)
    stages = {stage: _options(stage, content.get(stage, {}), folder) for stage in ("baseline", "fine_tune")}
    own = {name: _options(f"backbone.{name}", table, folder) for name, table in content.get("backbone", {}).items()}
    if own:
        _choices("[backbone.NAME]", list(own), BACKBONES)
    runs = []
    for backbone, seed, loss in product(backbones, seeds, sorted(losses, key=list(LOSSES).index)):
        options = shared | stages["baseline" if loss == BASELINE else "fine_tune"] | own.get(backbone, {})
        if loss == BASELINE:
            options["topology_weight"] = None
        else:
            init = RunFolder(out / "runs" / _name(backbone, BASELINE, seed)).best
            options |= {"init": init, "weights": None, "from_scratch": None}
        runs.append(PlannedRun(Recipe.of(backbone=backbone, loss=loss, seed=seed, **options), out))
    return Plan(tuple(runs), _snake_case(content.get("slurm", {})))


def _options(title: str, table: Any, folder: Path) -> dict[str, Any]:
    """A table's options, with its paths taken from the file's own folder."""
    if not isinstance(table, dict):
        raise InputError(f"{title} must be a table, such as [backbone.ct-fm].")
    options = _snake_case(table)
    if misplaced := sorted(options.keys() & _SET_BY_STUDY):
        raise InputError(f"[{title}] cannot set {', '.join(misplaced)}: the top of the file decides that.")
    if title != "training" and (misplaced := sorted(options.keys() & _SHARED)):
        raise InputError(f"Move {', '.join(misplaced)} from [{title}] to [training]: all runs must share their cases.")
    for name in ("split", "cache", "weights"):
        if isinstance(options.get(name), str) and not options[name].startswith("hf:"):
            options[name] = _resolved(options[name], folder)
    return options


def _choices(title: str, given: list | None, known: Collection[str]) -> list[str]:
    if not given or any(str(each) not in known or given.count(each) > 1 for each in given):
        raise InputError(f"{title} is {given or 'missing'}; choose from {', '.join(known)}, each at most once.")
    return given


def _snake_case(table: dict[str, Any]) -> dict[str, Any]:
    return {name.lower().replace("-", "_"): value for name, value in table.items()}


def _resolved(path: str, folder: Path) -> str:
    return str((folder / Path(path).expanduser()).resolve())


def _name(backbone: str, loss: str, seed: int) -> str:
    return f"{backbone}/{loss}/seed-{seed}"

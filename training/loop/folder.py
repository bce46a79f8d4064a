"""A run's folder, and whether a recipe may go on in it. Imports no torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from CoronaryTopologyLib import __version__
from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.outputs import FileSet, Signature, checksum, withdraw, writing

from ..data.cases import ROLES, LabelledScan
from ..recipe import Recipe

FORMAT = 1
FILES = ("settings.json", "curves.csv", "best.safetensors", "outcome.json")  # last.ckpt is checked by loading it
PATHS = ("data", "split", "init", "weights", "cache")
# The rest decide what is learnt, so a run cannot go on with other values. Files are compared by what they give.
MAY_CHANGE = {"epochs", "patience", "precision", "devices", "workers", "cache", "data", "split", "init", "weights"}


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def best(self) -> Path:
        return self.path / "best.safetensors"

    @property
    def last(self) -> Path:
        return self.path / "last.ckpt"

    def check(self, recipe: Recipe, cases: tuple[LabelledScan, ...]) -> None:
        """Refuse to mix this recipe with another run's work."""
        if not self.best.exists() and not self.last.exists():
            return
        stored = self._read("settings.json")
        if stored is None:
            raise InputError(f"{self.path} holds a checkpoint but no settings.json. Choose another --out.")
        wanted = _describe(recipe, cases)
        earlier = vars(Recipe) | stored["settings"]  # a setting that an earlier release lacked had its default
        changes = [
            f"{name} was {earlier.get(name)} and is now {value}"
            for name, value in wanted["settings"].items()
            if name not in MAY_CHANGE and earlier.get(name) != value
        ]
        changes += [f"{wording} changed" for key, wording in _COMPARED.items() if stored[key] != wanted[key]]
        if changes:
            raise InputError(
                f"{self.path} holds another run: {'; '.join(changes)}. Choose another --out, or delete it."
            )
        if self._read("outcome.json") and not self.is_finished(recipe) and not self.last.exists():
            raise InputError(
                f"{self.path} cannot go on without {self.last.name}. Start a new run with --init {self.best}."
            )

    def is_finished(self, recipe: Recipe) -> bool:
        outcome = self._read("outcome.json")
        return outcome is not None and self.best.exists() and is_over(recipe, outcome["epochs"], outcome["best_epoch"])

    @property
    def best_dice(self) -> float | None:
        """In validation, once the run is finished."""
        return (self._read("outcome.json") or {}).get("val_dice")

    def check_files(self, recipe: Recipe) -> None:
        """Refuse to train where that would replace a file of the user's."""
        inputs = [Path(value) for name in PATHS if (value := getattr(recipe, name))]
        for name in FILES:
            replace(self.files(name), inputs=inputs).check()

    def files(self, name: str) -> FileSet:
        """Each file is a set of its own, since a run resumes from any mixture that their order allows."""
        return FileSet(self.path / name, signature=Signature(self.path / "settings.json"))

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """A file that the user changes while the run lasts is set aside, as stopping would cost the epoch."""
        with writing(replace(self.files(name), named_by_user=True)) as (scratch,):
            yield scratch / name

    def start(self, recipe: Recipe, cases: tuple[LabelledScan, ...]) -> None:
        versions = {"coronary-topology": __version__} | {
            name: version(name) for name in ("torch", "monai", "lightning")
        }
        self._write("settings.json", _describe(recipe, cases) | {"versions": versions})

    def reopen(self) -> None:
        """A finished run has trained further."""
        withdraw(replace(self.files("outcome.json"), named_by_user=True))

    def finish(self, epochs: int, best_epoch: int, best_dice: float) -> None:
        self._write("outcome.json", {"epochs": epochs, "best_epoch": best_epoch, "val_dice": best_dice})

    def _write(self, name: str, content: dict[str, Any]) -> None:
        with self.replacing(name) as scratch:
            scratch.write_text(json.dumps({"format": FORMAT, **content}, indent=1, default=str))

    def _read(self, name: str) -> dict[str, Any] | None:
        path = self.path / name
        if not path.exists():
            return None
        try:
            content = json.loads(path.read_text())
            if content["format"] > FORMAT:
                raise InputError(f"{path} was written by a newer release. Update CoronaryTopology.")
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path} is damaged or is not a training run's. Choose another --out.") from error
        return content


def is_over(recipe: Recipe, epochs: int, best_epoch: int) -> bool:
    return epochs >= recipe.epochs or epochs - best_epoch >= recipe.patience


_COMPARED = {"cases": "the cases or their split", "start": "the weights that it starts from"}


def _describe(recipe: Recipe, cases: tuple[LabelledScan, ...]) -> dict[str, Any]:
    start = Path(recipe.weights).name if recipe.weights else None
    if recipe.init and recipe.init.is_file():
        start = f"sha256:{checksum(recipe.init)}"
    names = {role: [case.name for case in cases if case.role == role] for role in ROLES}
    settings = asdict(recipe) | {name: Path(value).name for name in PATHS if (value := getattr(recipe, name))}
    return {"settings": settings, "start": start, "cases": names}

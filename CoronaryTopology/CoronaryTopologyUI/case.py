"""The case as the scene has it now: its inputs, its settings, its result, and whether that still holds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from CoronaryTopologyLib import InputError, Result, Settings

from .overlays import corrections
from .scene import records
from .scene.records import Record, Run
from .scene.sources import Source


@dataclass(frozen=True)
class Case:
    """Make a new one after the scene has changed."""

    choices: Record

    @classmethod
    def now(cls) -> "Case":
        return cls(records.choices())

    @cached_property
    def masks(self) -> dict[str, Source]:
        return self.choices.masks()

    @cached_property
    def run(self) -> Run | None:
        return records.run_of(self.masks.get("prediction"))

    @property
    def result(self) -> Result | None:
        return self.run.result if self.run else None

    @cached_property
    def changed_settings(self) -> dict[str, Any]:
        """Those that differ from their defaults, with the user's corrections, as JSON values."""
        return self.choices.value("settings", {}) | corrections.as_settings(self.choices.frame)

    @property
    def settings(self) -> Settings:
        return Settings(**{name: _frozen(value) for name, value in self.changed_settings.items()})

    def set_setting(self, name: str, value: object) -> None:
        chosen = self.choices.value("settings", {}) | {name: value}
        self.choices.set_value(
            "settings", {key: each for key, each in chosen.items() if each != getattr(Settings, key)}
        )

    @cached_property
    def changes(self) -> list[str]:
        """What has changed since the result was computed."""
        return self.changes_since(self.run) if self.run else []

    def changes_since(self, run: Run) -> list[str]:
        prediction = run.source("prediction")
        assert prediction is not None
        try:
            roles = run.differences(self.masks | {"prediction": prediction}, self.masks.get("reference", prediction))
        except InputError:  # the inputs can no longer be evaluated; trying says why
            roles = ["inputs"]
        return roles + ["settings or corrections"] * (run.value("settings") != self.changed_settings)

    def comparable_runs(self) -> list[Run]:
        """The results against this reference; with none, those of this prediction's segmentation."""

        def comparable(run: Run) -> bool:
            if run.source("prediction") is None or run.source("reference") != self.masks.get("reference"):
                return False
            return bool(run.frame and self.choices.frame and run.frame.node is self.choices.frame.node)

        return [run for run in records.runs() if comparable(run) or (self.run and run.node is self.run.node)]


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value

"""The case as the scene has it now: its inputs, its settings, its result, and whether that still holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from CoronaryTopologyLib import InputError, Result, Settings
from CoronaryTopologyLib.settings import Position
from CoronaryTopologyLib.volumes.provenance import Provenance

from . import corrections, provenance, records
from .records import Record, StoredResult
from .sources import Source

OWN_SETTINGS = "own_settings"
GUESSED = "guessed_ras_mm"


@dataclass(frozen=True)
class SceneCase:
    """Make a new one after the scene has changed."""

    choices: Record

    @classmethod
    def now(cls) -> "SceneCase":
        return cls(records.choices())

    @cached_property
    def inputs(self) -> dict[str, Source]:
        return self.choices.inputs

    @property
    def frame(self) -> Source | None:
        return self.choices.frame

    @cached_property
    def cta(self) -> Source | None:
        return self.choices.source("cta")

    @cached_property
    def stored(self) -> StoredResult | None:
        return records.result_of(self.inputs.get("prediction"))

    @property
    def result(self) -> Result | None:
        return self.stored.result if self.stored else None

    @cached_property
    def changed_settings(self) -> dict[str, Any]:
        """Those that differ from their defaults, with the user's corrections, as JSON values."""
        return self._settings_of(self.stored)

    @property
    def settings(self) -> Settings:
        return Settings(**self.changed_settings)

    def set_setting(self, name: str, value: object) -> None:
        chosen = self.choices.value("settings", {}) | {name: value}
        self.choices.set_value(
            "settings", {key: each for key, each in chosen.items() if each != getattr(Settings, key)}
        )

    def own(self, name: str) -> list:
        return self.stored.value(OWN_SETTINGS, {}).get(name, []) if self.stored else []

    def set_own(self, name: str, value: list) -> None:
        """A setting of the evaluated prediction alone, such as its stents. An empty list removes it."""
        assert self.stored is not None
        own = self.stored.value(OWN_SETTINGS, {}) | {name: value}
        self.stored.set_value(OWN_SETTINGS, {key: each for key, each in own.items() if each})

    @cached_property
    def changes(self) -> list[str]:
        """What has changed since the result was computed."""
        return self.changes_since(self.stored) if self.stored else []

    def changes_since(self, stored: StoredResult) -> list[str]:
        prediction = stored.source("prediction")
        assert prediction is not None
        inputs = self.inputs | {"prediction": prediction}
        frame = inputs.get("reference", prediction)
        try:
            roles = stored.differences(inputs, frame) + ["CTA"] * stored.cta_differs(self.cta, frame)
        except InputError:  # the inputs can no longer be evaluated; trying says why
            roles = ["inputs"]
        return roles + ["settings or corrections"] * (stored.value("settings") != self._settings_of(stored))

    def comparable_results(self) -> list[StoredResult]:
        """The results against this reference; with none, those of this prediction's segmentation."""

        def comparable(stored: StoredResult) -> bool:
            if self.stored and stored.node is self.stored.node:
                return True
            if stored.source("prediction") is None or stored.source("reference") != self.inputs.get("reference"):
                return False
            return bool(stored.frame and self.frame and stored.frame.node is self.frame.node)

        return list(filter(comparable, records.stored_results()))

    def _settings_of(self, stored: StoredResult | None) -> dict[str, Any]:
        own = stored.value(OWN_SETTINGS, {}) if stored else {}
        return self.choices.value("settings", {}) | corrections.as_settings(self.frame) | own


def tag_guesses(stored: StoredResult, undone: Sequence[Position] = ()) -> None:
    """Gives the prediction's segments the guesses of its mends, so that a file saved from them has those too."""
    prediction, frame = stored.source("prediction"), stored.frame
    places = stored.value(OWN_SETTINGS, {}).get(GUESSED, ())
    if prediction and frame and prediction.is_segmentation and (places or undone):
        to_own = frame.matrix_to(prediction)
        provenance.remove_guesses(prediction.node, prediction.parts(), Provenance(tuple(undone)).moved(to_own))
        provenance.add(prediction.node, prediction.merged_parts(), Provenance(tuple(places)).moved(to_own))

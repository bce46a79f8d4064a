"""What a saved scene keeps: the panel's choices in one parameter node, and each result in another."""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import slicer

from CoronaryTopologyLib import InputError, Result
from CoronaryTopologyLib.evaluation.result_json import from_json

from .sources import Source, forget_measures

SCENE_FORMAT = 3
"""2 adds the CTA to what a result was computed from, and settings that belong to one prediction.
3 adds what the reader has settled, the steps of Undo, and pins."""
MODULE = "CoronaryTopology"
NODE_CLASS = "vtkMRMLScriptedModuleNode"
RESULT_ATTRIBUTE = f"{MODULE}.run"
INPUT_ROLES = ("prediction", "reference", "myocardium")
SAME_PLACE_MM = 1e-3  # files round the geometry


class Record:
    """Inputs by role, and JSON values by key."""

    def __init__(self, node: Any) -> None:
        self.node = node
        if (found := self.value("format", SCENE_FORMAT)) > SCENE_FORMAT:
            raise InputError(
                f"This scene was saved by a newer CoronaryTopology (scene format {found}; this release reads "
                f"{SCENE_FORMAT}). Update the extension, or close the scene."
            )

    def value(self, key: str, default: Any = None) -> Any:
        return json.loads(text) if (text := self.node.GetParameter(key)) else default

    def set_value(self, key: str, value: Any) -> None:
        self.node.SetParameter("format", str(SCENE_FORMAT))
        self.node.SetParameter(key, json.dumps(value))

    def source(self, role: str) -> Source | None:
        node = self.node.GetNodeReference(role)
        source = node and Source(node, self.value(f"{role}_part", ""))
        return source if source and source.exists else None

    def set_source(self, role: str, source: Source | None) -> None:
        self.node.SetNodeReferenceID(role, source and source.node.GetID())
        self.set_value(f"{role}_part", source.part if source else "")

    @property
    def inputs(self) -> dict[str, Source]:
        return {role: source for role in INPUT_ROLES if (source := self.source(role))}

    @property
    def frame(self) -> Source | None:
        """The input in whose own coordinates the case is evaluated, and whose transform the overlays follow."""
        return self.source("reference") or self.source("prediction")


class StoredResult(Record):
    """The result of one prediction, with what it was computed from."""

    @property
    def json(self) -> str:
        return self.node.GetParameter("result")

    @property
    def result(self) -> Result:
        return _parsed(self.json)

    @property
    def territories(self) -> Source | None:
        return self.source("territories")

    def drop_territories(self) -> None:
        if self.territories:
            slicer.mrmlScene.RemoveNode(self.territories.node)

    def differences(self, inputs: dict[str, Source], frame: Source) -> list[str]:
        """The roles whose voxels are not those that were evaluated."""
        then, now = self.value("fingerprints"), fingerprints(inputs, frame)
        return [role for role in INPUT_ROLES if not _same(then.get(role, []), now.get(role, []))]

    def cta_differs(self, cta: Source | None, frame: Source) -> bool:
        """A result from the batch script or from scene format 1 never saw a CTA, and none outdates it."""
        then = self.value("fingerprints").get("cta")
        return then is not None and not _same(then, cta_fingerprint(cta, frame))


def fingerprints(inputs: dict[str, Source], frame: Source) -> dict[str, list[float]]:
    return {role: source.fingerprint(frame) for role, source in inputs.items()}


def cta_fingerprint(cta: Source | None, frame: Source) -> list[float]:
    return cta.cta_fingerprint(frame) if cta else []


def _same(then: list[float], now: list[float]) -> bool:
    return len(then) == len(now) and np.allclose(then, now, rtol=0, atol=SAME_PLACE_MM)


def choices() -> Record:
    """The module's parameter node."""
    node = slicer.mrmlScene.GetSingletonNode(MODULE, NODE_CLASS)
    if node is None:
        node = slicer.vtkMRMLScriptedModuleNode()
        node.SetSingletonTag(MODULE)
        node.SetName(MODULE)
        node = slicer.mrmlScene.AddNode(node)
    return Record(node)


def stored_results() -> list[StoredResult]:
    found = slicer.util.getNodesByClass(NODE_CLASS)
    return [StoredResult(node) for node in found if node.GetAttribute(RESULT_ATTRIBUTE)]


def result_of(prediction: Source | None) -> StoredResult | None:
    return next((each for each in stored_results() if prediction and each.source("prediction") == prediction), None)


def store_result(
    inputs: dict[str, Source], evaluated: dict[str, list[float]], settings: dict, result_json: str
) -> StoredResult:
    """Replaces the prediction's earlier result, and drops those of predictions that have been deleted."""
    for orphan in (each for each in stored_results() if each.source("prediction") is None):
        orphan.drop_territories()
        slicer.mrmlScene.RemoveNode(orphan.node)
    stored = result_of(inputs["prediction"])
    stored = stored or StoredResult(slicer.mrmlScene.AddNewNodeByClass(NODE_CLASS, f"{MODULE} result"))
    stored.node.SetAttribute(RESULT_ATTRIBUTE, "true")
    stored.node.SetParameter("result", result_json)
    stored.set_value("fingerprints", evaluated)
    stored.set_value("settings", settings)
    for role in INPUT_ROLES:
        stored.set_source(role, inputs.get(role))
    return stored


def hand_over(prediction: Source, copy: Source) -> None:
    """A prediction's result goes to a copy of its voxels, and is as up to date there."""
    if not (stored := result_of(prediction)):
        return
    reference = stored.source("reference")
    was_current = "prediction" not in stored.differences({"prediction": prediction}, reference or prediction)
    stored.set_source("prediction", copy)
    if was_current:
        stored.set_value(
            "fingerprints", stored.value("fingerprints") | fingerprints({"prediction": copy}, reference or copy)
        )


def forget() -> None:
    """Frees what was kept of a scene that is closing."""
    _parsed.cache_clear()
    forget_measures()


@lru_cache(maxsize=8)
def _parsed(text: str) -> Result:
    return from_json(text, "The result in this scene")

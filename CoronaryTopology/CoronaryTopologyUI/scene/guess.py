"""Choosing the inputs among what the user has opened, until the user chooses."""

import re
from contextlib import suppress
from typing import Any

import slicer

from CoronaryTopologyLib import InputError

from . import layers, nodes, records
from .case import SceneCase, tag_guesses
from .sources import Source

ROLES = ("cta", "prediction", "reference", "myocardium")
NAMED_MYOCARDIUM = re.compile("myo", re.IGNORECASE)
NAMED_CORONARY = re.compile("coronar", re.IGNORECASE)
NAMED_REFERENCE = re.compile("(?<![a-z])(ref|reference|gt|labels?|manual|annotation)(?![a-z])|truth", re.IGNORECASE)
NAMED_PREDICTION = re.compile("pred", re.IGNORECASE)
FAT_HU, CONTRAST_HU = -50, 150


class Guesser:
    def __init__(self) -> None:
        self._seen: set[Any] = set()
        self._guessed: dict[str, Source] = {}

    def confirm(self, role: str) -> None:
        """The user has chosen this role's input, and no guess replaces it."""
        self._guessed.pop(role, None)

    def guesses(self, case: SceneCase) -> dict[str, Source | None]:
        """The roles to change, now that the scene has these nodes."""
        present = [*_candidates(), *(each.node for each in records.stored_results())]
        new = [node for node in present if node not in self._seen]
        self._seen = set(present)
        _keep_provenance(new)
        chosen = {role: source for role in ROLES if (source := case.choices.source(role))}
        self._guessed = {role: each for role, each in self._guessed.items() if chosen.get(role) == each}
        if case.stored:  # it would go out of date; a saved scene has made its choices
            self._guessed = {}
        if not new or any(node.IsA(records.NODE_CLASS) for node in new):
            return {}
        settled = {role: source for role, source in chosen.items() if role not in self._guessed}
        taken = [source.node for source in settled.values()]
        pool = dict.fromkeys([*(each.node for each in self._guessed.values()), *new])
        open_roles = [role for role in (ROLES[:1] if case.stored else ROLES) if role not in settled]
        self._guessed = _assigned([node for node in pool if node not in taken], open_roles)
        return {role: self._guessed.get(role) for role in open_roles if self._guessed.get(role) != chosen.get(role)}


def coronaries_in(node: Any) -> Source:
    parts = Source(node).merged_parts()
    if len(parts) == 1 < len(Source(node).parts()):
        return Source(node, *parts)
    named = _part_named(node, NAMED_CORONARY)
    return named if named and named.part in parts else Source.whole(node)


def _keep_provenance(new: list[Any]) -> None:
    """At once, since the user may save a mask before evaluating it. Evaluating says what is wrong with a file."""
    for node in new:
        with suppress(InputError):
            if node.IsA(records.NODE_CLASS):
                tag_guesses(records.StoredResult(node))
            elif _is_mask(node):
                Source(node).provenance()


def _candidates() -> list[Any]:
    """Segment Editor makes an empty segmentation whenever it is opened."""
    volumes = [each for each in slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode") if each.GetImageData()]
    masks = [each for each in slicer.util.getNodesByClass("vtkMRMLSegmentationNode") if Source(each).parts()]
    ours = [each.territories.node for each in records.stored_results() if each.territories]
    return [
        node
        for node in volumes + masks
        if not (node in ours or node.GetHideFromEditors() or node.GetAttribute(nodes.KEY_ATTRIBUTE))
    ]


def _assigned(pool: list[Any], roles: list[str]) -> dict[str, Source]:
    """A reference must say so in its name: scoring against some other mask would mislead."""
    ctas = [Source(node) for node in pool if _is_ct(node)]
    masks = [node for node in pool if _is_mask(node)]
    walls = [wall for node in masks if (wall := _part_named(node, NAMED_MYOCARDIUM))]
    trees = [
        coronaries_in(node) for node in masks if Source.whole(node) not in walls or _part_named(node, NAMED_CORONARY)
    ]
    trees = [tree for tree in trees if tree not in walls]
    references = [tree for tree in trees if _is_reference(tree)]
    predictions = [tree for tree in trees if tree not in references]
    if "prediction" in roles and not predictions:
        predictions, references = references, []
    found = {"cta": ctas, "prediction": predictions, "reference": references, "myocardium": walls}
    return {role: found[role][0] for role in roles if found[role]}


def _is_reference(tree: Source) -> bool:
    name = f"{tree.node.GetName()} {tree.file.name if tree.file else ''}"  # Slicer calls 1.label.nii.gz just 1
    return bool(NAMED_REFERENCE.search(name)) and not NAMED_PREDICTION.search(name)


def _part_named(node: Any, pattern: re.Pattern[str]) -> Source | None:
    """The one segment with such a name, or else the whole of a node that has it."""
    parts = [part for part, name in Source(node).parts().items() if pattern.search(name)]
    if len(parts) == 1:
        return Source(node, parts[0])
    return Source.whole(node) if pattern.search(node.GetName()) else None


def _is_ct(node: Any) -> bool:
    if node.GetClassName() != "vtkMRMLScalarVolumeNode":
        return False
    low, high = node.GetImageData().GetScalarRange()
    return low < FAT_HU and high > CONTRAST_HU


def _is_mask(node: Any) -> bool:
    if node.GetClassName() != "vtkMRMLScalarVolumeNode":
        return node.IsA("vtkMRMLSegmentationNode") or node.IsA("vtkMRMLLabelMapVolumeNode")
    return layers.holds_a_mask(node)

"""The nodes that the module owns. Each is found by its key, so that a new result renews it in place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import slicer

from CoronaryTopologyLib.report.palette import rgb

from .records import MODULE

KEY_ATTRIBUTE = f"{MODULE}.overlay"


def find(key: str) -> Any:
    return next(iter(find_all(key)), None)


def find_all(*keys: str) -> list[Any]:
    return [node for node in slicer.mrmlScene.GetNodes() if node.GetAttribute(KEY_ATTRIBUTE) in keys]


def keys(prefix: str) -> list[str]:
    found = (node.GetAttribute(KEY_ATTRIBUTE) or "" for node in slicer.mrmlScene.GetNodes())
    return [key for key in found if key.startswith(prefix)]


def obtain(key: str, node_class: str, name: str, style: Callable[[Any], None] = lambda node: None) -> Any:
    """A new node is styled once; after that its look is the user's to change."""
    node, *copies = find_all(key) or [None]
    for copy in copies:  # from a scene that was added to this one
        slicer.mrmlScene.RemoveNode(copy)
    if node is None:
        with _still_placing():
            node = slicer.mrmlScene.AddNewNodeByClass(node_class, name)
        node.SetAttribute(KEY_ATTRIBUTE, key)
        if node.IsA("vtkMRMLDisplayableNode"):
            node.CreateDefaultDisplayNodes()
        style(node)
    return node


def remove(key: str) -> None:
    for node in find_all(key):
        count = node.GetNumberOfDisplayNodes() if node.IsA("vtkMRMLDisplayableNode") else 0
        displays = [node.GetNthDisplayNode(number) for number in range(count)]
        # Slicer logs an error if a legend outlives its subject, or a node its own display.
        for each in (*displays[1:], node, *displays[:1]):
            if slicer.mrmlScene.IsNodePresent(each):
                slicer.mrmlScene.RemoveNode(each)


def place_in(markups: Any, *, many: bool = False) -> None:
    """Clicks in the views now go to this node. The markups logic's StartPlaceMode would only ever place points."""
    slicer.modules.markups.logic().SetActiveList(markups)
    interaction = slicer.app.applicationLogic().GetInteractionNode()
    (interaction.SwitchToPersistentPlaceMode if many else interaction.SwitchToSinglePlaceMode)()


def is_placing(markups: Any = None) -> bool:
    """In this node, or in any."""
    application = slicer.app.applicationLogic()
    interaction, active = application.GetInteractionNode(), application.GetSelectionNode().GetActivePlaceNodeID()
    return interaction.GetCurrentInteractionMode() == interaction.Place and (not markups or markups.GetID() == active)


@contextmanager
def _still_placing() -> Iterator[None]:
    """Slicer sends the user's next clicks to whichever markups node was added last."""
    active = slicer.app.applicationLogic().GetSelectionNode().GetActivePlaceNodeID() if is_placing() else None
    yield
    if active and not is_placing(markups := slicer.mrmlScene.GetNodeByID(active)):
        slicer.modules.markups.logic().SetActiveList(markups)


def stop_placing() -> None:
    slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()


def style_model(node: Any, colour: str) -> None:
    display = node.GetDisplayNode()
    display.SetColor(rgb(colour))
    display.SetAmbient(0.25)
    display.SetDiffuse(0.75)

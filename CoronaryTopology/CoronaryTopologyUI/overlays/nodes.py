"""The nodes that the overlays own. Each is found by its key, so that a new result renews it in place."""

from collections.abc import Callable
from typing import Any

import slicer

from CoronaryTopologyLib.report.palette import rgb

from ..scene.records import MODULE

KEY_ATTRIBUTE = f"{MODULE}.overlay"


def find(key: str) -> Any:
    return next(iter(_with_key(key)), None)


def obtain(key: str, node_class: str, name: str, style: Callable[[Any], None] = lambda node: None) -> Any:
    """A new node is styled once; after that its look is the user's to change."""
    node, *copies = _with_key(key) or [None]
    for copy in copies:  # from a scene that was added to this one
        slicer.mrmlScene.RemoveNode(copy)
    if node is None:
        node = slicer.mrmlScene.AddNewNodeByClass(node_class, name)
        node.SetAttribute(KEY_ATTRIBUTE, key)
        if node.IsA("vtkMRMLDisplayableNode"):
            node.CreateDefaultDisplayNodes()
        style(node)
    return node


def remove(key: str) -> None:
    for node in _with_key(key):
        if node.IsA("vtkMRMLDisplayableNode"):
            for number in reversed(range(node.GetNumberOfDisplayNodes())):  # a legend goes before its subject
                slicer.mrmlScene.RemoveNode(node.GetNthDisplayNode(number))
        slicer.mrmlScene.RemoveNode(node)


def style_model(node: Any, colour: str) -> None:
    display = node.GetDisplayNode()
    display.SetColor(rgb(colour))
    display.SetAmbient(0.25)
    display.SetDiffuse(0.75)


def _with_key(key: str) -> list[Any]:
    return [node for node in slicer.mrmlScene.GetNodes() if node.GetAttribute(KEY_ATTRIBUTE) == key]

"""A mask's provenance in the scene: in a segment's tag, which Slicer saves in a .seg.nrrd, or a volume's attribute."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import vtk

from CoronaryTopologyLib.volumes.provenance import KEY, Provenance
from CoronaryTopologyLib.volumes.provenance_files import provenance_of_file

ADOPTED = f"{KEY}_of_file"


def of(node: Any, segments: Iterable[str]) -> Provenance:
    """In the node's own coordinates. A volume has one for all its labels."""
    if not node.IsA("vtkMRMLSegmentationNode"):
        return Provenance.from_texts(filter(None, [node.GetAttribute(KEY)]), node.GetName())
    texts = []
    for each in segments:
        if node.GetSegmentation().GetSegment(each).GetTag(KEY, text := vtk.reference("")):
            texts.append(text.get())
    return Provenance.from_texts(texts, node.GetName())


def add(node: Any, segments: Iterable[str], more: Provenance) -> None:
    for each in segments if node.IsA("vtkMRMLSegmentationNode") else [""]:
        _keep(node, each, of(node, [each]) | more)


def remove_guesses(node: Any, segments: Iterable[str], undone: Provenance) -> None:
    for each in segments:
        _keep(node, each, of(node, [each]).without(undone.guessed_ras_mm))


def adopt(node: Any, segments: Iterable[str], file: Path | None) -> None:
    """Slicer's own readers drop what a file's header says, and its writers would then lose it."""
    if file and file.is_file() and not node.GetAttribute(ADOPTED) and (found := provenance_of_file(file)):
        add(node, segments, found)
        node.SetAttribute(ADOPTED, "true")


def _keep(node: Any, segment: str, provenance: Provenance) -> None:
    if provenance == of(node, [segment]):
        return
    if not node.IsA("vtkMRMLSegmentationNode"):
        node.SetAttribute(KEY, provenance.to_text())
    elif provenance:
        node.GetSegmentation().GetSegment(segment).SetTag(KEY, provenance.to_text())
    else:
        node.GetSegmentation().GetSegment(segment).RemoveTag(KEY)

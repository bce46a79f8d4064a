"""The myocardium coloured by artery. Each result keeps its own, because result.json does not hold it."""

from CoronaryTopologyLib.report import palette
from CoronaryTopologyLib.settings import ARTERIES

from ..child.packed import Packed
from ..scene import volumes
from ..scene.records import MODULE, StoredResult
from ..scene.sources import Source

KEY = "territories"
DRAWN_ATTRIBUTE = f"{MODULE}.drawn"


def store(stored: StoredResult, labelled: Packed | None) -> None:
    if labelled is None:
        stored.drop_territories()
        return
    node = stored.territories.node if stored.territories else volumes.add_segmentation(labelled.values.name)
    version = f"{labelled.checksum} {labelled.values.affine.tolist()}"
    if node.GetAttribute(DRAWN_ATTRIBUTE) == version:  # making the surfaces takes longer than a whole renewal
        return
    node.SetAttribute(DRAWN_ATTRIBUTE, version)
    node.GetSegmentation().RemoveAllSegments()
    colours = {str(artery): palette.rgb(palette.ARTERY_COLOURS[artery]) for artery in ARTERIES}
    volumes.add_segments(node, labelled.unpacked(), colours)
    node.CreateClosedSurfaceRepresentation()
    node.GetDisplayNode().SetOpacity3D(0.2)
    node.GetDisplayNode().SetOpacity2DFill(0.25)
    stored.set_source(KEY, Source(node))

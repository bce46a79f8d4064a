"""The myocardium coloured by artery. Each result keeps its own, because result.json does not hold it."""

from CoronaryTopologyLib.report import palette
from CoronaryTopologyLib.settings import ARTERIES

from ..child.snapshot import Snapshot
from ..scene import volumes
from ..scene.records import Run
from ..scene.sources import Source

KEY = "territories"


def store(run: Run, labelled: Snapshot | None) -> None:
    if labelled is None:
        run.drop_territories()
        return
    node = run.territories.node if run.territories else volumes.add_segmentation(labelled.name)
    node.GetSegmentation().RemoveAllSegments()
    volumes.add_segments(node, labelled, {artery: palette.rgb(palette.ARTERY_COLOURS[artery]) for artery in ARTERIES})
    node.CreateClosedSurfaceRepresentation()
    node.GetDisplayNode().SetOpacity3D(0.2)
    node.GetDisplayNode().SetOpacity2DFill(0.25)
    run.set_source(KEY, Source(node))

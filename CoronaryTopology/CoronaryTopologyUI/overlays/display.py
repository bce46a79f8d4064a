"""Keeps the overlays in step with the chosen prediction's result."""

from typing import Any

import slicer

from CoronaryTopologyLib.report import palette
from CoronaryTopologyLib.report.kinds import KINDS, listed
from CoronaryTopologyLib.settings import ARTERIES, Artery

from ..scene import corrections, nodes, records, views
from ..scene.case import SceneCase
from ..scene.records import StoredResult
from . import handles, markers, names, pins, pullback, stents, territories, vessels

SWITCHES = {
    **{key: kind.title for key, kind in KINDS.items()},
    **vessels.TITLES,
    territories.KEY: "Myocardial territories",
    names.KEY: "Branch names",
    pins.KEY: "Pinned FFR",
    corrections.KEY: "Ostia and corrections",
}
COLOURS = {key: kind.colour for key, kind in KINDS.items()} | {"unperfused": palette.UNPERFUSED_COLOUR}
INPUT_OPACITY = 0.2


class Display:
    def __init__(self) -> None:
        self._drawn: tuple[str, int] | None = None

    def show(self, case: SceneCase, *, anew: bool = False) -> None:
        stored, frame = case.stored, case.stored and case.stored.frame
        version = (stored.node.GetID(), hash(stored.json)) if stored else None
        if anew or version != self._drawn:
            if stored and not self._drawn:
                _unhide_inputs(stored)
            self._drawn = version
            self.redraw(case)
        for node in (*nodes.find_all(*SWITCHES, *map(markers.halo_key, KINDS)), *overlay(territories.KEY, case)):
            node.SetAndObserveTransformNodeID(frame and frame.node.GetTransformNodeID())

    def forget(self) -> None:
        self._drawn = None

    @views.drawing_once()
    def redraw(self, case: SceneCase) -> None:
        stored = case.stored
        if stored and stored.frame and stored.result.centrelines:
            markers.draw(stored.result)
            vessels.draw(stored.result.centrelines, stored.result.flow.model)
            stents.draw(stored.result)
            pins.draw(stored)
            names.draw(stored.result.centrelines.prediction)
            handles.draw(stored.result, stored.frame)
            if nodes.find(pullback.KEY):
                pullback.move_legend_aside(self._plot(case))
            _see_through_inputs(stored)
            views.fit_clipping()
        else:
            for key in KINDS:
                markers.remove(key)
            for key in (*vessels.TITLES, names.KEY, pins.KEY, markers.CHOSEN):
                nodes.remove(key)
            pullback.empty()
        self._apply_switches(case)

    def switch(self, key: str, shown: bool) -> None:
        case = SceneCase.now()
        case.choices.set_value("hidden", sorted(set(hidden(case)) - {key} if shown else {*hidden(case), key}))
        self._apply_switches(case)

    def show_pullback(self, artery: str, quantity: str) -> None:
        case = SceneCase.now()
        case.choices.set_value("pullback", [artery, quantity])
        layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
        if layout and "vtkMRMLPlotViewNode" not in (layout.GetCurrentLayoutDescription() or ""):
            layout.SetViewArrangement(layout.SlicerLayoutConventionalPlotView)  # Slicer's own choice hides the 3D view
        slicer.modules.plots.logic().ShowChartInLayout(chart := self._plot(case))
        pullback.move_legend_aside(chart)

    def show_whole_tree(self, stored: StoredResult, *, in_slices: bool = True) -> None:
        centrelines = stored.result.centrelines
        points = centrelines and (centrelines.reference or centrelines.prediction).points_ras_mm
        if points and stored.frame:
            views.show_all(points, stored.frame, in_slices=in_slices)

    def _plot(self, case: SceneCase) -> Any:
        assert case.result is not None
        return pullback.draw(case.result, *plotted(case))

    def _apply_switches(self, case: SceneCase) -> None:
        for stored in records.stored_results():
            if stored.territories and not (case.stored and stored.node is case.stored.node):
                stored.territories.node.SetDisplayVisibility(False)
        for key in SWITCHES:
            for node in overlay(key, case):
                node.SetDisplayVisibility(case.stored is not None and key not in hidden(case))


def overlay(key: str, case: SceneCase) -> list[Any]:
    """The nodes behind a switch; none if the result has nothing of its kind."""
    if key == territories.KEY:
        return [case.stored.territories.node] if case.stored and case.stored.territories else []
    return nodes.find_all(key, markers.halo_key(key))


def plotted(case: SceneCase) -> tuple[Artery, str]:
    """What the user last plotted, or else FFR in the artery of the worst finding."""
    found = [each.territory for each in listed(case.result) if each.territory in ARTERIES[1:]] if case.result else []
    artery, quantity = case.choices.value("pullback", (next(iter(found), "LAD"), "ffr"))
    return artery, quantity


def hidden(case: SceneCase) -> list[str]:
    return case.choices.value("hidden", [])


def _unhide_inputs(stored: StoredResult) -> None:
    """As a scene opens after another, Slicer's slice controller may hide every segment of its first segmentation."""
    for source in stored.inputs.values():
        display = source.node.GetDisplayNode()
        if source.is_segmentation and display and not display.GetVisibleSegmentIDs():
            for segment in [source.part] if source.part else source.parts():
                display.SetSegmentVisibility(segment, True)


def _see_through_inputs(stored: StoredResult) -> None:
    """An opaque surface would hide the centreline inside it."""
    for source in stored.inputs.values():
        if source.is_segmentation and (display := source.node.GetDisplayNode()):
            display.SetOpacity3D(min(display.GetOpacity3D(), INPUT_OPACITY))

"""Keeps the overlays in step with the chosen prediction's result."""

from typing import Any

import slicer

from CoronaryTopologyLib.report import palette

from ..case import Case
from ..scene import records, views
from ..scene.records import Run
from . import corrections, markers, nodes, pullback, territories, vessels

SWITCHES = {
    **{key: kind.title for key, kind in markers.KINDS.items()},
    **vessels.TITLES,
    territories.KEY: "Myocardial territories",
    corrections.KEY: "Ostia and names",
}
COLOURS = {key: kind.colour for key, kind in markers.KINDS.items()} | {"unperfused": palette.UNPERFUSED_COLOUR}
DEFAULT_PULLBACK = ("LAD", "ffr")
INPUT_OPACITY = 0.2


class Display:
    def __init__(self) -> None:
        self._drawn: tuple[str, int] | None = None

    def show(self, case: Case) -> None:
        run, frame = case.run, case.run and case.run.frame
        version = (run.node.GetID(), run.node.GetMTime()) if run else None
        if version != self._drawn:
            self._drawn = version
            self.redraw(case)
        for node in (node for key in SWITCHES for node in overlay(key, case)):
            node.SetAndObserveTransformNodeID(frame and frame.node.GetTransformNodeID())

    def redraw(self, case: Case) -> None:
        run = case.run
        if run and run.frame and run.result.centrelines:
            markers.draw(run.result)
            vessels.draw(run.result.centrelines)
            corrections.draw(run.result, run.frame)
            if nodes.find(pullback.KEY):
                self._plot(case)
            _see_through_inputs(run)
        else:
            for key in markers.KINDS:
                markers.remove(key)
            for key in vessels.TITLES:
                nodes.remove(key)
            pullback.remove()
        self._apply_switches(case)

    def switch(self, key: str, shown: bool) -> None:
        case = Case.now()
        case.choices.set_value("hidden", sorted(set(hidden(case)) - {key} if shown else {*hidden(case), key}))
        self._apply_switches(case)

    def show_pullback(self, artery: str, quantity: str) -> None:
        case = Case.now()
        case.choices.set_value("pullback", [artery, quantity])
        slicer.modules.plots.logic().ShowChartInLayout(self._plot(case))

    def show_whole_tree(self, run: Run) -> None:
        centrelines = run.result.centrelines
        points = centrelines and (centrelines.reference or centrelines.prediction).points_ras_mm
        if points and run.frame:
            views.show_all(points, run.frame)

    def _plot(self, case: Case) -> Any:
        assert case.result is not None
        assert case.result.centrelines is not None
        return pullback.draw(case.result.centrelines, *case.choices.value("pullback", DEFAULT_PULLBACK))

    def _apply_switches(self, case: Case) -> None:
        for run in records.runs():
            if run.territories:
                run.territories.node.SetDisplayVisibility(False)
        for key in SWITCHES:
            for node in overlay(key, case):
                node.SetDisplayVisibility(case.run is not None and key not in hidden(case))


def overlay(key: str, case: Case) -> list[Any]:
    """The nodes behind a switch; none if the result has nothing of its kind."""
    if key == territories.KEY:
        return [case.run.territories.node] if case.run and case.run.territories else []
    return [node for each in (key, markers.halo_key(key)) if (node := nodes.find(each))]


def hidden(case: Case) -> list[str]:
    return case.choices.value("hidden", [])


def _see_through_inputs(run: Run) -> None:
    """An opaque surface would hide the centreline inside it."""
    for source in run.masks().values():
        if source.is_segmentation and (display := source.node.GetDisplayNode()):
            display.SetOpacity3D(min(display.GetOpacity3D(), INPUT_OPACITY))

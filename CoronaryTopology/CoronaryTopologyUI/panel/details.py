"""What is looked up now and then: the warnings, the whole table of FFR, the plot, the scores and the overlays."""

from typing import Any

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.report import wording
from CoronaryTopologyLib.settings import ARTERIES

from ..logic import Logic
from ..overlays import display, pullback
from ..scene.case import SceneCase
from . import comparison, controls, words
from .controls import Act, Action, Choice, Table
from .switches import Switches


class DetailsPage:
    def __init__(self, logic: Logic, act: Act) -> None:
        self._logic = logic
        self.warnings = controls.label(style=controls.CAUTION)
        self.names = controls.label(style=controls.QUIET)
        self.flow_title, self.flow_note = controls.heading(""), controls.label(style=controls.QUIET)
        self.flow, self.regions, self.metrics = Table(), Table(), Table()
        self.artery = Choice(act(self._plot), "The artery to plot.")
        self.quantity = Choice(act(self._plot), "What to plot.")
        self.plot = Action("Plot the pullback", act(self._plot), "In a plot view, with axes.")
        self.switches = Switches(logic, act)
        shown, form = controls.section("What the views show", collapsed=True)
        form.addRow(self.switches.widget)
        self.widget = controls.column(
            self.warnings,
            shown,
            controls.row(self.artery.box, self.quantity.box, self.plot.button, shares=(2, 3, 4)),
            self.flow_title,
            self.flow.widget,
            self.flow_note,
            self.names,
            self.regions.widget,
            controls.heading("Scores"),
            self.metrics.widget,
            margin=0,
        )

    def refresh(self, case: SceneCase, result: Result) -> None:
        controls.say(self.warnings, "\n\n".join(words.cautions(result)))
        controls.say(self.names, wording.names_note(result))
        (self.flow_title.text, *columns), *rows = wording.ffr_table(result)
        self.flow.show(columns, {title: cells for title, *cells in rows})
        self.flow_note.text = wording.flow_note(result)
        self._show_regions(result)
        artery, quantity = display.plotted(case)
        self.artery.show({each: each for each in ARTERIES[1:]}, artery)
        self.quantity.show(pullback.quantities(result.flow.model), quantity)
        comparison.show(self.metrics, case)
        self.switches.refresh(case)

    def _show_regions(self, result: Result) -> None:
        mean = "Calibrated\nmean FFR" if result.flow.model == "calibrated" else "Mean FFR"
        columns = [
            "Myocardium",
            "Cut off",
            f"{mean},\nperfused",
            *[f"{mean},\nreference"] * bool(result.flow.reference),
        ]
        rows = {
            str(artery): [
                f"{region.mass_g:.0f} g ({region.share:.0%})",
                f"{region.unperfused_share:.0%}",
                wording.format_region_ffr(region),
                wording.format_ffr(region.ffr_reference),
            ][: len(columns)]
            for artery, region in result.flow.regions.items()
        }
        self.regions.show(columns, rows)
        self.regions.widget.visible = bool(rows)

    def _plot(self, *_: Any) -> None:
        self._logic.display.show_pullback(self.artery.value, self.quantity.value)

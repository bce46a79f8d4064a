"""What stays in sight while the user reads and corrects: the decision, each artery's FFR, and the junctions."""

from collections.abc import Callable

import qt

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.flow.values import Territory
from CoronaryTopologyLib.report import decisions, wording
from CoronaryTopologyLib.report.headline import sentences
from CoronaryTopologyLib.settings import ARTERIES, POSITIVE_FFR, Artery

from ..scene.case import SceneCase
from . import controls, words
from .controls import Action, Paragraph, Table

HEADLINE_LINES = 4
TINTS = {"positive": (213, 48, 39, 70), "indeterminate": (230, 159, 0, 60)}


class Summary:
    """Its height is the same for every result, so that nothing below it moves."""

    def __init__(self, open_artery: Callable[[Artery], None], open_warnings: Callable[[], None]) -> None:
        self.headline = Paragraph(HEADLINE_LINES)
        self.table = Table(wraps=False)
        self.table.widget.setCursor(qt.QCursor(qt.Qt.PointingHandCursor))
        self.table.widget.connect("cellClicked(int,int)", lambda row: open_artery(ARTERIES[row]))
        self.table.widget.verticalHeader().connect("sectionClicked(int)", lambda row: open_artery(ARTERIES[row]))
        self.junctions = controls.label(style=controls.INSET)
        self.junctions.wordWrap = False
        self.see_warnings = Action("No warnings", open_warnings)
        self.widget = controls.stack(
            self.headline.widget,
            self.table.widget,
            controls.row(self.junctions, self.see_warnings.button, shares=(7, 3)),
        )

    def refresh(self, case: SceneCase, result: Result) -> None:
        self.headline.say(words.lead(result), f"font-weight: bold; {controls.QUIET if case.changes else ''}")
        self.headline.label.toolTip = words.plain("\n".join(sentences(result)), result)
        self._show_table(result)
        self.junctions.text = _junctions(result)
        count = len(words.cautions(result))
        self.see_warnings.button.enabled = bool(count)
        self.see_warnings.button.text = f"{count or 'No'} warning{'s' * (count != 1)}"
        self.see_warnings.button.styleSheet = "font-weight: bold; color: rgb(200, 110, 0);" * bool(count)

    def _show_table(self, result: Result) -> None:
        flow, decides = result.flow, result.flow.model == "physiological"
        given = {"CT": flow.ct if decides else None, "Stented": flow.stented, "Reference": flow.reference}
        others = {title: each for title, each in given.items() if each}
        rows, tips, tints = {}, {}, {}
        for row, artery in enumerate(ARTERIES):
            own, theirs = flow.prediction.territories.get(artery), [e.territories.get(artery) for e in others.values()]
            decision = (own and own.decision) or wording.UNDEFINED
            rows[str(artery)] = [decision] * decides + [_ffr(own, brief=len(others) > 2), *map(_ffr, theirs)]
            because = f", because {own.decision_reason}" if own and own.decision_reason else ""
            tips[str(artery)] = words.plain(f"{wording.format_territory(own)}{because}. Click to open it.", result)
            if decision in TINTS:
                tints[row, 0] = TINTS[decision]
            for column, each in enumerate(theirs, 2):
                if decides and each and each.min_ffr is not None and each.min_ffr <= POSITIVE_FFR:
                    tints[row, column] = TINTS["positive"]
        self.table.show([*["Decision"] * decides, wording.ffr_name(flow.model), *others], rows, tips, tints)


def _ffr(territory: Territory | None, *, brief: bool = True) -> str:
    """One that is cut off never reads as a plain number."""
    if territory is None or territory.status == "absent":
        return "absent"
    ffr, ends = wording.format_ffr(territory.min_ffr), decisions.interval(territory)
    if territory.status != "perfused":
        return "cut off" if territory.min_ffr is None else f"{ffr}, cut"
    if territory.min_ffr is None:
        return "too thin"
    return ffr if brief or not ends else f"{ffr} ({'–'.join(map(wording.format_ffr, ends))})"


def _junctions(result: Result) -> str:
    count, preserved = result.metrics.junctions, result.metrics.junctions_preserved
    if count is None or preserved is None:
        return f"Junctions: {len(result.junctions)}, with no reference"
    return f"Junctions: {preserved} preserved, {count - preserved} broken"

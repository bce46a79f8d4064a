"""The metrics, with a column for each prediction that has been evaluated against this reference."""

import textwrap

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.metrics.table import METRICS, MetricInfo
from CoronaryTopologyLib.report import wording

from ..scene.case import SceneCase
from .controls import Table

AGREEMENT = {True: "yes", False: "no", None: wording.UNDEFINED}
FLOW_TIPS = {
    "Breaks": "Gaps and truncated vessels.",
    "Minimum FFR": "The lowest FFR in the perfused part of the prediction.",
    "Decision": "Only the physiological model makes one.",
    "FFR agrees": "Whether the minimum FFR lies on the same side of the threshold as the reference's.",
}
HEADER_WIDTH = 16


def show(table: Table, case: SceneCase) -> None:
    titles, columns = [], []
    for stored in case.comparable_results():
        prediction = stored.source("prediction")
        name = textwrap.fill(prediction.name if prediction else "", HEADER_WIDTH, break_on_hyphens=False)
        titles.append(name + "\n(out of date)" * bool(case.changes_since(stored)))
        columns.append(_cells(stored.result))
    rows = {label: [column[label] for column in columns] for label in columns[0]}
    tips = FLOW_TIPS | {info.label: _tip(info) for info in METRICS.values()}
    table.show(titles, {label: cells for label, cells in rows.items() if set(cells) != {wording.UNDEFINED}}, tips)


def _cells(result: Result) -> dict[str, str]:
    return {
        "Breaks": str(len(result.breaks)),
        "Minimum FFR": wording.format_ffr(result.flow.prediction.min_ffr),
        "Decision": result.flow.prediction.decision or wording.UNDEFINED,
        "FFR agrees": AGREEMENT[result.flow.agreement],
        **{info.label: wording.format_metric(key, getattr(result.metrics, key)) for key, info in METRICS.items()},
    }


def _tip(info: MetricInfo) -> str:
    return f"{info.meaning} {info.better.capitalize()} is better." if info.better else info.meaning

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
    "Calibrated FFR": "The minimum under the paper's model, which says nothing about the patient.",
    "Calibrated FFR agrees": "The paper's figure: whether it lies on the same side of 0.80 as the reference's.",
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
    flow, paper = result.flow, result.flow.paper
    return {
        "Breaks": str(len(result.breaks)),
        "Minimum FFR": wording.format_ffr(flow.prediction.min_ffr if flow.model == "physiological" else None),
        "Decision": flow.prediction.decision or wording.UNDEFINED,
        "Calibrated FFR": wording.format_ffr(paper.prediction if paper else None),
        "Calibrated FFR agrees": AGREEMENT[paper.agreement if paper else None],
        **{info.label: wording.format_metric(key, getattr(result.metrics, key)) for key, info in METRICS.items()},
    }


def _tip(info: MetricInfo) -> str:
    return f"{info.meaning} {info.better.capitalize()} is better." if info.better else info.meaning

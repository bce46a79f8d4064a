"""report.html."""

from dataclasses import asdict

from ..evaluation.result import Result
from ..metrics.table import METRICS
from ..settings import SMALLEST_READ_MM
from . import wording
from .case_figures import ffr_figure, overlay_figure, pullback_figure
from .html import figure_uri, render


def case_page(result: Result) -> str:
    figures = {}
    if trees := result.centrelines:
        figures = {
            "overlay": overlay_figure(result, trees),
            "ffr": ffr_figure(trees),
            "pullbacks": pullback_figure(trees),
        }
    return render(
        "case.html",
        result=result,
        wording=wording,
        findings=wording.findings(result),
        ffr_rows=wording.ffr_table(result),
        figures={name: figure_uri(figure) for name, figure in figures.items()},
        metrics=METRICS,
        settings=asdict(result.settings),
        smallest_read_mm=SMALLEST_READ_MM[result.flow.model],
    )

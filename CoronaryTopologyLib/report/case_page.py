"""report.html."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from ..evaluation.result import Result
from ..lumen.straightening import Frames
from ..metrics.table import METRICS
from ..settings import SMALLEST_READ_MM
from . import numbers, wording
from .cad_rads import stenosis_category
from .courses import Course, Courses
from .finding_figure import finding_figure
from .findings import Finding
from .headline import sentences
from .html import figure_uri, render
from .kinds import KINDS, listed, nothing_listed
from .scan_views import Scan
from .segment_table import segment_rows
from .tree_figures import ffr_figure, first_page_figure, overlay_figure
from .vessel_figure import vessel_figure

PICTURED_FINDINGS = 24
"""A mask in pieces has hundreds, and the page must stay a few MB. The rest are listed in words."""
FIRST_PAGE_FINDINGS = 6


@dataclass(frozen=True)
class Pictures:
    """As data URIs, or as `pictures_of` is told to keep them."""

    trees: dict[str, Any] = field(default_factory=dict)
    close_ups: dict[int, Any] = field(default_factory=dict)
    """By the finding's number."""
    vessels: list[tuple[str, Any]] = field(default_factory=list)
    """With their names."""


def case_page(result: Result, overruled: str | None = None) -> str:
    """`overruled` is a clause that says why nothing may be decided from this mask."""
    said = sentences(result)
    if overruled:
        said = [f"Indeterminate, because {overruled}.", "The rest of this report is of that mask, as it was segmented."]
    findings, scan = listed(result), Scan.of(result)
    segments = segment_rows(result)
    pictures = pictures_of(result, findings[:PICTURED_FINDINGS], scan) if result.centrelines else Pictures()
    return render(
        "case.html",
        result=result,
        wording=wording,
        numbers=numbers,
        sentences=said,
        cautions=wording.cautions(result),
        segments=segments,
        category=None if overruled else stenosis_category(result, segments),
        findings=findings,
        kinds=KINDS,
        nothing_found=nothing_listed(result),
        ffr_rows=wording.ffr_table(result),
        pictures=pictures,
        ringed=FIRST_PAGE_FINDINGS,
        pictured=PICTURED_FINDINGS,
        figures=pictures.trees,
        scan=scan,
        metrics=METRICS,
        settings=asdict(result.settings),
        smallest_read_mm=SMALLEST_READ_MM[result.flow.model],
    )


def pictures_of(
    result: Result, numbered: list[Finding], scan: Scan | None, kept: Callable[..., Any] = figure_uri
) -> Pictures:
    @cache
    def frames(course: Course) -> Frames:
        return Frames.along(course.points_ras_mm)

    courses = Courses(result)
    shown, close_ups = list(courses.main.values()), {}
    for number, finding in enumerate(numbered, start=1):
        if course := courses.of(finding):
            shown.append(course)
            if scan:
                figure = finding_figure(finding, frames(course), scan.along(course))
                close_ups[number] = kept(figure, photographic=True)
    vessels = [
        (each.name, kept(vessel_figure(each, frames(each), scan, numbered, result.flow.model), photographic=True))
        for each in dict.fromkeys(shown)
    ]
    trees = {
        "tree": first_page_figure(result, numbered[:FIRST_PAGE_FINDINGS]),
        "overlay": overlay_figure(result, numbered),
    }
    if result.flow.ct:  # otherwise the first page has the mask's
        trees["ffr"] = ffr_figure(result)
    return Pictures({name: kept(figure) for name, figure in trees.items()}, close_ups, vessels)

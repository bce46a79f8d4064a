"""Scoring many predictions against one reference and one CTA."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..evaluation.case import compared, flow_of, result_of
from ..evaluation.regional import Parts
from ..evaluation.result import Result
from ..evaluation.result_json import to_json
from ..evaluation.traced import TracedMask
from ..metrics.connectedness import bcs
from ..metrics.table import Metrics
from ..outputs import FileSet, writing
from ..topology.shape import Shape
from ..volumes.alignment import aligned
from ..volumes.label_map import LabelMap
from ..volumes.mask import Mask
from ..volumes.reading import read_cta, read_label_map, read_mask, read_myocardium
from ..volumes.writing import write_mask
from .cases_table import EXTENT_COLUMN, SWEEP, decision_values, values_of
from .findings_tables import case_values, lesion_rows, vessel_rows
from .ranking import priority
from .scoring import Scoring
from .sketch import sketch_of
from .store import REPORT


class Scorer:
    def __init__(
        self,
        reference: Path | None,
        myocardium: Path | None,
        scoring: Scoring,
        cta: Path | None = None,
        series: str | None = None,
    ) -> None:
        self.scoring, self.settings = scoring, scoring.settings
        self.labels: LabelMap | None = None
        self.reference: TracedMask | None = None
        self.myocardium: Mask | None = None
        if reference:
            self.labels = read_label_map(reference, labels=scoring.reference_labels, segment=scoring.reference_segment)
            self.reference = TracedMask(self.labels.mask)
        if myocardium:
            self.myocardium = read_myocardium(
                myocardium, labels=scoring.myocardium_labels, segment=scoring.myocardium_segment
            )
        self.cta = read_cta(cta, series=series) if cta else None

    @cached_property
    def parts(self) -> Parts | None:
        return Parts(self.reference.anatomy(self.settings), self.labels) if self.reference and self.labels else None

    def read(self, prediction: Path, *, whole: bool = False) -> Mask:
        if whole:
            return read_mask(prediction)
        return read_mask(prediction, labels=self.scoring.labels, segment=self.scoring.segment)

    def metrics(self, prediction: Mask) -> Metrics:
        """With no flow solved."""
        return compared(prediction, self.reference, None, self.settings).comparison.metrics

    def score_into(
        self,
        files: FileSet,
        prediction: Mask,
        own_settings: Mapping[str, Any] = {},
        notes: tuple[str, ...] = (),
        overruled: str | None = None,
    ) -> dict[str, Any]:
        """Writes result.json. Returns the row's `values`, `message`, `vessels`, `lesions` and `sketch`."""
        settings = replace(self.settings, **own_settings)
        case = compared(prediction, self.reference, self.myocardium, settings, cta=self.cta)
        result = result_of(case, settings)
        result = replace(result, warnings=notes + result.warnings)
        tabled = physiological = result.flow
        if result.flow.model != "physiological":
            physiological = flow_of(case, replace(settings, flow_model="physiological", solver="kirchhoff"))
        elif self.reference and not settings.flow_model:  # so that the columns compare with the paper's
            tabled = flow_of(case, replace(settings, flow_model="calibrated"))
        values = values_of(result, tabled) | decision_values(physiological, result.breaks)
        values |= case_values(result, physiological) | priority(result, physiological)
        if self.parts:
            values |= self.parts.scores(case.masks.prediction.mask, result.breaks)
            reference = self.parts.label_map.mask
            sides_mm = np.ptp(reference.voxels.indices, axis=0) * reference.grid.spacing_mm
            values[EXTENT_COLUMN] = round(float(np.linalg.norm(sides_mm)), 1)
        self.write(result, files, overruled)
        return {
            "values": values,
            "message": " ".join(result.warnings),
            "vessels": list(vessel_rows(result, physiological)),
            "lesions": list(lesion_rows(result, physiological)),
            "sketch": sketch_of(case.comparison, result, physiological),
        }

    def sweep(self, prediction: Mask) -> dict[str, float | None]:
        if self.reference is None:
            return dict.fromkeys(SWEEP)
        skeleton = Shape(aligned(prediction, self.reference.mask, self.settings.align)).skeleton
        return {
            column: bcs(
                skeleton, self.reference.shape.skeleton, replace(self.settings, delta=delta, stub_length=length)
            )
            for column, (delta, length) in SWEEP.items()
        }

    def write(self, result: Result, files: FileSet, overruled: str | None = None) -> None:
        report = None
        if self.scoring.report:
            from ..report.case_page import case_page

            report = case_page(result, overruled)
        if not self.scoring.whole:
            result = replace(result, centrelines=None, solver_models={}, territory_map=None)
        with writing(files) as (scratch,):
            (scratch / "result.json").write_text(to_json(result), encoding="utf-8")
            if report:
                (scratch / REPORT).write_text(report, encoding="utf-8", errors="replace")
            if result.territory_map is not None:
                write_mask(result.territory_map.mask, scratch / "territories.nii.gz", result.territory_map.labels)

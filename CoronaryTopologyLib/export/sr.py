"""The findings as a DICOM structured report (TID 1500): a group for the heart, each artery and each finding."""

import warnings
from collections.abc import Iterator
from os import PathLike
from typing import Any

import highdicom
import numpy as np
from highdicom import sr
from pydicom.sr.codedict import codes as standard
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from ..errors import InputError
from ..evaluation.result import Result
from ..findings.values import Break, Mismatch
from ..flow.values import Lesion, Territory, TreeFlow
from ..input_names import located
from ..report.decisions import interval, reading
from ..report.headline import cautions, headline
from ..report.mismatch_findings import TITLES
from ..report.settled_findings import dismissed
from ..settings import GREY_ZONE_FFR, POSITIVE_FFR, Position
from ..volumes.grid import LPS_TO_RAS
from . import DISCLAIMER, codes
from .source import PRODUCT, Source, new_series

SERIES_NUMBER = 9002
BREAKS = {
    "gap": codes.own("GAP", "Gap in the segmentation"),
    "suspected": codes.own("SUSPECTED", "Suspected gap in the segmentation"),
    "truncated": codes.own("TRUNCATED", "Segmentation ends early"),
}


def write_sr(result: Result, source: Source, path: str | PathLike[str]) -> None:
    flow = result.flow.prediction
    if result.flow.model != "physiological":
        raise InputError(
            "A calibrated FFR compares two masks and says nothing about the patient, so it cannot go into a report. "
            "Evaluate with the physiological flow model."
        )
    _check_place(result, source)
    images = [sr.SourceImageForMeasurementGroup.from_source_image(each) for each in source.images]
    heart = _vessel("Coronary arteries", codes.CORONARY_ARTERY, flow, images)
    dismissals = [f"{each.heading}. {each.text}" for each in dismissed(result)]
    groups = [_commented(heart, DISCLAIMER, headline(result), *cautions(result), *dismissals)]
    for name, territory in flow.territories.items():
        status = [f"{territory.status.capitalize()} in the segmentation."] * (territory.status != "perfused")
        groups.append(_commented(_vessel(name, codes.VESSELS[name], territory), *_why(territory), *status))
    false_stenoses = [each for each in result.mismatches if each.kind == "false stenosis"]
    for number, lesion in enumerate(flow.lesions + flow.mild_lesions, 1):
        territory = flow.territories[lesion.territory]
        doubts = _why(territory) if territory.decision == "indeterminate" else []
        denied = any(each.position_ras_mm == lesion.position_ras_mm for each in false_stenoses)
        said = ["The CT does not show this."] * denied + ["The reader measured this."] * lesion.by_reader
        groups.append(_commented(_lesion(number, lesion, source), *said, *doubts))
    groups += [_break(number, each, source) for number, each in enumerate(result.breaks, 1)]
    groups += [_mismatch(number, each, source) for number, each in enumerate(result.mismatches, 1)]
    device = sr.DeviceObserverIdentifyingAttributes(generate_uid(entropy_srcs=[PRODUCT]), PRODUCT)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the source's own tags, such as a name with no caret
        report = sr.MeasurementReport(
            sr.ObservationContext(observer_device_context=sr.ObserverContext(standard.DCM.Device, device)),
            procedure_reported=codes.CORONARY_CTA,
            imaging_measurements=groups,
        )
        scheme = highdicom.coding_schemes.CodingSchemeIdentificationItem(codes.OWN_SCHEME, name=PRODUCT)
        document = sr.Comprehensive3DSR(
            source.images,
            report,
            is_complete=True,
            coding_schemes=[scheme],
            **new_series(SERIES_NUMBER, "Coronary findings"),
        )
    source.save(document, path)


def _check_place(result: Result, source: Source) -> None:
    points = result.centrelines.prediction.points_ras_mm if result.centrelines else []
    grid = source.series.grid
    if points and not grid.holds(np.rint(grid.to_index(points))).all():
        raise InputError(
            f"Part of {located(result.inputs['prediction'] or '')} lies outside {located(source.series.name)}. "
            "Check that they are of one scan."
        )


def _vessel(
    name: str, site: Code, flow: TreeFlow | Territory, images: list | None = None
) -> sr.MeasurementsAndQualitativeEvaluations:
    decision = codes.own("DECISION", "FFR decision")
    return sr.MeasurementsAndQualitativeEvaluations(
        _tracking(name),
        finding_sites=[sr.FindingSite(site)],
        measurements=list(_measured((codes.FFR, flow.min_ffr, codes.RATIO, codes.MINIMUM), *_spread(flow))),
        qualitative_evaluations=_evaluated(decision, _decision(flow)),
        source_images=images,
    )


def _spread(flow: TreeFlow | Territory) -> list[tuple[Code, float, Code, None]]:
    if not (ends := interval(flow)):
        return []
    return [
        (codes.FFR_LOW, ends[0], codes.RATIO, None),
        (codes.FFR_HIGH, ends[1], codes.RATIO, None),
        (codes.CHANCE, 100 * (flow.probability_positive or 0), codes.PERCENT, None),
    ]


def _decision(flow: TreeFlow | Territory) -> Code | None:
    if flow.decision == "positive" and flow.min_ffr is not None and GREY_ZONE_FFR <= flow.min_ffr <= POSITIVE_FFR:
        return codes.GREY_ZONE
    return codes.DECISIONS.get(flow.decision or "")


def _why(flow: TreeFlow | Territory) -> list[str]:
    if flow.decision == "indeterminate":
        return [f"Indeterminate, because {flow.decision_reason}."]
    return [f"{flow.decision.capitalize()}: FFR {reading(flow)}."] if flow.decision else []


def _commented(group: Any, *comments: str) -> Any:
    """The comments go before the numbers, so that a doubt is read first."""
    items = list(group[0].ContentSequence)
    first_number = next((at for at, item in enumerate(items) if item.ValueType == "NUM"), len(items))
    texts = (comment.encode(errors="replace").decode() for comment in comments)  # a file's name may not be text
    items[first_number:first_number] = [sr.TextContentItem(standard.DCM.Comment, text, "CONTAINS") for text in texts]
    group[0].ContentSequence = sr.ContentSequence(items)
    return group


def _lesion(number: int, lesion: Lesion, source: Source) -> sr.PlanarROIMeasurementsAndQualitativeEvaluations:
    return sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        _tracking(f"Lesion {number}"),
        _point(lesion.position_ras_mm, source),
        finding_type=codes.STENOSIS,
        finding_sites=[sr.FindingSite(codes.site_of(lesion.territory, lesion.place))],
        measurements=list(
            _measured(
                (codes.DIAMETER_STENOSIS, 100 * lesion.diameter_stenosis, codes.PERCENT, None),
                (codes.LESION_LENGTH, lesion.length_mm, codes.MM, None),
                (codes.LUMEN_DIAMETER, lesion.min_diameter_mm, codes.MM, codes.MINIMUM),
                (codes.FFR, lesion.ffr, codes.RATIO, None),
            )
        ),
        qualitative_evaluations=_evaluated(codes.SEVERITY, codes.GRADES.get(lesion.grade or "")),
    )


def _break(number: int, found: Break, source: Source) -> sr.PlanarROIMeasurementsAndQualitativeEvaluations:
    cut_off = codes.own("CUTOFF", "Length of vessel cut off")
    reading = found.ct and codes.own(found.ct.upper(), found.ct.capitalize())
    return sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        _tracking(f"Break {number}"),
        _point(found.position_ras_mm, source),
        finding_type=BREAKS[found.kind],
        finding_sites=[sr.FindingSite(codes.site_of(found.territory, found.place))],
        measurements=list(_measured((cut_off, found.cut_off_mm, codes.MM, None))),
        qualitative_evaluations=_evaluated(codes.own("CT", "Lumen on the CT"), reading or None),
    )


def _mismatch(number: int, found: Mismatch, source: Source) -> sr.PlanarROIMeasurementsAndQualitativeEvaluations:
    return sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        _tracking(f"Mismatch {number}"),
        _point(found.position_ras_mm, source),
        finding_type=codes.own(found.kind.upper(), TITLES[found.kind]),
        finding_sites=[sr.FindingSite(codes.site_of(found.territory, found.place))],
        measurements=list(
            _measured(
                (codes.own("MASKDIAMETER", "Diameter in the segmentation"), found.mask_diameter_mm, codes.MM, None),
                (codes.LUMEN_DIAMETER, found.ct_diameter_mm, codes.MM, None),
                (codes.DIAMETER_STENOSIS, 100 * found.ct_stenosis if found.is_of_width else None, codes.PERCENT, None),
            )
        ),
    )


def _measured(*rows: tuple[Code, float | None, Code, Code | None]) -> Iterator[sr.Measurement]:
    for name, value, unit, derivation in rows:
        if value is not None and np.isfinite(value):
            yield sr.Measurement(name, round(value, 3), unit, derivation=derivation)


def _evaluated(name: Code, value: Code | None) -> list[sr.QualitativeEvaluation]:
    return [] if value is None else [sr.QualitativeEvaluation(name, value)]


def _point(ras_mm: Position, source: Source) -> sr.ImageRegion3D:
    return sr.ImageRegion3D("POINT", np.array([ras_mm]) @ LPS_TO_RAS[:3, :3], source.images[0].FrameOfReferenceUID)


def _tracking(name: str) -> sr.TrackingIdentifier:
    return sr.TrackingIdentifier(generate_uid(), name)

"""What the reader settles of a finding. Each is a setting of `evaluate`, and belongs to one prediction."""

from dataclasses import asdict

import numpy as np

from CoronaryTopologyLib import Result
from CoronaryTopologyLib.findings.dismissed import KIND_OF, Dismissed
from CoronaryTopologyLib.flow.values import Lesion, Stent
from CoronaryTopologyLib.report.findings import Finding
from CoronaryTopologyLib.settings import STRETCH_DIAMETER_MM, STRETCH_LENGTH_MM, Dismissal, Position, Stretch

from .overlays.calipers import Span
from .scene.case import SceneCase
from .scene.straight_vessel import StraightVessel

SETTINGS = STENTS, SIZED_STENTS, LESIONS, DISMISSALS = "stents_ras_mm", "sized_stents", "lesions", "dismissals"
OWN_LESIONS = ("lesions", "mild_lesions")
NEW_LESION_MM = 8.0


def is_the_readers(finding: Finding) -> bool:
    source = finding.source
    return isinstance(source, Stent | Dismissed) or (isinstance(source, Lesion) and source.by_reader)


def can_dismiss(finding: Finding) -> bool:
    return (
        type(finding.source).__name__ in KIND_OF and finding.kind != "reference_lesions" and not is_the_readers(finding)
    )


def is_stented(lesion: Finding, result: Result) -> bool:
    after = result.flow.stented
    left = (*after.lesions, *after.mild_lesions) if after else ()
    return bool(after) and all(each.position_ras_mm != lesion.position_ras_mm for each in left)


def sizes_mm(finding: Finding) -> tuple[float, float] | None:
    """The length and the diameter of a stent, or of a lesion that is not the reference's."""
    source = finding.source
    if isinstance(source, Stent):
        return source.length_mm, source.diameter_mm
    if (
        isinstance(source, Lesion)
        and finding.kind != "reference_lesions"
        and source.min_diameter_mm
        and source.ends_ras_mm
    ):
        return source.length_mm, source.min_diameter_mm
    return None


def span_of(finding: Finding, vessel: StraightVessel) -> Span | None:
    sizes = sizes_mm(finding)
    if not (sizes and finding.ends_ras_mm and vessel.passes(finding.ends_ras_mm[1])):
        return None
    end_mm = vessel.frames.distance_of(finding.ends_ras_mm[1])
    return Span(end_mm - sizes[0], end_mm, sizes[1])


def dismiss(finding: Finding, reason: str) -> None:
    _add(DISMISSALS, asdict(Dismissal(KIND_OF[type(finding.source).__name__], finding.position_ras_mm, reason)))


def stent(lesion: Finding) -> None:
    _add(STENTS, lesion.position_ras_mm)


def resize(finding: Finding, vessel: StraightVessel, span: Span) -> None:
    stretch = _stretch(vessel, span)
    take_back(finding)
    _add(SIZED_STENTS if isinstance(finding.source, Stent) else LESIONS, stretch)


def mark_lesion(vessel: StraightVessel, along_mm: float) -> Position:
    """Of half the width that is there, for the reader to size. Returns its middle."""
    width_mm = np.nan_to_num(vessel.diameters_mm["mask"][vessel.section(along_mm)])
    _add(LESIONS, _stretch(vessel, Span(along_mm - NEW_LESION_MM / 2, along_mm + NEW_LESION_MM / 2, width_mm / 2)))
    return vessel.position(along_mm)


def take_back(finding: Finding) -> None:
    """The result gives each place back as it was given."""
    case, source = SceneCase.now(), finding.source
    position, end = list(finding.position_ras_mm), finding.ends_ras_mm and list(finding.ends_ras_mm[1])
    if isinstance(source, Dismissed):
        given = source.kind, position
        case.set_own(DISMISSALS, [e for e in case.own(DISMISSALS) if (e["kind"], e["position_ras_mm"]) != given])
        return
    name = SIZED_STENTS if isinstance(source, Stent) else LESIONS
    case.set_own(name, [each for each in case.own(name) if each["end_ras_mm"] != end])
    if isinstance(source, Stent):
        case.set_own(STENTS, [each for each in case.own(STENTS) if each != position])


def _stretch(vessel: StraightVessel, span: Span) -> dict:
    start_mm, end_mm = np.clip(span[:2], 0, vessel.length_mm)
    length_mm, diameter_mm = np.clip(end_mm - start_mm, *STRETCH_LENGTH_MM), np.clip(span[2], *STRETCH_DIAMETER_MM)
    return asdict(Stretch(vessel.position(end_mm), round(length_mm, 1), round(diameter_mm, 2)))


def _add(name: str, entry: object) -> None:
    case = SceneCase.now()
    case.set_own(name, [*case.own(name), entry])

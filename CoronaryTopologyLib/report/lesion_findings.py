"""Lesions as they are reported, and what virtual stents do to them."""

import math
from collections.abc import Iterator

from ..decision.signs import SAME_GAP_MM
from ..evaluation.result import Result
from ..flow.values import Lesion
from ..settings import POSITIVE_FFR
from .decisions import verdict
from .findings import Finding, Rank
from .numbers import ffr_name, format_ffr, format_stenosis


def undenied_lesions(result: Result) -> list[Lesion]:
    """One that the CT does not show is told as a mismatch instead."""
    denied = {each.position_ras_mm for each in result.mismatches if each.kind == "false stenosis"}
    return [each for each in result.flow.prediction.lesions if each.by_reader or each.position_ras_mm not in denied]


def lesions(result: Result) -> Iterator[Finding]:
    for each in undenied_lesions(result):
        yield _lesion(result, each, "lesions", Rank.LIMITS_FLOW if each.ffr <= POSITIVE_FFR else Rank.LESION)


def mild_lesions(result: Result) -> Iterator[Finding]:
    return (_lesion(result, each, "mild_lesions", Rank.MILD) for each in result.flow.prediction.mild_lesions)


def ct_lesions(result: Result) -> Iterator[Finding]:
    """Those that the CT alone shows, and that are too mild to be a mismatch."""
    flow, ct = result.flow.prediction, result.flow.ct
    told = [each.position_ras_mm for each in flow.lesions + flow.mild_lesions]
    told += [each.position_ras_mm for each in result.mismatches] + [each.position_ras_mm for each in result.breaks]
    for each in ct.lesions + ct.mild_lesions if ct else ():
        if all(math.dist(each.position_ras_mm, place) > max(each.length_mm / 2, SAME_GAP_MM) for place in told):
            yield _lesion(result, each, "ct_lesions", Rank.MILD, " on the CT alone")


def reference_lesions(result: Result) -> Iterator[Finding]:
    for each in result.flow.reference.lesions if result.flow.reference else ():
        yield _lesion(result, each, "reference_lesions", Rank.OF_REFERENCE, " in the reference")


def _lesion(result: Result, lesion: Lesion, kind: str, rank: Rank, whose: str = "") -> Finding:
    stenosis = format_stenosis(lesion.diameter_stenosis)
    text = f"The diameter is narrowed by {stenosis} over {lesion.length_mm:.0f} mm"
    if lesion.min_diameter_mm is not None and lesion.min_area_mm2 is not None:
        text += f", to a minimal lumen of {lesion.min_diameter_mm:.1f} mm ({lesion.min_area_mm2:.1f} mm²)"
    text += ", as the reader measured it" * lesion.by_reader
    ffr = ffr_name(result.flow.model)
    text += f". {ffr} drops by {_drop(lesion)} across it, and is {format_ffr(lesion.ffr)} beyond it."
    return Finding(
        kind=kind,
        title=f"{lesion.grade or ''} stenosis".strip().capitalize() + whose + ", by the reader" * lesion.by_reader,
        text=text + ("" if whose else _after_stenting(result, lesion)),
        label=f"{lesion.territory} {stenosis}{whose}",
        rank=rank,
        position_ras_mm=lesion.position_ras_mm,
        territory=lesion.territory,
        place=lesion.place,
        ends_ras_mm=lesion.ends_ras_mm,
        source=lesion,
    )


def _drop(lesion: Lesion) -> str:
    return f"{lesion.ffr_drop:.2f}" if lesion.ffr_drop >= 0.01 else "under 0.01"


def _after_stenting(result: Result, lesion: Lesion) -> str:
    """A lesion that is left may cost more once its neighbour is opened, since more flows through it."""
    before, after = result.flow.prediction, result.flow.stented
    if after is None:
        return ""
    for left in after.lesions + after.mild_lesions:
        if left.position_ras_mm == lesion.position_ras_mm:
            return "" if _drop(left) == _drop(lesion) else f" With stenting elsewhere, it drops by {_drop(left)} here."
    was, now = (flow.territories[lesion.territory] for flow in (before, after))
    return (
        f" With a virtual stent here, the {lesion.territory}'s minimum FFR goes from {format_ffr(was.min_ffr)} "
        f"to {verdict(now)}."
    )

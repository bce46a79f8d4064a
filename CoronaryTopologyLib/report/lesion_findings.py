"""Lesions as they are reported, and what virtual stents do to them."""

from collections.abc import Iterator

from ..evaluation.result import Result
from ..flow.values import Lesion
from ..settings import POSITIVE_FFR
from .decisions import verdict
from .findings import Finding, Rank
from .numbers import ffr_name, format_ffr, format_stenosis


def lesions(result: Result) -> Iterator[Finding]:
    for each in result.flow.prediction.lesions:
        yield _lesion(result, each, "lesions", Rank.LIMITS_FLOW if each.ffr <= POSITIVE_FFR else Rank.LESION)


def mild_lesions(result: Result) -> Iterator[Finding]:
    return (_lesion(result, each, "mild_lesions", Rank.MILD) for each in result.flow.prediction.mild_lesions)


def reference_lesions(result: Result) -> Iterator[Finding]:
    for each in result.flow.reference.lesions if result.flow.reference else ():
        yield _lesion(result, each, "reference_lesions", Rank.OF_REFERENCE, " in the reference")


def _lesion(result: Result, lesion: Lesion, kind: str, rank: Rank, whose: str = "") -> Finding:
    stenosis = format_stenosis(lesion.diameter_stenosis)
    text = f"The diameter is narrowed by {stenosis} over {lesion.length_mm:.0f} mm"
    if lesion.min_diameter_mm is not None and lesion.min_area_mm2 is not None:
        text += f", to a minimal lumen of {lesion.min_diameter_mm:.1f} mm ({lesion.min_area_mm2:.1f} mm²)"
    ffr = ffr_name(result.flow.model)
    text += f". {ffr} drops by {_drop(lesion)} across it, and is {format_ffr(lesion.ffr)} beyond it."
    return Finding(
        kind=kind,
        title=f"{lesion.grade or ''} stenosis{whose}".strip().capitalize(),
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

"""Where the mask and the CT differ, and where the CT cannot tell, in a cardiologist's words."""

from collections.abc import Iterator

from ..evaluation.result import Result
from ..findings.values import Mismatch, MismatchKind
from .findings import Finding, Rank, site
from .numbers import format_stenosis

TITLES: dict[MismatchKind, str] = {
    "hidden stenosis": "Stenosis that the mask hides",
    "false stenosis": "Stenosis that the CT does not show",
    "calcium": "Calcium in the mask",
    "runs on": "Artery runs on",
    "no vessel": "No vessel on the CT",
}


def mismatches(result: Result) -> Iterator[Finding]:
    flow = result.flow.prediction
    for each in result.mismatches:
        is_occlusion = each.kind == "hidden stenosis" and not each.ct_diameter_mm
        matters = "ct_differs" in flow.doubt_codes and flow.territories[each.territory].decision != "negative"
        yield Finding(
            kind="mismatches",
            title="Occlusion that the mask hides" if is_occlusion else TITLES[each.kind],
            text=f"{_what_the_ct_shows(each)}. {_widths(each)}.",
            label=f"{each.territory} {'hidden occlusion' if is_occlusion else each.kind}",
            rank=Rank.CT_DIFFERS if matters and each.is_of_width else Rank.MISMATCH,
            position_ras_mm=each.position_ras_mm,
            territory=each.territory,
            place=each.place,
            ends_ras_mm=each.ends_ras_mm,
            source=each,
        )


def unseen(result: Result) -> Iterator[Finding]:
    for each in result.unseen:
        yield Finding(
            kind="unseen",
            title="Not shown by the CT",
            text=f"Over {each.length_mm:.0f} mm the mask could not be checked, because {each.reason}.",
            label=f"{each.territory} not shown",
            rank=Rank.MISMATCH,
            position_ras_mm=each.position_ras_mm,
            territory=each.territory,
            place=each.place,
            ends_ras_mm=each.ends_ras_mm,
            source=each,
        )


def summary(mismatch: Mismatch) -> str:
    return f"{_what_the_ct_shows(mismatch)}, in the {site(mismatch.place, mismatch.territory)}"


def _what_the_ct_shows(each: Mismatch) -> str:
    drawn, shown = format_stenosis(each.mask_stenosis), format_stenosis(each.ct_stenosis)
    lesion = f"a narrowing of {shown}" if each.ct_diameter_mm else "no lumen"
    return {
        "hidden stenosis": f"The CT shows {lesion} "
        + (f"where the mask shows {drawn}" if each.mask_diameter_mm else "before the mask starts"),
        "false stenosis": f"The mask is narrowed by {drawn} where the CT shows {shown}",
        "calcium": "The mask takes in calcium" + f", beside which the CT shows {lesion}" * (each.ct_stenosis >= 0.25),
        "runs on": f"On the CT the artery runs on for {each.length_mm:.0f} mm beyond the mask's end"
        + ", past what looks like an occlusion" * bool(each.ct_stenosis),
        "no vessel": f"The CT shows no lumen in the mask's last {each.length_mm:.0f} mm",
    }[each.kind]


def _widths(each: Mismatch) -> str:
    if each.kind == "runs on":
        return f"It is {each.ct_diameter_mm:.1f} mm wide there"
    if each.kind == "no vessel":
        return (
            f"The mask is {each.mask_diameter_mm:.1f} mm wide there: the artery may be occluded, or this is no artery"
        )
    if not each.mask_diameter_mm:
        return "It lies between the aorta and the mask, so neither FFR counts it"
    return f"The mask is {each.mask_diameter_mm:.1f} mm wide there, and the lumen {each.ct_diameter_mm:.1f} mm"

"""The one table of the kinds of finding, from which the terminal, the report and Slicer list and mark them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from ..evaluation.result import Result
from . import findings, lesion_findings, mismatch_findings, settled_findings
from .decisions import is_noise
from .findings import Finding, Rank


@dataclass(frozen=True)
class Kind:
    """Kinds differ in shape or size as well as in colour, which is mostly Okabe and Ito's, for colour-blind readers."""

    title: str
    """Plural, for a legend or a switch."""
    colour: str
    symbol: str
    """As matplotlib names it."""
    find: Callable[[Result], Iterable[Finding]]
    dot_mm: float | None = None
    """For a kind that is only a dot of this size. The rest get a label and a halo."""
    area_pt2: float = 110
    """Of its marker in a figure. One that often lies under another is larger."""


KINDS = {
    "breaks": Kind("Breaks", "#D55E00", "X", findings.breaks),
    "mismatches": Kind("Mismatches with the CT", "#009E73", "*", mismatch_findings.mismatches, None, 260),
    "unseen": Kind("Not shown by the CT", "#8C8C8C", "h", mismatch_findings.unseen),
    "lesions": Kind("Lesions", "#CC79A7", "v", lesion_findings.lesions),
    "mild_lesions": Kind("Mild lesions", "#E6BCD3", "^", lesion_findings.mild_lesions),
    "ct_lesions": Kind("Mild lesions on the CT alone", "#8FD9C2", ">", lesion_findings.ct_lesions),
    "reference_lesions": Kind("Lesions in the reference", "#56B4E9", "<", lesion_findings.reference_lesions, None, 330),
    "fusions": Kind("Fused vessels", "#7B3294", "P", findings.fusions),
    "false_joins": Kind("False joins", "#F0E442", "s", findings.false_joins),
    "stents": Kind("Virtual stents", "#5CC46A", "H", settled_findings.stents, 0.5, 60),
    "dismissed": Kind("Dismissed by the reader", "#B0B0B0", "8", settled_findings.dismissed, 2.5, 50),
    "broken": Kind("Broken junctions", "#E69F00", "D", partial(findings.junctions, "broken", False), 6.0, 55),
    "preserved": Kind("Preserved junctions", "#0072B2", "o", partial(findings.junctions, "preserved", True), 4.2, 28),
    "junctions": Kind("Junctions", "#999999", "o", partial(findings.junctions, "junctions", None), 4.2, 28),
}
"""Saved Slicer scenes hold these keys."""


def nothing_listed(result: Result) -> str:
    return (
        "What is found in noise is not listed."
        if is_noise(result)
        else "No break, broken junction or lesion was found."
    )


def marked(result: Result) -> dict[str, list[Finding]]:
    """All that gets a marker, under every key of `KINDS`."""
    return {key: [] if is_noise(result) else list(kind.find(result)) for key, kind in KINDS.items()}


def listed(result: Result) -> list[Finding]:
    """All that a reader is told of, worst first."""
    found = (each for group in marked(result).values() for each in group if each.rank is not Rank.UNLISTED)
    return sorted(found, key=lambda each: each.rank)

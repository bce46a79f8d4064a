"""What the reader has put in: dismissals and virtual stents."""

from collections.abc import Iterator

from ..evaluation.result import Result
from ..settings import Dismissible
from .decisions import verdict
from .findings import Finding, Rank
from .numbers import format_ffr

NOUNS: dict[Dismissible, str] = {
    "break": "break",
    "lesion": "stenosis",
    "mismatch": "mismatch with the CT",
    "unseen": "stretch that the CT cannot show",
    "fusion": "fusion",
    "false-join": "false join",
    "junction": "broken junction",
}
EFFECTS: dict[Dismissible, str] = {
    "lesion": "FFR is computed with the vessel at its healthy width here.",
    "mismatch": "The mask is believed here.",
    "false-join": "The scores still count it.",
    "junction": "The scores still count it.",
}


def dismissed(result: Result) -> Iterator[Finding]:
    for each in result.dismissed:
        effect = EFFECTS.get(each.kind, "It no longer puts the artery in doubt.")
        yield Finding(
            kind="dismissed",
            title=f"Dismissed {NOUNS[each.kind]}",
            text=f"The reader dismissed this {NOUNS[each.kind]}: “{each.reason}”. {effect}",
            label=f"{each.territory or ''} dismissed".strip(),
            rank=Rank.DISMISSED,
            position_ras_mm=each.position_ras_mm,
            territory=each.territory,
            place=each.place,
            source=each,
        )


def stents(result: Result) -> Iterator[Finding]:
    for each in result.flow.stents:
        assert result.flow.stented is not None
        was, now = (flow.territories[each.territory] for flow in (result.flow.prediction, result.flow.stented))
        size = f"{each.diameter_mm:g} × {each.length_mm:g} mm"
        yield Finding(
            kind="stents",
            title=f"Virtual stent, {size}",
            text=f"It is {each.diameter_mm:g} mm wide and {each.length_mm:g} mm long. With stenting, the "
            f"{each.territory}'s minimum FFR goes from {format_ffr(was.min_ffr)} to {verdict(now)}.",
            label=f"{each.territory} stent",
            rank=Rank.STENT,
            position_ras_mm=each.position_ras_mm,
            territory=each.territory,
            place=each.place,
            ends_ras_mm=each.ends_ras_mm,
            source=each,
        )


def readers_part(result: Result) -> list[str]:
    """A clause for the headline, if the result rests on the reader's word."""
    counts = {"dismissed": (len(result.dismissed), "finding"), "measured": (len(result.settings.lesions), "lesion")}
    done = [f"{verb} {count} {noun}{'s' * (count > 1)}" for verb, (count, noun) in counts.items() if count]
    return [f"The reader has {' and '.join(done)}, and this result takes that as given"] if done else []

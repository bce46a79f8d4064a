"""Every doubt, declared once. They are listed in the order in which a result gives them."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from ..settings import POSITIVE_FFR, Artery, Position

Scope = Literal["case", "tree", "artery", "territory"]
"""One about a `tree` is the LM's or the RCA's. The LM's bear on the LAD and the LCx too, but for a `territory`'s."""
Gravity = Literal["voids", "hides", "note"]
"""`voids`: FFR says nothing. `hides`: FFR may be lower than it reads, so nothing is negative. `note`: worth a look."""


@dataclass(frozen=True)
class Kind:
    scope: Scope
    gravity: Gravity
    sentence: str
    """Can follow "because"."""


DOUBTS = {
    "noise": Kind(
        "case", "voids", "the mask is mostly noise, with {pieces:,} pieces and {length_mm:,.0f} mm of centreline"
    ),
    "ct_differs": Kind(
        "territory",
        "voids",
        "the mask and the CT differ {where}: the {artery}'s FFR is {mask} by the mask and {ct} by the CT",
    ),
    "graft": Kind("artery", "voids", "a second way, such as a bypass graft, seems to feed the {artery} from {place}"),
    "input": Kind("case", "hides", "{cause}"),
    "mirrored": Kind(
        "case",
        "hides",
        "the header's orientation seems mirrored: the arteries would lie as a heart's if the mask were {how}",
    ),
    "unlike_a_heart": Kind("case", "hides", "the vessels do not lie as a heart's do, so the ostia are a guess"),
    "ct_unread": Kind("case", "hides", "the CT could not check the mask, since {cause}"),
    "late_start": Kind("tree", "hides", "the CT shows {lesion} between the aorta and the start of the mask's {artery}"),
    "gap": Kind("artery", "hides", "a gap in {vessel} may hide a tight stenosis or an occlusion"),
    "truncated": Kind("artery", "hides", "{vessel} ends early, and the missing part cannot be judged"),
    "runs_on": Kind("artery", "hides", "on the CT the {site} runs on for {length_mm:.0f} mm beyond the mask's end"),
    "no_vessel": Kind("artery", "hides", "the CT shows no lumen in the last {length_mm:.0f} mm of the mask's {site}"),
    "unseen": Kind("artery", "hides", "the CT cannot show {length_mm:.0f} mm of the {site}"),
    "guessed_width": Kind("artery", "hides", "the width of the {artery} is a guess where it was mended"),
    "chamber": Kind("case", "hides", "the mask seems to include the aorta or a chamber, at {place}"),
    "trees_touch": Kind("case", "hides", "the two trees touch, and are parted for flow at {place}"),
    "rival_ostium": Kind("tree", "hides", "the {side} ostium could as well be at {place}"),
    "off_the_aorta": Kind("tree", "hides", "the {side} tree does not reach the aorta that is in the mask"),
    "ostial_stenosis": Kind(
        "tree", "hides", "the mask narrows by {stenosis:.0%} right at the {side} ostium, which FFR leaves out"
    ),
    "stray_vessel": Kind("case", "hides", "{length_mm:.0f} mm of vessel lies in loose pieces that continue no artery"),
    "missing_artery": Kind("artery", "hides", "no {artery} was found, so it is occluded or was not segmented"),
    "short_artery": Kind(
        "artery", "hides", "the {artery} could be followed for only {length_mm:.0f} mm, so it may be occluded there"
    ),
    "no_flow": Kind("artery", "hides", "no flow reaches most of the {artery}"),
    "fusion": Kind("artery", "hides", "two vessels seem fused along the {artery}, which may hide a stenosis"),
    "thin_artery": Kind("artery", "hides", "the {artery} is thin all along for what it feeds, as in diffuse disease"),
    "unread": Kind("artery", "hides", "the {artery} is too thin for its FFR to be read"),
    "may_be_positive": Kind("artery", "hides", "the {artery}'s FFR has a {chance:.0%} chance of being 0.80 or less"),
    "no_lesion": Kind(
        "artery",
        "note",
        "the {artery}'s FFR is 0.80 or less with no lesion to explain it: the disease may be diffuse, the mask "
        "too thin, or the demand too high",
    ),
}


@dataclass(frozen=True)
class Doubt:
    code: str
    artery: Artery | None = None
    details: dict[str, Any] = field(default_factory=dict)
    place: Position | None = None

    @property
    def kind(self) -> Kind:
        return DOUBTS[self.code]

    @property
    def clause(self) -> str:
        side = "right" if self.artery == "RCA" else "left"
        place = "R,A,S " + ",".join(f"{each:.0f}" for each in self.place or ())
        details = {"vessel": f"the {self.artery}"} | self.details
        return self.kind.sentence.format(artery=self.artery, side=side, place=place, **details)

    def bears_on(self, artery: Artery) -> bool:
        if self.kind.scope == "territory":
            return self.artery == artery
        return self.kind.scope == "case" or feeds(self.artery, artery)


def feeds(upstream: Artery | None, artery: Artery) -> bool:
    return upstream == artery or (upstream == "LM" and artery != "RCA")


def ffr_text(ffr: float) -> str:
    """Two decimals, or more where two would hide which side of the threshold it is on."""
    return f"{math.ceil(ffr * 1000) / 1000:.3f}" if POSITIVE_FFR < ffr < POSITIVE_FFR + 0.005 else f"{ffr:.2f}"

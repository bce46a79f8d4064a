"""What a cohort's FFR decisions amount to, and when their agreement can tell nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from ..flow.values import Decision
from ..settings import POSITIVE_FFR
from .outcome import Outcome

DECISIONS: tuple[Decision, ...] = get_args(Decision)
ONE_SIDED = 0.9
"""With this share of the references on one side, a fixed answer agrees about as often as any method."""


@dataclass(frozen=True)
class References:
    """Each case counted once."""

    flow_model: str
    with_ffr: int
    positive: int
    """At or under the threshold in `flow_model`."""
    decisions: dict[Decision, int]
    """Of the physiological model."""

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "References":
        rows = {each.pair.case: each for each in outcomes if each.status == "ok"}.values()
        minima = [ffr for each in rows if (ffr := each.number("ffr_reference")) is not None]
        counts = Counter(each.values.get("decision_reference") for each in rows)
        model = next((str(each.values["flow_model"]) for each in rows), "")
        positive = sum(ffr <= POSITIVE_FFR for ffr in minima)
        return cls(model, len(minima), positive, {decision: counts[decision] for decision in DECISIONS})

    @property
    def agreement_tells_nothing(self) -> bool:
        return max(self.positive, self.with_ffr - self.positive) >= ONE_SIDED * self.with_ffr > 0

    def sentences(self) -> list[str]:
        if not self.with_ffr:
            return []
        model = "the physiological model"
        if self.flow_model == "calibrated":
            model = "Owusu-Ansah et al.'s calibrated model, which says nothing about a patient"
        said = [
            f"The side of 0.80 is by {model}. "
            f"It puts {self.positive:,} of {self.with_ffr:,} references at or under 0.80."
        ]
        if self.agreement_tells_nothing:
            said.append(
                "So the same side can tell nothing here: one fixed answer would be on it all or nearly all the time."
            )
        positive, negative, unsure = (self.decisions[each] for each in ("positive", "negative", "indeterminate"))
        said.append(
            f"The physiological model calls {positive:,} of the references positive, {negative:,} negative and "
            f"{unsure:,} indeterminate" + ("." if positive else ", so nothing here shows whether disease is found.")
        )
        return said


def decision_counts(outcomes: Sequence[Outcome]) -> dict[Decision, dict[Decision, int]]:
    """By the reference's physiological decision, and then by the prediction's."""
    counts = Counter((each.values.get("decision_reference"), each.values.get("decision")) for each in outcomes)
    return {wanted: {found: counts[wanted, found] for found in DECISIONS} for wanted in DECISIONS}

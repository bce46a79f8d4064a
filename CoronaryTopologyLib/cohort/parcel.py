"""The unit of work: pairs that go to one worker together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from .outcome import Outcome
from .pairing import Pair

Task = Callable[[Sequence[Pair]], Callable[[Pair], Outcome]]
"""Given a parcel's pairs, returns what handles each. What they share lives as long as that. It must pickle."""


@dataclass(frozen=True)
class Parcel:
    """Pairs with one reference, one myocardium and one CTA. It is sent to workers, which read and write the files."""

    pairs: tuple[Pair, ...]
    task: Task

    def split(self, parts: int) -> list["Parcel"]:
        return [replace(self, pairs=self.pairs[start::parts]) for start in range(min(parts, len(self.pairs)))]

    def outcomes(self) -> Iterator[Outcome]:
        handle = self.task(self.pairs)
        for pair in self.pairs:
            try:
                outcome = handle(pair)
            except InputError as error:
                outcome = Outcome(pair, "error", str(error))
            except Exception as error:  # noqa: BLE001 (one case must not stop the others; it gets no score)
                outcome = Outcome(pair, "error", f"The work on {pair.prediction} failed unexpectedly: {error!r}")
            yield outcome

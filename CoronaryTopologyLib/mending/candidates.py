"""Which of the search's possible gaps are worth trying to mend."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..tree.gaps import Gaps
from ..tree.links import Link
from ..tree.taper import SURELY_ARTERY_MM

LEAST_LOG_ODDS, POOR_LOG_ODDS = -5.0, -2.0
SHORT_PIECE_MM = 8.0


@dataclass(frozen=True)
class Candidate:
    """From a node of the piece that would feed, to a node of the piece that would be fed."""

    source: int
    target: int
    log_odds: float = -np.inf
    doubtful: bool = False
    """The shapes fit poorly, the piece is short, or a likelier way has failed; so more is asked of the image."""


def find_candidates(gaps: Gaps, reported: Iterable[Link]) -> list[Candidate]:
    """Likeliest first. Each gap that an evaluation has `reported` gets an answer, however unlikely it is."""
    length_mm = gaps.vessels.piece_length_mm[gaps.vessels.piece]
    odds = dict(zip(map(tuple, gaps.ends.tolist()), gaps.log_odds.tolist(), strict=True))
    pairs = {pair: each for pair, each in odds.items() if each >= LEAST_LOG_ODDS}
    for pair in ((link.source, link.target) for link in reported):
        pairs[pair] = odds.get(pair, LEAST_LOG_ODDS)
    candidates = []
    for (source, target), each in sorted(pairs.items(), key=lambda item: -item[1]):
        trusted_mm = SURELY_ARTERY_MM if each < POOR_LOG_ODDS else SHORT_PIECE_MM
        candidates.append(Candidate(source, target, each, bool(length_mm[target] < trusted_mm)))
    return candidates

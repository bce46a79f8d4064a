"""A scoreboard's numbers as the rows of comparison.json."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ..pages.scores import Score
from ..scoreboard import Scoreboard


def score_records(board: Scoreboard, keys: Iterable[str]) -> list[dict[str, Any]]:
    records = []
    for key in keys:
        for method, sample, interval in zip(board.methods, board.samples(key), board.intervals(key), strict=True):
            score = Score.of(key, sample)
            records.append(
                {"metric": key, "method": method, "mean": score.mean, "sd": score.sd, "cases": len(sample)}
                | dict(zip(("ci_low", "ci_high"), interval or (None, None), strict=True))
                | {"seeds": board.seeds(method), "seed_sd": board.seed_sd(key, method)}
            )
    return records


def pair_records(board: Scoreboard, keys: Iterable[str]) -> list[dict[str, Any]]:
    return [asdict(test) for key in keys for test in board.tests(key)]

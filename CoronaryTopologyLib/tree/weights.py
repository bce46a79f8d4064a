"""The weights of the search's evidence, as `python -m training.tree` fits them on damaged phantoms."""

import json
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

Evidence = dict[str, np.ndarray]
"""Named measurements of some choices, in arrays that broadcast together."""


@cache
def weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))


def log_odds(table: str, evidence: Evidence) -> np.ndarray:
    """Rounded, so that a header's rounding does not pick between equals."""
    return np.round(sum(weights()[table][name] * values for name, values in evidence.items()), 3)

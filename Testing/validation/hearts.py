"""The hearts that accuracy is measured on. A heart is a phantom's seed or a real tree's name."""

import json
from functools import lru_cache
from typing import NamedTuple

from CoronaryTopologyLib import evaluate, read_mask
from CoronaryTopologyLib.decision.rule import MOST_CHANCE
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.phantom.varied import make_varied_phantom
from Testing.shared_data import DATA, THICK_HEARTS, THIN_HEARTS, real_heart
from Testing.stenoses import main_line

PHANTOM_SEEDS = range(60000, 60200)
"""Never move these, and never develop on them: use seeds under 5000."""
PATIENTS = tuple(f"patient-{name}" for name in (1, 2, 10, 75, 134, 171, 195, 372, 487, 595, "595-native"))
REAL_TREES = (*PATIENTS, *THICK_HEARTS, *THIN_HEARTS)
HAS_A_LESION = ("imagecasx-814",)
MAIN_ARTERIES = ("LAD", "LCx", "RCA")


class Outcome(NamedTuple):
    what: str
    holds: bool
    case: str
    doubt: str | None = None
    """The one without which the artery, or the case, would have been negative."""
    figure: tuple | None = None
    """Its part in a figure that is no share of cases."""


def is_phantom(heart):
    return isinstance(heart, int)


def is_thick(heart):
    return heart in THICK_HEARTS or heart in PATIENTS


def is_healthy(heart):
    """Nothing is known of the patients' disease."""
    return heart not in (*PATIENTS, *HAS_A_LESION)


@lru_cache(1)
def phantom(seed):
    return make_varied_phantom(seed)


def mask_and_ostia(heart):
    if is_phantom(heart):
        return phantom(heart).mask, phantom(heart).ostia_ras_mm
    if heart not in PATIENTS:
        return real_heart(heart)
    name, folder = heart.removeprefix("patient-"), DATA / "patients"
    return read_mask(folder / f"{name}.nii.gz"), json.loads((folder / "expected.json").read_text())[name][
        "ostia_ras_mm"
    ]


@lru_cache(1)
def intact(heart):
    """Its traced mask, and its result."""
    traced = TracedMask(mask_and_ostia(heart)[0])
    return traced, evaluate(traced)


def arteries_of(heart, shortest_mm):
    """All that are long enough; of a phantom, one in turn."""
    line = intact(heart)[1].centrelines.prediction
    arteries = [each for each in line.main_paths if len(main_line(line, each)[0]) >= 10 * shortest_mm]
    return [arteries[heart % len(arteries)]] if is_phantom(heart) and arteries else arteries


def negative(what, result, case):
    """Every artery that the mask has."""
    flow = result.flow.prediction
    present = [each for each in flow.territories.values() if each.decision]
    holds = all(each.decision == "negative" for each in present)
    return Outcome(what, holds, f"{case}: {flow.decision_reason}", None if holds else _sole_doubt(flow, flow))


def not_negative(what, result, artery, case):
    flow = result.flow.prediction
    territory = flow.territories[artery]
    holds = "negative" not in (territory.decision, flow.decision)
    return Outcome(what, holds, f"{case}: FFR {territory.min_ffr}", _sole_doubt(flow, territory) if holds else None)


def _sole_doubt(flow, part):
    codes = set(flow.doubt_codes) - {"no_lesion"}
    codes -= {"missing_artery"} if len(codes) > 1 else set()
    codes |= {"may_be_positive"} if (part.probability_positive or 0) > MOST_CHANCE else set()
    return codes.pop() if len(codes) == 1 and part.decision != "positive" else None

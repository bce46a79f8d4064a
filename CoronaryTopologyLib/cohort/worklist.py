"""worklist.json, format 1: a cohort's cases in the order for review, and how to open each as it was scored."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, refuse_newer_format
from .outcome import Outcome
from .pairing import Pair, Producer
from .reviews import Standing, read_reviews, stored_settings
from .scoring import Scoring
from .store import read_record, result_folder, review_folder
from .whereabouts import Whereabouts

FORMAT = 1
FILE = "worklist.json"


@dataclass(frozen=True)
class Entry:
    pair: Pair
    """With no paths."""
    decision: str
    reason: str
    """Why it has its rank: a clause that can follow "because"."""
    inputs: dict[str, Whereabouts]
    """By role."""


@dataclass(frozen=True)
class Worklist:
    folder: Path
    scoring: Scoring
    entries: tuple[Entry, ...]

    def standing(self, entry: Entry) -> Standing:
        """As it is on disk now, so with what other readers have saved."""
        return Standing(read_reviews(review_folder(self.folder, entry.pair)), entry.inputs["prediction"].digest)


def write_worklist(path: Path, outcomes: Sequence[Outcome], out: Path) -> None:
    scored = sorted(
        (each for each in outcomes if each.status == "ok"), key=lambda each: each.number("review_rank") or 0
    )
    cases, scoring = [], None
    for each in scored:
        pair, record = each.pair, read_record(result_folder(out, each.pair))[1]
        scoring, digests = record.get("scoring", scoring), record.get("digests", {})
        inputs = {role: asdict(Whereabouts.of(pair.inputs[role], out, digest)) for role, digest in digests.items()}
        said = {"decision": each.values.get("decision"), "reason": each.values.get("review_reason")}
        cases.append({**pair.names, "series": pair.series, **said, "inputs": inputs})
    path.write_text(json.dumps({"format": FORMAT, "scoring": scoring, "cases": cases}), encoding="utf-8")


def read_worklist(folder: Path) -> Worklist:
    path = folder / FILE
    if not path.is_file():
        raise InputError(
            f"{folder} has no {FILE}. Choose the --out folder of coronary-topology cohort; "
            "if an earlier release made it, run that command again."
        )
    try:
        stored = json.loads(path.read_bytes())
        refuse_newer_format(path, stored["format"], FORMAT)
        if not stored["cases"]:
            raise InputError(
                f"No case in {folder} could be scored, so there is none to review. Its cases.csv says why."
            )
        scoring: dict[str, Any] = {
            key: tuple(each) if isinstance(each, list) else each for key, each in stored["scoring"].items()
        }
        scoring["settings"] = stored_settings(scoring["settings"])
        return Worklist(folder.absolute(), Scoring(**scoring), tuple(map(_entry, stored["cases"])))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error!r}). Run coronary-topology cohort again.") from error


def _entry(stored: dict[str, Any]) -> Entry:
    producer = Producer(**{key: stored[key] for key in asdict(Producer())})
    inputs = {role: Whereabouts(**each) for role, each in stored["inputs"].items()}
    if "prediction" not in inputs:
        raise KeyError("prediction")
    pair = Pair(stored["case"], None, producer=producer, series=stored["series"])
    return Entry(pair, stored["decision"], stored["reason"], inputs)

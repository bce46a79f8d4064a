"""The one Undo. Each prediction's steps are kept with its result, so they survive saving."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from CoronaryTopologyLib.settings import Position

from .logic import Logic
from .overlays import handles
from .scene import corrections, painting
from .scene.case import GUESSED, OWN_SETTINGS, SceneCase, tag_guesses
from .scene.records import StoredResult

STEPS, SEEN = "steps", "seen"
"""A step has a `title`, and what was `before`, or the voxels that it `added` and `removed` and what it `guessed`."""
TITLES = {
    "stents_ras_mm": "stent",
    "sized_stents": "stent",
    "dismissals": "dismissal",
    "lesions": "lesion",
    "left_ostium_ras_mm": "ostium",
    "right_ostium_ras_mm": "ostium",
}
Voxels = dict[str, list[Position]]
"""Their centres in the prediction's own coordinates, by segment."""


def last_title(case: SceneCase) -> str | None:
    steps = _steps(case.stored) if case.stored else []
    return steps[-1]["title"] if steps else None


def follow(case: SceneCase) -> None:
    """Whatever has changed in what the reader settled or corrected is a step, however it came about."""
    if not case.stored:
        return
    now, before = _settled(case), case.stored.value(SEEN)
    if now != before:
        case.stored.set_value(SEEN, now)
    if before is not None and now != before:
        then, since = (each["own"] | each["corrections"] for each in (before, now))
        changed = next(name for name in since | then if then.get(name) != since.get(name))
        _add(case.stored, {"title": TITLES.get(changed, "name"), "before": before})


def record_edit(case: SceneCase, title: str, added: Voxels, removed: Voxels, guessed: Sequence[Position]) -> None:
    assert case.stored is not None
    _add(case.stored, {"title": title, "added": added, "removed": removed, "guessed": guessed})
    case.set_own(GUESSED, [*case.own(GUESSED), *guessed])
    tag_guesses(case.stored)


def undo(logic: Logic) -> None:
    """An edit is taken back voxel for voxel, whatever has been painted since."""
    case = SceneCase.now()
    follow(case)
    stored, prediction = case.stored, case.inputs["prediction"]
    assert stored is not None
    assert case.frame is not None
    *earlier, last = _steps(stored)
    stored.set_value(STEPS, earlier)
    guessed = case.own(GUESSED)
    if before := last.get("before"):
        stored.set_value(OWN_SETTINGS, before["own"])
        case.set_own(GUESSED, guessed)
        handles.draw(stored.result, case.frame, before["corrections"])
        stored.set_value(SEEN, _settled(SceneCase.now()))
    else:
        for voxels, inside in ((last["added"], False), (last["removed"], True)):
            for segment in voxels.keys() & prediction.parts().keys():
                painting.paint(prediction.node, segment, voxels[segment], inside=inside)
        case.set_own(GUESSED, [each for each in guessed if each not in last["guessed"]])
        tag_guesses(stored, last["guessed"])
    logic.evaluate()


def _settled(case: SceneCase) -> dict[str, Any]:
    assert case.stored is not None
    own = {name: value for name, value in case.stored.value(OWN_SETTINGS, {}).items() if name != GUESSED}
    return {"own": own, "corrections": corrections.as_settings(case.frame)}


def _add(stored: StoredResult, step: dict[str, Any]) -> None:
    stored.set_value(STEPS, [*_steps(stored), step])


def _steps(stored: StoredResult) -> list[dict[str, Any]]:
    if text := stored.node.GetParameter(STEPS):
        return _parsed(text)
    mends = stored.value("mends", [])  # of scene format 2
    return [{"title": "mend", "added": each["voxels"], "removed": {}, "guessed": each["guessed"]} for each in mends]


_parsed = lru_cache(maxsize=1)(json.loads)

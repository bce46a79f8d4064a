"""A scene for each scored case, made by the panel's own logic so that it opens as if it had been made there."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import slicer

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.cohort.outcome import Outcome
from CoronaryTopologyLib.cohort.scoring import Scoring
from CoronaryTopologyLib.cohort.store import result_folder
from CoronaryTopologyLib.outputs import FileSet, Signature, withdraw, writing

from ..child import cohort_tasks
from ..logic import Logic
from ..scene import views
from ..scene.case import SceneCase
from .options import OFFERED


def with_scene(outcome: Outcome, scoring: Scoring, out: Path, logic: Logic) -> Outcome:
    """It takes the result that scoring kept. An error if it cannot be saved."""
    files = _scene_files(outcome, out)
    if outcome.status != "ok" or _is_current(files.main):
        return outcome
    slicer.mrmlScene.Clear()
    views.add_missing_views()
    for name in OFFERED:
        SceneCase.now().set_setting(name, getattr(scoring.settings, name))
    try:
        logic.open_files(cohort_tasks.readers_of(outcome.pair, scoring))
        logic.work.wait()
        store = logic.storing(SceneCase.now(), read_on_cta=False)
        store(
            logic.work.run(f"Saving the scene of case {outcome.pair}", partial(cohort_tasks.kept_result, files.folder))
        )
        with writing(files) as (scratch,):
            if not slicer.mrmlScene.WriteToMRB(str(scratch / files.main.name)):
                raise OSError("Slicer could not save the scene")
    except InputError as error:
        return replace(outcome, status="error", message=f"The case was scored, but has no scene. {error}")
    return outcome


def withdraw_stale_scene(outcome: Outcome, out: Path) -> None:
    files = _scene_files(outcome, out)
    if not _is_current(files.main):
        withdraw(files)


def _scene_files(outcome: Outcome, out: Path) -> FileSet:
    scene = result_folder(out, outcome.pair) / "scene.mrb"
    return FileSet(scene, signature=Signature(scene, b"PK"))  # any scene there, as a zip's text cannot be searched


def _is_current(scene: Path) -> bool:
    result = scene.with_name("result.json")
    return scene.is_file() and result.is_file() and scene.stat().st_mtime > result.stat().st_mtime

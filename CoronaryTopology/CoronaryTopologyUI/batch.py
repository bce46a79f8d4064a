"""Scoring many cases in Slicer with no main window, by the library's own pairing and runner."""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import slicer

from CoronaryTopologyLib import InputError, Settings
from CoronaryTopologyLib.evaluation.cohort.files import case_name, find_images
from CoronaryTopologyLib.evaluation.cohort.outcome import Outcome, count_line, exit_code
from CoronaryTopologyLib.evaluation.cohort.pairing import Pair, Pairing, pair_cases, pair_files
from CoronaryTopologyLib.evaluation.cohort.runner import run_cohort
from CoronaryTopologyLib.evaluation.cohort.scoring import Scoring
from CoronaryTopologyLib.evaluation.cohort.store import result_folder
from CoronaryTopologyLib.outputs import staged_file
from CoronaryTopologyLib.segmentation.checkpoint import read_checkpoint_info
from CoronaryTopologyLib.settings import SETTINGS
from CoronaryTopologyLib.volumes.reading import read_cta, read_mask

from . import install
from .child import cohort_tasks
from .child.tasks import Reader
from .logic import Logic
from .scene import views
from .scene.case import SceneCase
from .work import Work

BAD_INPUT = 2
OPTIONS = {name: setting for name, setting in SETTINGS.items() if not setting.of_one_case}


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    logic = Logic(Work(), partial(_consent, options.install))
    try:
        outcomes = _run(options, logic)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    finally:
        logic.work.cancel()
    for failed in (each for each in outcomes if each.status != "ok"):
        print(f"Case {failed.pair}: {failed.message}", file=sys.stderr)
    print(f"{count_line(outcomes)}. The table is {options.out / 'cases.csv'}. Research software, not a medical device.")
    return exit_code(outcomes)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="batch.py --",
        description="Score coronary masks. The exit code is 0 if all were scored, 1 if some were not, 2 on bad input.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("input", type=Path, help="a mask, a folder of masks or a CSV of paths; with --checkpoint, a CTA or a folder")
    add("--references", type=Path, help="the reference mask, or a folder of them")
    add("--myocardium", type=Path, help="the myocardium's mask, or a folder of them")
    add("--out", type=Path, required=True, help="the folder for cases.csv, summary.html and each case's result")
    add("--checkpoint", type=Path, help="segment the input with this checkpoint first, into OUT/masks")
    add("--save-scenes", action="store_true", help="save a scene.mrb beside each case's result.json")
    add("--install", action="store_true", help="let pip add missing packages to Slicer's Python")
    for prefix, whose in (("--", "predictions'"), ("--reference-", "references'"), ("--myocardium-", "myocardium's")):
        add(f"{prefix}label", type=int, action="append", default=[], help=f"a label of the {whose} to use; repeatable")
        add(f"{prefix}segment", help=f"the {whose} segment to use, by name")
    settings = parser.add_argument_group("settings, as in `coronary-topology evaluate`")
    for name, setting in OPTIONS.items():
        settings.add_argument(
            setting.flag or f"--{name.replace('_', '-')}",
            dest=name,
            type=str if setting.choices else type(setting.limits[0]),
            choices=setting.choices or None,
            default=getattr(Settings, name),
            help=setting.help.replace("%", "%%"),
        )
    return parser


def _consent(allowed: bool, requirements: list[str]) -> bool:
    if not allowed:
        raise InputError(f"Slicer's Python lacks {', '.join(requirements)}. Run again with --install.")
    return True


def _run(options: argparse.Namespace, logic: Logic) -> list[Outcome]:
    scoring = Scoring(
        settings=Settings(**{name: getattr(options, name) for name in OPTIONS}),
        labels=tuple(options.label),
        segment=options.segment,
        reference_labels=tuple(options.reference_label),
        reference_segment=options.reference_segment,
        myocardium_labels=tuple(options.myocardium_label),
        myocardium_segment=options.myocardium_segment,
    )
    logic.require(install.scoring_needs(scoring.settings))
    ctas = _find_ctas(options.input) if options.checkpoint else {}
    if ctas:
        pairing = _segment(ctas, options, logic)
    else:
        pairing = pair_cases(options.input, options.references, options.myocardium)
    outcomes = logic.work.run("Scoring", partial(run_cohort, pairing.pairs, options.out, scoring))
    if options.save_scenes:
        by_mask = {_mask_path(options.out, case).absolute(): cta for case, cta in ctas.items()}
        outcomes = [
            _with_scene(each, by_mask.get(each.pair.prediction), scoring, options.out, logic) for each in outcomes
        ]
    logic.work.run("Writing the summary", partial(cohort_tasks.summarise, outcomes, options.out, pairing.notes))
    return outcomes


def _find_ctas(path: Path) -> dict[str, Path]:
    """A folder with no volume in it may be one CTA in DICOM."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    return (find_images(path) or {path.resolve().name: path}) if path.is_dir() else {case_name(path): path}


def _mask_path(out: Path, case: str) -> Path:
    return out / "masks" / f"{case}.nii.gz"


def _segment(ctas: dict[str, Path], options: argparse.Namespace, logic: Logic) -> Pairing:
    """One process for each CTA, so that running out of memory costs only that case."""
    info = read_checkpoint_info(options.checkpoint)
    logic.require(install.SEGMENTING)
    masks = {case: _mask_path(options.out, case) for case in ctas}
    pairing = pair_files(masks, options.references, options.myocardium)
    problems: dict[Path | None, str] = {}
    for case, cta in ctas.items():
        try:
            task = partial(cohort_tasks.segment_file, cta, options.checkpoint, masks[case])
            print(*logic.work.run(f"Segmenting case {case}", task, alone=True), sep="\n")
        except InputError as error:
            problems[masks[case]] = str(error)
    pairs = [replace(pair, problem=problems.get(pair.prediction, pair.problem)) for pair in pairing.pairs]
    return Pairing(tuple(pairs), (*pairing.notes, f"Segmented with {info.description}."))


def _with_scene(outcome: Outcome, cta: Path | None, scoring: Scoring, out: Path, logic: Logic) -> Outcome:
    """The case goes through the panel's own logic, so that its scene opens as if it had been made there."""
    if outcome.status != "ok":
        return outcome
    slicer.mrmlScene.Clear()
    views.add_missing_views()
    for name in OPTIONS:
        SceneCase.now().set_setting(name, getattr(scoring.settings, name))
    try:
        logic.open_files(_readers(outcome.pair, cta, scoring))
        logic.work.wait()
        logic.evaluate()
        logic.work.wait()
        with staged_file(result_folder(out, outcome.pair).absolute() / "scene.mrb") as scratch:
            if not slicer.mrmlScene.WriteToMRB(str(scratch)):
                raise OSError("Slicer could not save the scene")
    except InputError as error:
        return replace(outcome, status="error", message=f"The case was scored, but has no scene. {error}")
    return outcome


def _readers(pair: Pair, cta: Path | None, scoring: Scoring) -> dict[str, Reader]:
    files = {
        "prediction": (pair.prediction, scoring.labels, scoring.segment),
        "reference": (pair.reference, scoring.reference_labels, scoring.reference_segment),
        "myocardium": (pair.myocardium, scoring.myocardium_labels, scoring.myocardium_segment),
    }
    readers: dict[str, Reader] = {"cta": partial(read_cta, cta)} if cta else {}
    for role, (path, labels, segment) in files.items():
        if path:
            readers[role] = partial(read_mask, path, labels=labels, segment=segment)
    return readers

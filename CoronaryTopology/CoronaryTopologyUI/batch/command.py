"""The batch script, from its arguments to its exit code."""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.cohort.cases_table import cohort_files
from CoronaryTopologyLib.cohort.files import case_name, find_images
from CoronaryTopologyLib.cohort.outcome import Outcome, count_line, exit_code
from CoronaryTopologyLib.cohort.pairing import Pair, Pairing, pair_cases, pair_files
from CoronaryTopologyLib.cohort.runner import run_cohort, run_pairs
from CoronaryTopologyLib.outputs import claimed
from CoronaryTopologyLib.segmentation.models import describe_model

from .. import install
from ..child import cohort_tasks
from ..logic import Logic
from ..work import Work
from ..worker import Worker
from .options import parser, scoring_of
from .pool import in_workers
from .scenes import with_scene, withdraw_stale_scene

BAD_INPUT = 2


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    logic = Logic(Work(), partial(_consent, options.install))
    try:
        outcomes = _run(options, logic)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    finally:
        logic.work.cancel()
        Worker.stop_shared()
    for failed in (each for each in outcomes if each.status != "ok"):
        print(f"Case {failed.pair}: {failed.message}", file=sys.stderr)
    if reused := sum(each.reused for each in outcomes):
        print(f"{reused:,} were kept from an earlier run.")
    print(f"{count_line(outcomes)}. The table is {options.out / 'cases.csv'}. Research software, not a medical device.")
    return exit_code(outcomes)


def _consent(allowed: bool, requirements: list[str]) -> bool:
    if not allowed:
        raise InputError(f"Slicer's Python lacks {', '.join(requirements)}. Run again with --install.")
    return True


def _run(options: argparse.Namespace, logic: Logic) -> list[Outcome]:
    scoring, out = scoring_of(options), options.out.absolute()
    inputs = [options.input, options.references, options.myocardium, options.checkpoint]
    cohort_files(out, inputs)
    if options.checkpoint:
        model = describe_model(options.checkpoint)
        logic.require(install.scoring_needs(scoring.settings) + install.segmenting_needs(model))
        ctas = _find_ctas(options.input)
        masks = {case: cohort_tasks.mask_path(out, case) for case in ctas}
        pairing = pair_files(masks, options.references, options.myocardium)
        pairing = replace(pairing, notes=(*pairing.notes, f"Segmented with {model.description}."))
    else:
        logic.require(install.scoring_needs(scoring.settings))
        ctas, pairing = {}, pair_cases(options.input, options.references, options.myocardium)
    with claimed(out):
        if ctas:
            pairing = _segmented(pairing, ctas, options.checkpoint.absolute(), out)
        executor = partial(in_workers, jobs=options.jobs)
        outcomes = run_cohort(pairing.pairs, out, scoring, executor=executor, progress=_print_step)
        for each in outcomes:
            withdraw_stale_scene(each, out)
        if options.save_scenes:
            outcomes = [with_scene(each, scoring, out, logic) for each in outcomes]
        summarise = partial(cohort_tasks.summarise, outcomes, out, [*inputs, *ctas.values()], pairing.notes)
        logic.work.run("Writing the summary", summarise)
    return outcomes


def _find_ctas(path: Path) -> dict[str, Path]:
    """A folder with no volume in it may be one CTA in DICOM."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    return (find_images(path) or {path.resolve().name: path}) if path.is_dir() else {case_name(path): path}


def _segmented(pairing: Pairing, ctas: dict[str, Path], checkpoint: Path, out: Path) -> Pairing:
    """One CTA at a time, as a network takes every core, or the GPU."""
    outcomes = run_pairs(
        [Pair(case, cta) for case, cta in ctas.items()],
        partial(cohort_tasks.segmenter, checkpoint, out),
        executor=partial(in_workers, jobs=1, alone=True),
        progress=lambda fraction, step: print(f"Segmenting. {step}"),
    )
    for each in outcomes:
        if each.status == "ok" and each.message:
            print(f"Case {each.pair}: {each.message}")
    problems: dict[Path | None, str] = {
        cohort_tasks.mask_path(out, each.pair.case): each.message for each in outcomes if each.status != "ok"
    }
    cta_of: dict[Path | None, Path] = {cohort_tasks.mask_path(out, case): cta for case, cta in ctas.items()}
    pairs = (
        replace(pair, problem=problems.get(pair.prediction, pair.problem), cta=cta_of.get(pair.prediction))
        for pair in pairing.pairs
    )
    return replace(pairing, pairs=tuple(pairs))


def _print_step(fraction: float, step: str) -> None:
    print(f"Scoring. {step}")

"""The batch script's arguments."""

import argparse
import os
from pathlib import Path

from CoronaryTopologyLib import Settings
from CoronaryTopologyLib.cohort.scoring import Scoring
from CoronaryTopologyLib.settings import SETTINGS

OFFERED = {name: setting for name, setting in SETTINGS.items() if not setting.of_one_case}


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        prog="batch.py --",
        description="Score coronary masks. The exit code is 0 if all were scored, 1 if some were not, 2 on bad input.",
        allow_abbrev=False,
    )
    add = made.add_argument
    add("input", type=Path, help="a mask, a folder of masks or a CSV of paths; with --checkpoint, a CTA or a folder")
    add("--references", type=Path, help="the reference mask, or a folder of them")
    add("--myocardium", type=Path, help="the myocardium's mask, or a folder of them")
    add("--out", type=Path, required=True, help="the folder for cases.csv, summary.html and each case's result")
    add(
        "--checkpoint",
        type=Path,
        help="segment the input with this checkpoint, nnU-Net or CAS-Net first, into OUT/masks",
    )
    add("--save-scenes", action="store_true", help="save a scene.mrb beside each case's result.json")
    add("--jobs", type=_job_count, default=1, help="worker processes for scoring; -1 is one for each core")
    add("--sweep", action="store_true", help="add BCS for ten pairs of delta and l")
    add("--install", action="store_true", help="let pip add missing packages to Slicer's Python")
    for prefix, whose in (("--", "predictions'"), ("--reference-", "references'"), ("--myocardium-", "myocardium's")):
        add(f"{prefix}label", type=int, action="append", default=[], help=f"a label of the {whose} to use; repeatable")
        add(f"{prefix}segment", help=f"the {whose} segment to use, by name")
    settings = made.add_argument_group("settings, as in `coronary-topology evaluate`")
    for name, setting in OFFERED.items():
        settings.add_argument(
            setting.flag or f"--{name.replace('_', '-')}",
            dest=name,
            type=str if setting.choices else type(setting.limits[0]),
            choices=setting.choices or None,
            default=getattr(Settings, name),
            help=setting.help.replace("%", "%%"),
        )
    return made


def scoring_of(options: argparse.Namespace) -> Scoring:
    return Scoring(
        settings=Settings(**{name: getattr(options, name) for name in OFFERED}),
        labels=tuple(options.label),
        segment=options.segment,
        reference_labels=tuple(options.reference_label),
        reference_segment=options.reference_segment,
        myocardium_labels=tuple(options.myocardium_label),
        myocardium_segment=options.myocardium_segment,
        sweep=options.sweep,
        whole=options.save_scenes,
    )


def _job_count(text: str) -> int:
    if not (text.isdecimal() or text == "-1"):
        raise argparse.ArgumentTypeError(f"{text} is not a number of processes; give 1 or more, or -1")
    return max(1, (os.cpu_count() or 1) if text == "-1" else int(text))

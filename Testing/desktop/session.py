"""Runs each workflow on an empty scene, and records what went wrong in it."""

import json
import traceback
from importlib import import_module
from pathlib import Path

import slicer
from CoronaryTopologyUI import install

from . import log
from .user import User

FILES = (
    "evaluating",
    "editing",
    "keeping",
    "straightening",
    "reading",
    "treating",
    "settling",
    "tracing",
    "segmenting",
    "reviewing",
    "memory",
)
"""In workflows/. Each of their functions whose name starts with `check_` is a workflow."""


def workflows():
    for file in FILES:
        module = import_module(f"{__package__}.workflows.{file}")
        for name, value in vars(module).items():
            if name.startswith("check_"):
                yield name.removeprefix("check_"), value


def run(options):
    install.ensure(install.SCORING, lambda missing: options.install or _refuse(missing))
    user, verdicts = User(options), {}
    log.prove_that_it_hears(user)

    def record(name, *problems):
        verdicts[name] = {"problems": problems, "notes": user.notes}
        Path(options.out, "verdicts.json").write_text(json.dumps(verdicts, indent=1), encoding="utf-8")

    for name, workflow in workflows():
        if not any(word in name for word in options.only):
            continue
        user.notes, problems = [], []
        record(name, "Slicer did not get to the end of this.")
        try:
            user.start_afresh()
            workflow(user)
        except Exception:  # noqa: BLE001
            problems.append(traceback.format_exc())
            user.screenshot(f"failed-{name}")
        with user.not_looking():
            slicer.mrmlScene.Clear()
            user.pause()
        record(name, *problems, *log.take_errors())


def _refuse(missing):
    raise RuntimeError(f"This Slicer lacks {', '.join(missing)}. Add ARGS=--install to let pip add them to it.")

"""Ten cases of a registry are reviewed. A second Slicer does the first five and is killed, and this one carries on."""

import json
import os
import signal
import subprocess
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import slicer

from .. import registry
from ..registry import CASES, CUT

ROOT = Path(__file__).resolve().parents[3]
TO_BE_KILLED_IN = "CORONARY_DESKTOP_COHORT"
BEFORE_THE_KILL = 5


def check_reviewing_ten_cases_across_a_kill(user):
    if folder := os.environ.get(TO_BE_KILLED_IN):
        _review_and_die(user, folder)
    with TemporaryDirectory() as scratch:
        folder, worklist = Path(scratch), user.panel.worklist
        _in_worker(user, registry.draw, folder)
        before = _in_worker(user, registry.run, folder)
        originals = [each.read_bytes() for each in sorted(folder.glob("masks/*"))]
        assert {row["case"] for row in before[:2]} == set(CUT)
        _run_another_slicer(user, folder / "out")

        _open(user, folder / "out", "Second reader")
        assert worklist.cases.box.currentText == f"6 of 10: {before[5]['case']}"
        user.screenshot("worklist-after-the-kill")
        waits = []
        for _ in range(CASES - BEFORE_THE_KILL):
            user.wait_until(lambda: not worklist.reviewing.loader.busy)  # as while the reader looks
            start = time.perf_counter()
            _decide(user, "accepted")
            waits.append(time.perf_counter() - start)
        user.notes.append(f"(from a verdict to the next case: {min(waits):.1f} s at best)")
        assert "That was the last" in user.panel.progress.status.text
        user.choose(worklist.cases.box, f"1 of 10: {before[0]['case']} – corrected")
        _wait_for_the_case(user)
        assert not user.case.result.breaks
        user.screenshot("worklist-correction-reopened")
        user.open_tab("Choose")
        user.screenshot("worklist-section")
        user.press(worklist.leave)

        after = {row["case"]: row for row in _in_worker(user, registry.run, folder)}
        found = [[after[row["case"]][key] for key in ("review", "reviewer", "review_note")] for row in before]
        assert found == [
            *[["corrected", "First reader", "mended the RCA"]] * 2,
            ["rejected", "First reader", "moved, ±2 mm"],
            *[["accepted", "First reader", ""]] * 2,
            *[["accepted", "Second reader", ""]] * 5,
        ]
        assert [after[case]["breaks"] for case in CUT] == ["0", "0"]
        assert originals == [each.read_bytes() for each in sorted(folder.glob("masks/*"))]


def _review_and_die(user, out):
    _open(user, out, "First reader")
    user.screenshot("worklist-first-case")
    for _ in CUT:
        user.click_finding(0)
        user.press(user.results.treating.mend)
        user.press(user.results.treating.apply)
        user.screenshot("worklist-mended")
        _decide(user, "corrected", "mended the RCA")
    _decide(user, "rejected", "moved, ±2 mm")
    _decide(user, "accepted")
    user.click(user.panel.worklist.verdicts["accepted"].button)
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


def _run_another_slicer(user, out):
    options = vars(user.options) | {"only": ["reviewing_ten"], "out": str(Path(user.options.out, "killed"))}
    Path(options["out"]).mkdir(exist_ok=True)
    command = [
        *(user.options.slicer, "--no-splash", "--disable-settings", "--ignore-slicerrc"),
        *("--additional-module-paths", ROOT / "CoronaryTopology", "--python-script", ROOT / "Testing/desktop/start.py"),
    ]
    given = {"CORONARY_DESKTOP": json.dumps(options), TO_BE_KILLED_IN: str(out)}
    subprocess.run(command, env=slicer.util.startupEnvironment() | given, timeout=1800, check=False)
    (verdict,) = json.loads(Path(options["out"], "verdicts.json").read_text(encoding="utf-8")).values()
    assert verdict["problems"] == ["Slicer did not get to the end of this."], verdict["problems"][0]


def _in_worker(user, task, folder):
    return user.panel.logic.work.run("Making the registry", partial(task, folder))


def _open(user, out, reader):
    user.panel.worklist.widget.collapsed = False
    user.panel.worklist.reader.text = reader
    user.pause()
    user.press_and_pick(user.panel.worklist.open, out)
    _wait_for_the_case(user)


def _decide(user, verdict, note=""):
    user.panel.worklist.note.text = note
    user.press(user.panel.worklist.verdicts[verdict])
    _wait_for_the_case(user)


def _wait_for_the_case(user):
    with user.not_looking():
        user.wait_until(lambda: not user.panel.worklist.reviewing.is_loading)
    user.pause()
    assert all(user.sees(each.button) for each in user.panel.worklist.verdicts.values())
    assert not user.case.changes

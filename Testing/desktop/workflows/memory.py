"""Closing a scene frees it."""

import gc
import os
from pathlib import Path

import numpy as np
import slicer
from CoronaryTopologyUI.worker import Worker

ROUNDS = 20
GROWTH_MB = 40
"""Over 18 rounds. Keeping each round's CTA would take ten times that."""


def check_memory_after_twenty_scenes(user):
    if not Path("/proc/self/statm").exists():
        user.notes.append("(not measured: this reads Linux's /proc)")
        return
    held_mb = []
    for _ in range(ROUNDS):
        user.evaluate_example()
        user.click_finding(0)
        slicer.util.forceRenderAllViews()
        with user.not_looking():
            slicer.mrmlScene.Clear()
            user.pause(1)
        gc.collect()
        held_mb.append([_resident_mb(os.getpid()), _resident_mb(Worker.shared()._pid)])
    (ours, workers), (our_last, workers_last) = held_mb[1], held_mb[-1]
    user.notes.append(f"(Slicer {ours:.0f} to {our_last:.0f} MB, its worker {workers:.0f} to {workers_last:.0f} MB)")
    assert max(our_last - ours, workers_last - workers) < GROWTH_MB, np.round(held_mb).T


def _resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

"""Tasks that misbehave, for a real child process to run."""

import os
import signal
import sys
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO

HOARD_BYTES = 100_000_000


def hoarding(*, progress):
    from CoronaryTopologyUI.child import memory

    memory.recalled("prediction", "a key", lambda: b"x" * HOARD_BYTES)


def idle(*, progress):
    pass


def endless(*, progress):
    tempfile.mkstemp()
    with redirect_stdout(StringIO()):  # as round nnU-Net's predictor
        progress(0.4, f"process {os.getpid()}")
    time.sleep(600)


def killed(*, progress):
    """As the system does to a process when memory runs out."""
    os.kill(os.getpid(), signal.SIGKILL)


def greedy(*, progress):
    return bytearray(1 << 60)


def buggy(*, progress):
    sys.stdout.buffer.write(b"half a line, caf\xe9")
    progress(0.5, "Halfway")
    raise KeyError("a slip")


def fatal_for_b(pairs):
    """A cohort's task."""
    from CoronaryTopologyLib.cohort.outcome import Outcome

    return lambda pair: killed(progress=None) if pair.case == "b" else Outcome(pair, "ok", str(os.getpid()))


def two_labels(cta, model, name, *, progress):
    """In place of a network: it finds the brightest voxels, and calls those of the upper half coronaries."""
    from dataclasses import replace

    import numpy as np

    from CoronaryTopologyLib.volumes.grid import Grid

    labels = (cta.array > 300).astype(np.uint8)
    labels[:, :, labels.shape[2] // 2 :] *= 2
    found = replace(cta, name=name, array=labels, cropped=True, full_grid=Grid(labels.shape, cta.affine))
    return found, ["aorta", "coronary_arteries"]


def segment_expecting_the_phantom(*arguments, progress):
    """The real task, for which the phantom's checkpoint passes for the published weights."""
    from dataclasses import replace

    from CoronaryTopologyUI.child.tasks import segment

    from CoronaryTopologyLib.outputs import checksum
    from CoronaryTopologyLib.segmentation.named import PHANTOM_CHECKPOINT, PUBLISHED

    PUBLISHED["cas-net"] = replace(PUBLISHED["cas-net"], sha256=checksum(PHANTOM_CHECKPOINT))
    return segment(*arguments, progress=progress)

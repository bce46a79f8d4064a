"""Tasks that misbehave, for a real child process to run."""

import os
import signal
import sys
import tempfile
import time

HOARD_BYTES = 100_000_000


def hoarding(*, progress):
    from CoronaryTopologyUI.child import memory

    memory.recalled("prediction", "a key", lambda: b"x" * HOARD_BYTES)


def idle(*, progress):
    pass


def endless(*, progress):
    tempfile.mkstemp()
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
    from CoronaryTopologyLib.evaluation.cohort.outcome import Outcome

    return lambda pair: killed(progress=None) if pair.case == "b" else Outcome(pair, "ok", str(os.getpid()))

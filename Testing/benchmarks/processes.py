"""CPU time and peak memory of a whole Python process."""

import subprocess
import sys

import numpy as np

# A child inherits its parent's peak memory, so a small process in between starts and measures the command.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
"""


def whole_process(*arguments, repeats=3):
    """The best seconds, and the most MB."""
    command = [sys.executable, "-c", MEASURE, sys.executable, *map(str, arguments)]
    runs = np.array([subprocess.check_output(command).split() for _ in range(repeats)], float)
    return runs[:, 0].min(), runs[:, 1].max()

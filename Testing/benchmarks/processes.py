"""CPU time and peak memory of a whole Python process."""

import compileall
import subprocess
import sys
from pathlib import Path

import numpy as np

# A child inherits its parent's peak memory, so a small process in between starts and measures the command.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
"""


def compile_library(checkout=None):
    """As installing it does. Where Python may not write bytecode, each process would compile it again."""
    compileall.compile_dir(Path(checkout or Path(__file__).parents[2], "CoronaryTopologyLib"), quiet=1)


def whole_process(*arguments, repeats=3, checkout=None):
    """The best seconds, and the most MB. With -m, Python takes the package from `checkout` before any other."""
    command = [sys.executable, "-c", MEASURE, sys.executable, *map(str, arguments)]
    runs = np.array([subprocess.check_output(command, cwd=checkout).split() for _ in range(repeats)], float)
    return runs[:, 0].min(), runs[:, 1].max()

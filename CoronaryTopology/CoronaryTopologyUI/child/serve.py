"""The worker: `PythonSlicer serve.py PATH...` runs the task in each folder that its standard input names.

It ends with that input, and so with Slicer. It imports the standard library alone until it has told its process ID,
so that it can be stopped at once.
"""

import json
import os
import pickle
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, NamedTuple

TASK_FILE = "task.pickle"
OUTCOME_FILE = "outcome.pickle"
UNWANTED_FILE = "unwanted"
MESSAGE_PREFIX = "@CoronaryTopology "
OUT_OF_MEMORY = "Close other programs, or crop the volume to the heart, and try again."


class Ending(NamedTuple):
    """A task's value, or why it has none."""

    value: Any = None
    error: str | None = None
    unexpected: bool = False


class Unwanted(BaseException):
    """Stops a task that a newer one has superseded."""


def tell(**message: object) -> None:
    # A library may have left a line unfinished, and what nnU-Net prints is redirected while it works.
    print(f"\n{MESSAGE_PREFIX}{json.dumps(message)}", file=sys.__stdout__, flush=True)


def ending_of(folder: Path) -> Ending:
    from CoronaryTopologyLib import InputError

    def progress(fraction: float, step: str) -> None:
        if (folder / UNWANTED_FILE).exists():
            raise Unwanted
        tell(fraction=float(fraction), step=step)

    try:
        with (folder / TASK_FILE).open("rb") as file:
            return Ending(pickle.load(file)(progress=progress))
    except Unwanted:
        return Ending()
    except InputError as error:
        return Ending(error=str(error))
    except Exception as error:  # noqa: BLE001 (the parent shows it)
        traceback.print_exc()
        # torch raises RuntimeError, with these words, on a GPU and on a CPU.
        if isinstance(error, MemoryError) or "out of memory" in str(error) or "allocate memory" in str(error):
            return Ending(error=f"The computer ran out of memory. {OUT_OF_MEMORY}", unexpected=True)
        return Ending(error=f"Unexpected {type(error).__name__}: {error}. The log has the details.", unexpected=True)


def run(folder: str) -> None:
    # So that every temporary file lies where the parent removes it, also those of processes that the task starts.
    os.environ["TMPDIR"] = tempfile.tempdir = folder
    ending = ending_of(Path(folder))
    with Path(folder, OUTCOME_FILE).open("wb") as file:
        pickle.dump(tuple(ending), file, pickle.HIGHEST_PROTOCOL)
    tell(done=True)


def main(*import_paths: str) -> None:
    tell(pid=os.getpid())
    sys.path[:1] = import_paths
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*import_paths, os.environ.get("PYTHONPATH")]))
    for line in sys.stdin:
        if folder := json.loads(line):
            run(folder)
        else:
            from CoronaryTopologyUI.child import memory

            memory.forget()


if __name__ == "__main__":
    main(*sys.argv[1:])

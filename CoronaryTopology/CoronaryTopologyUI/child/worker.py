"""The child process: `PythonSlicer worker.py FOLDER PATH...` runs the task that its parent left in FOLDER.

It imports the standard library alone until it has told its process ID, so that it can be stopped at once.
"""

import json
import os
import pickle
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

TASK_FILE = "task.pickle"
OUTCOME_FILE = "outcome.pickle"
MESSAGE_PREFIX = "@CoronaryTopology "
OUT_OF_MEMORY = "Close other programs, or crop the volume to the heart, and try again."


def tell(**message: object) -> None:
    # A library may have left a line unfinished.
    print(f"\n{MESSAGE_PREFIX}{json.dumps(message)}", flush=True)


def outcome_of(folder: Path) -> tuple[Any, str | None]:
    """The task's value, or why it has none."""
    from CoronaryTopologyLib import InputError

    try:
        with (folder / TASK_FILE).open("rb") as file:
            task = pickle.load(file)
        return task(progress=lambda fraction, step: tell(fraction=float(fraction), step=step)), None
    except InputError as error:
        return None, str(error)
    except Exception as error:  # noqa: BLE001 (the parent shows it)
        traceback.print_exc()
        # torch raises RuntimeError, with these words, on a GPU and on a CPU.
        if isinstance(error, MemoryError) or "out of memory" in str(error) or "allocate memory" in str(error):
            return None, f"The computer ran out of memory. {OUT_OF_MEMORY}"
        return None, f"Unexpected {type(error).__name__}: {error}. The log has the details."


def main(folder: str, *import_paths: str) -> None:
    tell(pid=os.getpid())
    sys.path[:1] = import_paths
    # These reach the processes that the task starts, and put every temporary file where the parent removes it.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*import_paths, os.environ.get("PYTHONPATH")]))
    os.environ["TMPDIR"] = tempfile.tempdir = folder
    outcome = outcome_of(Path(folder))
    with Path(folder, OUTCOME_FILE).open("wb") as file:
        pickle.dump(outcome, file, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    main(*sys.argv[1:])

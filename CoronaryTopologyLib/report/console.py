"""The terminal, as every command uses it."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from ..errors import InputError
from ..progress import Progress

if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="replace")  # a Windows pipe has no β

# Without markup, a case called [red] stays text.
console = Console(markup=False, emoji=False, highlight=False)
error_console = Console(markup=False, emoji=False, highlight=False, stderr=True)


@contextmanager
def friendly_errors() -> Iterator[None]:
    """Show a user's mistake without a traceback, and exit with 2."""
    try:
        yield
    except (InputError, MemoryError) as error:
        cause = "Out of memory. Crop the volumes to the heart." if isinstance(error, MemoryError) else error
        error_console.print(f"Error: {cause}", style="red", soft_wrap=True)
        raise SystemExit(2) from None


def say(message: str) -> None:
    console.print(message, soft_wrap=True)


def warn(message: str) -> None:
    console.print(f"Warning: {message}", style="yellow", soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    columns = (
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
    )
    hidden = not error_console.is_terminal
    with rich.progress.Progress(*columns, console=error_console, transient=True, disable=hidden) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction, step: bar.update(task, completed=fraction, description=step)

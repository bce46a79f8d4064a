"""coronary-topology."""

from typing import Annotated

import typer

from .. import __version__
from .cohort import cohort
from .compare import compare
from .demo import demo
from .evaluate import evaluate
from .export import export
from .repair import repair
from .run import run
from .segment import segment
from .trace import trace

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (demo, run, segment, evaluate, repair, trace, cohort, compare, export):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find where a segmented coronary tree is broken, and what that does to FFR.

    Research software, not a medical device.
    """

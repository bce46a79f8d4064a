"""python -m training.stats: the paper's analyses of a cohort's table."""

from pathlib import Path
from typing import Annotated

import typer

from CoronaryTopologyLib.errors import require_extra
from CoronaryTopologyLib.report.console import console, friendly_errors, warn

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def stats(
    table: Annotated[
        Path, typer.Argument(metavar="CASES", help="A cases.csv from coronary-topology cohort, or a table like it.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for stats.json, report.html, the tables and the figures.")],
    compare: Annotated[
        Path | None, typer.Option(help="Another cohort's table, to show how each metric changes from CASES to it.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="What to compare, such as backbone. By default loss, or else method."),
    ] = None,
) -> None:
    """Run every analysis that the table allows. One that it does not allow is left out, with the reason."""
    with friendly_errors():
        require_extra("stats", "pandas", "statsmodels")
        from .statistics.analyses import analyse
        from .statistics.cases import read_cases
        from .statistics.export import write_statistics

        cases = read_cases(table, by)
        sections = analyse(cases, read_cases(compare, by) if compare else None)
        write_statistics(cases, sections, out, inputs=[table, compare])
    for note in cases.notes:
        warn(note)
    for section in sections:
        console.print(section.question, style="bold")
        text = section.answer.headline if section.answer else f"Left out. {section.left_out}"
        console.print(f"  {text}", style="" if section.answer else "dim", soft_wrap=True)
    console.print(f"Wrote {out / 'report.html'} and {out / 'stats.json'}, with tables and figures.", soft_wrap=True)


if __name__ == "__main__":
    app(prog_name="python -m training.stats")

"""A result's summary in the terminal."""

from collections import Counter
from pathlib import Path

from rich import box
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ..evaluation.result import Result
from ..metrics.table import METRICS
from . import wording
from .cad_rads import stenosis_category
from .console import console, warn
from .kinds import KINDS, listed
from .numbers import format_position
from .segment_table import segment_rows

SHOWN_FINDINGS = 8
SHOWN_METRICS = ("dice", "cldice", "hd95_mm", "bcs", "bcr", "betti0", "perfused_fraction")


def print_summary(result: Result, written: list[Path]) -> None:
    console.print(wording.headline(result), style="bold", soft_wrap=True)
    if names := wording.names_note(result):
        console.print(names, soft_wrap=True)
    if category := stenosis_category(result, segment_rows(result)):
        console.print(str(category), soft_wrap=True)
    findings = listed(result)
    for number, each in enumerate(findings[:SHOWN_FINDINGS], start=1):
        heading = Text.assemble(
            (f"{number}. {each.heading}", "bold"), f" (R,A,S {format_position(each.position_ras_mm)})"
        )
        console.print(Text("\n") + heading, soft_wrap=True)
        console.print(Padding(each.text, (0, 0, 0, 3), expand=False))
    if rest := Counter(KINDS[each.kind].title.lower() for each in findings[SHOWN_FINDINGS:]):
        console.print("\nMore in result.json: " + ", ".join(f"{kind} ({count})" for kind, count in rest.items()))
    _print_table(wording.ffr_table(result))
    console.print(wording.flow_note(result), soft_wrap=True)
    if (agreement := result.metrics.ct_agreement) is not None:
        console.print(f"The mask agrees with the CT along {agreement:.0%} of the tree.", soft_wrap=True)
    if result.flow.reference:
        values = [wording.format_metric(key, getattr(result.metrics, key)) for key in SHOWN_METRICS]
        _print_table([[METRICS[key].label for key in SHOWN_METRICS], values])
    for warning in wording.cautions(result):
        warn(warning)
    console.print(f"Wrote {', '.join(path.name for path in written)} in {written[0].parent}", soft_wrap=True)
    console.print(wording.DISCLAIMER, style="dim", soft_wrap=True)


def _print_table(rows: list[list[str]]) -> None:
    table = Table(*rows[0], box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows[1:]:
        table.add_row(*row)
    console.print(table)

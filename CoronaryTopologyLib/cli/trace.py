"""The trace command."""

from pathlib import Path
from typing import Annotated

import typer

from ..report.console import console, friendly_errors, progress_bar, warn
from ..settings import Settings
from . import options
from .repair import NOTICE


def trace(
    cta: Annotated[Path, typer.Argument(metavar="CTA", help="The CTA, a file or a DICOM folder.")],
    point: Annotated[
        list[str],
        typer.Option(
            metavar="R,A,S", help="A point on the artery, in mm. Give two or more, in order; with --mask, one will do."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The mask to write. Its record goes beside it.")],
    mask: Annotated[Path | None, typer.Option(help="A segmentation to draw the artery into.")] = None,
    label: options.LabelOption = None,
    segment: options.SegmentOption = None,
    series: options.SeriesOption = None,
) -> None:
    """Draw an artery through points on a CTA, at the width that the CT shows."""
    from ..mending.files import Options, trace_file
    from ..volumes.provenance_files import record_path

    chosen = Options(labels=tuple(label or ()), segment=segment, series=series, settings=Settings())
    with friendly_errors(), progress_bar() as progress:
        record = trace_file(cta, [options.parse_position(each) for each in point], mask, out, chosen, progress)
    for warning in record["warnings"]:
        warn(warning)
    done = record["trace"]
    console.print(
        f"Traced {done['length_mm']:.0f} mm of artery, {2 * min(done['radii_mm']):.1f} to "
        f"{2 * max(done['radii_mm']):.1f} mm wide, and added {record['added_voxels']:,} voxels.\n"
        f"Wrote {out} and {record_path(out)}. {NOTICE}",
        soft_wrap=True,
    )

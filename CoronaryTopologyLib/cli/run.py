"""The run command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from ..progress import Progress
from ..report.console import friendly_errors, progress_bar, say, warn
from ..segmentation.named import DEFAULT_MODEL, model_path
from ..settings import CONNECTEDNESS, Settings
from . import options
from .segment import FAST_HELP, CheckpointOption

if TYPE_CHECKING:
    from ..segmenting import MaskMaker


@options.with_settings(lambda setting: setting.group != CONNECTEDNESS)
def run(
    study: Annotated[
        Path, typer.Argument(metavar="STUDY", help="A zip, a DICOM folder or a volume; or a folder of those.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the masks and the report. The same command again resumes.")],
    checkpoint: CheckpointOption = DEFAULT_MODEL,
    series: Annotated[
        str | None, typer.Option(help="The DICOM series or phase. By default the coronary one, in diastole.")
    ] = None,
    fast: Annotated[bool | None, typer.Option(help=f"{FAST_HELP} By default it is on if there is no GPU.")] = None,
    dicom: Annotated[bool, typer.Option("--dicom", help="Also write a DICOM SEG and a DICOM report.")] = False,
    *,
    settings: Settings,
) -> None:
    """From a study to its report: choose the series, segment, mend, and check against the CT."""
    from ..report.terminal import print_summary
    from ..running.study import run_study
    from ..volumes.study import Study

    with friendly_errors(), progress_bar() as progress:
        if out.resolve().is_relative_to(study.resolve()):
            raise InputError(f"{out} lies in {study}, where its files would be taken for scans. Choose another --out.")
        progress(0, "Reading the study")
        chosen = Study.at(study, series)
        if chosen.why:
            say(chosen.why)
        assert chosen.cta  # a scan that cannot be read is refused before a model is downloaded
        result, written = run_study(chosen, _maker(checkpoint, fast, progress), out, settings, dicom, progress)
    print_summary(result, written)


def _maker(checkpoint: str, fast: bool | None, progress: Progress) -> "MaskMaker":
    from ..segmenting import MaskMaker

    maker = MaskMaker(model_path(checkpoint, progress, say), fast=bool(fast), on_long_run=warn)
    if fast is None:
        from ..segmentation.gpus import best_device

        maker.fast = best_device().type == "cpu"
        if maker.fast:
            say("With no GPU in use, the network runs with --fast. For its full recipe, give --no-fast.")
    return maker

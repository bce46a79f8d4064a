"""The export command."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, require_extra
from ..outputs import FileSet, writing
from ..report.console import console, friendly_errors, progress_bar, warn
from ..settings import CONNECTEDNESS, Settings
from . import options


@options.with_settings(lambda setting: setting.group != CONNECTEDNESS)
def export(
    mask: Annotated[Path, typer.Argument(metavar="MASK", help="The segmentation, in any format that we read.")],
    cta: Annotated[
        Path | None, typer.Option(help="The DICOM series that it was made on. --seg and --sr need it.")
    ] = None,
    seg: Annotated[Path | None, typer.Option(help="Write the mask here as a DICOM SEG.")] = None,
    sr: Annotated[Path | None, typer.Option(help="Write the findings here as a DICOM report (TID 1500).")] = None,
    surface: Annotated[
        Path | None, typer.Option(help="Write a surface for CFD here, as .stl or .vtp, and its outlets as .json.")
    ] = None,
    branches: Annotated[bool, typer.Option(help="Give the SEG a segment for each named branch.")] = False,
    series: Annotated[str | None, typer.Option(help="Which series or phase, if the folder has several.")] = None,
    myocardium: Annotated[Path | None, typer.Option(help="A mask of the left ventricle's wall.")] = None,
    label: options.LabelOption = None,
    segment: options.SegmentOption = None,
    *,
    settings: Settings,
) -> None:
    """Write a segmentation as a DICOM SEG, its findings as a DICOM report, or its lumen as a surface for CFD."""
    from ..evaluation.case import evaluate
    from ..export.mesh_files import surface_files
    from ..export.surface import check_surface_path, conditions_path, write_surface
    from ..volumes.provenance import Provenance
    from ..volumes.reading import read_cta, read_mask, read_myocardium

    with friendly_errors(), progress_bar() as progress:
        outputs = [path for path in (seg, sr, surface, surface and conditions_path(surface)) if path]
        inputs = [path for path in (mask, myocardium, cta) if path]
        _check_outputs(outputs, inputs)
        if branches and not seg:
            raise InputError("--branches is for the SEG. Give --seg too.")
        if surface:
            check_surface_path(surface)
        progress(0, "Reading")
        arteries = read_mask(mask, labels=label or (), segment=segment)
        arteries = arteries.with_provenance(Provenance(settings.guessed_ras_mm))
        if seg or sr:
            if cta is None:
                raise InputError("A SEG or a report refers to its source images. Give their DICOM series with --cta.")
            require_extra("dicom", "pydicom", "highdicom")
            from ..export.seg import write_seg
            from ..export.source import read_source
            from ..export.sr import write_sr

            source = read_source(cta, series)
            inputs += [each.path for each in source.series.slices]
            placed = source.placed(arteries, settings.align)
            arteries = placed if settings.align == "index" else arteries
        notes = [*arteries.notes, *(source.series.notes if seg or sr else ())]
        if sr or surface or branches:
            wall = read_myocardium(myocardium) if myocardium else None
            image = read_cta(cta, series=series) if cta and sr else None
            result = evaluate(arteries, myocardium=wall, cta=image, settings=settings, progress=progress)
            notes += result.warnings
            if branches and result.branch_map is None:
                raise InputError(f"No branch of {mask} could be named. Leave out --branches.")
        progress(1, "Writing")
        sets = [FileSet(path, inputs=inputs, named_by_user=True) for path in (seg, sr) if path]
        sets += [surface_files(surface, inputs)] if surface else []
        with writing(*sets) as scratches:
            staged = {each.main: scratch / each.main.name for each, scratch in zip(sets, scratches, strict=True)}
            if surface:
                notes += write_surface(result, arteries, staged[surface])
            if sr:
                write_sr(result, source, staged[sr])
            if seg:
                notes += write_seg(result.branch_map if branches else arteries, source, staged[seg])
    for note in dict.fromkeys(notes):
        warn(note)
    console.print(f"Wrote {', '.join(map(str, outputs))}. Research results, not for clinical use.", soft_wrap=True)


def _check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    if not outputs:
        raise InputError("There is nothing to write. Give --seg, --sr or --surface.")
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of the file to write.")
        if path.resolve() in taken:
            raise InputError(f"{path} is given twice, so writing it would overwrite an input or another output.")
        taken.add(path.resolve())

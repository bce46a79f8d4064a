"""The exports. Each returns its files, which the parent writes, so that cancelling leaves nothing half-written."""

from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from CoronaryTopologyLib import Result, Settings
from CoronaryTopologyLib.evaluation.result_json import from_json
from CoronaryTopologyLib.evaluation.stored_paths import without_paths
from CoronaryTopologyLib.outputs import FileSet, Signature
from CoronaryTopologyLib.progress import Progress

from . import tasks
from .packed import Packed

SEG_FILE, REPORT_FILE = "coronaries-seg.dcm", "findings-sr.dcm"
Notes = tuple[str, ...]
Writer = Callable[[Result, Path], Notes]


class Exported(NamedTuple):
    files: dict[str, bytes]
    notes: Notes


def export(
    write: Writer, stored_json: str, inputs: dict[str, Packed], settings: Settings, *, progress: Progress
) -> Exported:
    """`write` gets the numbers that the panel shows, with the masks and the CTA that result.json does not hold."""
    fresh = tasks.result_of(inputs, settings, progress)
    volumes = {each.name: getattr(fresh, each.name) for each in fields(fresh) if not each.metadata.get("stored", True)}
    result = replace(without_paths(from_json(stored_json, "The result in this scene")), **volumes)
    progress(0.9, "Writing the files")
    with TemporaryDirectory() as folder:
        notes = write(result, Path(folder))
        return Exported({file.name: file.read_bytes() for file in Path(folder).iterdir()}, notes)


def report(result: Result, folder: Path) -> Notes:
    from CoronaryTopologyLib.report.export import write_result_into

    write_result_into(result, folder)
    return ()


def surface(name: str, result: Result, folder: Path) -> Notes:
    from CoronaryTopologyLib.export.surface import write_surface

    return write_surface(result, result.mask, folder / name)


def mask(name: str, prediction: Packed, *, progress: Progress) -> Exported:
    """As it is now, evaluated or not, with the places where its width is a guess."""
    from CoronaryTopologyLib.volumes.writing import write_mask

    with TemporaryDirectory() as folder:
        write_mask(prediction.unpacked().to_mask(), Path(folder, name))
        return Exported({file.name: file.read_bytes() for file in Path(folder).iterdir()}, ())


def dicom_files(folder: Path) -> FileSet:
    return FileSet(folder / SEG_FILE, others=[REPORT_FILE], signature=Signature(folder / SEG_FILE, b"CoronaryTopology"))


def dicom(series: list[Path], result: Result, folder: Path) -> Notes:
    """`series` are the CTA's files, or a folder that holds them."""
    from CoronaryTopologyLib.export.seg import write_seg
    from CoronaryTopologyLib.export.source import Source
    from CoronaryTopologyLib.export.sr import write_sr

    from .origins import series_of

    source = Source.of(series_of(result.cta, series))
    notes = write_seg(result.mask, source, folder / SEG_FILE)
    if result.flow.model != "physiological":
        return (*notes, "There is no structured report, which needs the physiological flow model.")
    write_sr(result, source, folder / REPORT_FILE)
    return notes

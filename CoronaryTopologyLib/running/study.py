"""One study: segmented, mended, checked against its CT and reported."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError, require_extra
from ..evaluation.case import evaluate
from ..evaluation.result import Result
from ..mending.case import Repair, repair
from ..mending.files import mended_files
from ..mending.record import record_of
from ..outputs import FileSet, claimed, withdraw, writing
from ..progress import Progress, silent
from ..report.export import result_files, write_result_into
from ..segmenting import MaskMaker
from ..settings import SETTINGS, Settings
from ..volumes.label_map import LabelMap
from ..volumes.provenance import UNFIT_FOR_PATIENTS
from ..volumes.provenance_files import record_path
from ..volumes.reading import read_label_map
from ..volumes.study import Study
from ..volumes.writing import write_label_map

NETWORK_MASK, MASK, SEG, SR = "network-mask.nii.gz", "mask.nii.gz", "seg.dcm", "sr.dcm"
SEGMENTED, MENDED = 0.85, 0.9  # of the progress


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    settings: Settings
    series: str | None = None
    refine: bool = False
    dicom: bool = False


@dataclass(frozen=True, eq=False)
class Mended:
    labels: LabelMap
    done: Repair
    notes: tuple[str, ...]

    def write(self, study: Study, mask: Path) -> None:
        write_label_map(self.labels, mask)
        record = json.dumps(record_of(self.done, study.cta.name), indent=1, allow_nan=False)
        record_path(mask).write_text(record, encoding="utf-8")


def run_study(
    study: Study, maker: MaskMaker, out: Path, options: RunOptions, progress: Progress = silent
) -> tuple[Result, list[Path]]:
    """Returns the files too. A mask that this model has made of this study is not made again."""
    network, dicom = out / NETWORK_MASK, options.dicom
    results, masks = result_files(out, [study.path]), mended_files(out / MASK, network, study.path)
    dicoms = FileSet(out / SEG, inputs=[study.path])
    with claimed(out):
        results.check("report.html")
        masks.check(*masks.others)
        if dicom:
            check_dicom(study)
            dicoms.check(SR)
        mended = segment_and_mend(study, maker, network, [results, masks, dicoms], options, progress)
        progress(MENDED, "Checking the mask against the CT")
        result = evaluate(mended.labels.mask, cta=study.cta, settings=options.settings)
        result = replace(
            result,
            inputs=result.inputs | {"prediction": MASK} | _history(study, maker, mended.done),
            warnings=tuple(dict.fromkeys([*mended.notes, *result.warnings])),
        )
        progress(1, "Writing")
        if not dicom:
            withdraw(dicoms)
        with writing(results, masks, *[dicoms] * dicom) as scratches:
            if dicom:
                notes = write_dicom(study, result, scratches[2])
                result = replace(result, warnings=tuple(dict.fromkeys([*result.warnings, *notes])))
            write_result_into(result, scratches[0])
            mended.write(study, scratches[1] / MASK)
            names = sorted(file.name for scratch in scratches for file in scratch.iterdir())
    return result, [out / name for name in (*names, NETWORK_MASK)]


def segment_and_mend(
    study: Study, maker: MaskMaker, network: Path, made_from_it: list[FileSet], options: RunOptions, progress: Progress
) -> Mended:
    """What was made from an earlier mask of the network's goes with that mask."""
    segmented = maker.update(study, network, progress=lambda fraction, step: progress(SEGMENTED * fraction, step))
    if not segmented.reused:
        for files in made_from_it:
            withdraw(files)
    progress(SEGMENTED, "Mending")
    found = read_label_map(network)
    # Stents and what a reader has settled belong to the mended mask's lesions.
    anatomy = {name: getattr(options.settings, name) for name, each in SETTINGS.items() if each.shapes_anatomy}
    done = repair(found.mask, study.cta, refine=options.refine, settings=Settings(**anatomy))
    notes = [each for each in segmented.notes if UNFIT_FOR_PATIENTS not in each]  # the mask itself says that
    notes += [each for each in done.warnings if each not in done.after.warnings]
    return Mended(found.spread_to(done.mask), done, tuple(notes))


def check_dicom(study: Study) -> None:
    require_extra("dicom", "pydicom", "highdicom")
    if study.dicom is None:
        raise InputError(f"{study.path} is not DICOM, and a SEG or a report refers to its images. Leave out --dicom.")
    from ..export.source import Source

    Source.of(study.dicom)


def write_dicom(study: Study, result: Result, folder: Path) -> list[str]:
    from ..export.seg import write_seg
    from ..export.source import Source
    from ..export.sr import write_sr

    assert study.dicom is not None
    source = Source.of(study.dicom)
    write_sr(result, source, folder / SR)
    return list(write_seg(result.mask, source, folder / SEG))


def _history(study: Study, maker: MaskMaker, done: Repair) -> dict[str, str | None]:
    joins = sum(each.status == "joined" for each in done.joins)
    return {
        "series": study.why,
        "model": maker.description,
        "mending": f"{joins or 'no'} gap{'s' * (joins != 1)} in {NETWORK_MASK} joined along the CT"
        + "; redrawn at the CT's lumen" * bool(done.refinement),
    }

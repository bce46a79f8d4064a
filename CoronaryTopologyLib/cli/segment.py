"""The segment command."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from ..progress import Progress
from ..report.console import console, friendly_errors, progress_bar, say, warn
from ..segmentation.named import DEFAULT_MODEL, model_path
from ..volumes.formats import format_of, volume_ending

if TYPE_CHECKING:
    from ..segmenting import MaskMaker

CheckpointOption = Annotated[
    str,
    typer.Option(
        metavar="MODEL",
        help="`cas-net`, which is downloaded on first use; an nnU-Net's folder or zip; a CAS-Net's file; a "
        ".safetensors file from training.fit; or `phantom`, a demonstration that is unfit for patients.",
    ),
]
FAST_HELP = "No mirrored runs, less overlap, and only near the heart. The mask differs a little."


def segment(
    cta: Annotated[
        Path,
        typer.Argument(metavar="CTA", help="A CT angiogram in HU, as a file or a DICOM folder; or a folder of them."),
    ],
    out: Annotated[
        Path,
        typer.Option(
            help="The mask to write: .nii.gz, .nii, .nrrd, .seg.nrrd or .mha. For a folder of CTAs, a folder; the "
            "same command again skips what is done."
        ),
    ],
    checkpoint: CheckpointOption = DEFAULT_MODEL,
    series: Annotated[str | None, typer.Option(help="Which series to read, if the DICOM folder has several.")] = None,
    probability: Annotated[
        Path | None, typer.Option(help="Also save the probability of vessel: a file or a folder, as --out is.")
    ] = None,
    fold: Annotated[
        list[str] | None, typer.Option(help="An nnU-Net's fold; repeat for more. By default the ensemble.")
    ] = None,
    mirror: Annotated[
        bool,
        typer.Option(help="Average mirrored runs, as nnU-Net and CAS-Net do. Without, they are 8 and 4 times faster."),
    ] = True,
    fast: Annotated[bool, typer.Option("--fast", help=FAST_HELP)] = False,
) -> None:
    """Segment the coronary arteries of a CTA, or of a folder of them, on a GPU if there is one."""
    with friendly_errors():
        from ..segmenting import MaskMaker

        if not cta.exists():
            raise InputError(f"{cta} does not exist. Check the path.")
        if probability and probability.resolve() == out.resolve():
            raise InputError(f"--probability and --out are both {out}. Give each its own.")
        with progress_bar() as progress:
            model = model_path(checkpoint, progress, say)
            slow = warn if fast else lambda warning: warn(f"{warning} With --fast it takes a fraction of that.")
            maker = MaskMaker(model, folds=fold or (), mirror=mirror, fast=fast, series=series, on_long_run=slow)
            if cta.is_dir() and not volume_ending(out):
                _segment_folder(maker, cta, out, probability, progress)
            else:
                _segment_one(maker, cta, out, probability, progress)


def _segment_one(maker: "MaskMaker", cta: Path, out: Path, probability: Path | None, progress: Progress) -> None:
    for path in filter(None, (out, probability)):
        format_of(path)
    done = maker.write(cta, out, probability, progress)
    for note in done.notes:
        warn(note)
    console.print(f"Wrote {out}: {done.volume_ml:.1f} mL of vessel ({maker.description}).", soft_wrap=True)


def _segment_folder(maker: "MaskMaker", folder: Path, out: Path, probability: Path | None, progress: Progress) -> None:
    from ..outputs import claimed
    from ..segmenting import find_ctas

    for path in filter(None, (out, probability)):
        if path.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"{path} lies in {folder}, where its files would be taken for CTAs. Choose another folder."
            )
    if probability and (volume_ending(probability) or probability.resolve().is_relative_to(out.resolve())):
        raise InputError(f"For a folder of CTAs, --probability must be a folder outside {out}.")
    ctas, notes = find_ctas(folder)
    files = {
        case: (cta, out / f"{case}.nii.gz", probability / f"{case}.nii.gz" if probability else None)
        for case, cta in ctas.items()
    }
    with claimed(out):
        progress(0, "Looking for finished masks")
        kept = {case: done for case in files if (done := maker.kept(*files[case]))}
        for note in dict.fromkeys([*notes, *(note for done in kept.values() for note in done.notes)]):
            warn(note)
        failed = _segment_cases(maker, {case: files[case] for case in files if case not in kept}, progress)
    counts = f"{len(files) - len(kept) - len(failed)} segmented, {len(kept)} already done, {len(failed)} failed"
    console.print(f"{out}: {counts} ({maker.description}).", soft_wrap=True)
    if failed:
        raise SystemExit(1)


def _segment_cases(
    maker: "MaskMaker", files: dict[str, tuple[Path, Path, Path | None]], progress: Progress
) -> list[str]:
    """Returns the cases that failed; the others go on without them."""
    if not files:
        return []
    from ..segmentation.pace import in_words

    maker.load()  # a bad model is one error, not one for each case
    failed: list[str] = []
    said: set[str] = set()
    start = time.monotonic()
    for number, (case, paths) in enumerate(files.items()):
        maker.scans_left = len(files) - number

        def case_progress(fraction: float, step: str, number: int = number, case: str = case) -> None:
            progress((number + fraction) / len(files), f"{case}: {step}")

        try:
            done = maker.update(*paths, case_progress)
        except InputError as error:
            warn(f"{case} failed. {error}")
            failed.append(case)
            continue
        for note in (note for note in done.notes if note not in said):
            warn(note)
        said.update(done.notes)
        left_s = (time.monotonic() - start) / (number + 1 - len(failed)) * (maker.scans_left - 1)
        left = f"; about {in_words(left_s)} left" if left_s else ""
        console.print(f"{number + 1} of {len(files)}, {case}: {done.volume_ml:.1f} mL{left}.", soft_wrap=True)
    return failed

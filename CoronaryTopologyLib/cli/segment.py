"""The segment command."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, require_extra
from ..report.console import console, friendly_errors, progress_bar, warn
from ..segmentation.checkpoint import PHANTOM_CHECKPOINT, read_checkpoint_info
from ..volumes.formats import format_of


def segment(
    cta: Annotated[Path, typer.Argument(metavar="CTA", help="A CT angiogram in HU: a file, or a DICOM folder.")],
    checkpoint: Annotated[
        Path,
        typer.Option(
            help="A .safetensors file from training.fit, or `phantom` for the one that we ship, "
            "which is unfit for patients."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The mask to write: .nii.gz, .nii, .nrrd or .mha.")],
    series: Annotated[str | None, typer.Option(help="Which series to read, if the DICOM folder has several.")] = None,
) -> None:
    """Segment the coronary arteries of a CTA, on a GPU if there is one."""
    with friendly_errors():
        checkpoint = PHANTOM_CHECKPOINT if checkpoint == Path("phantom") else checkpoint
        info = read_checkpoint_info(checkpoint)
        format_of(out)
        if out.exists() and cta.exists() and out.samefile(cta):
            raise InputError(f"The mask would overwrite the CTA {cta}. Choose another --out.")
        require_extra("segment", "torch", "monai", "einops", "safetensors")
        from ..outputs import staged_file
        from ..volumes.reading import read_cta
        from ..volumes.writing import write_mask

        # Staging first finds an unwritable place before the network has run for an hour.
        with staged_file(out) as scratch, progress_bar() as progress:
            progress(0, "Reading the CTA")
            image = read_cta(cta, series=series)
            from ..segmentation import inference

            mask = inference.segment(image, checkpoint, progress=progress)
            write_mask(mask, scratch)
    for note in mask.notes:
        warn(note)
    volume_ml = len(mask.voxels) * mask.grid.voxel_mm3 / 1000
    console.print(f"Wrote {out}: {volume_ml:.1f} mL of vessel ({info.description}).", soft_wrap=True)

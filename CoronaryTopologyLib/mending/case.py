"""One mask, mended, with its breaks and FFR before and after."""

from dataclasses import dataclass, replace

import numpy as np

from ..evaluation.case import evaluate
from ..evaluation.result import Result
from ..evaluation.traced import TracedMask
from ..progress import Progress, silent
from ..settings import Settings
from ..volumes.image import Image
from ..volumes.mask import Mask
from ..volumes.provenance import Provenance
from .findings import GuideName, Join
from .growing import grow


@dataclass(frozen=True, kw_only=True, eq=False)
class Repair:
    """All that `repair` did."""

    mask: Mask
    """The mended mask, on the grid of the one given. It carries the places where its width is a guess."""
    joins: tuple[Join, ...]
    """Those made, and then one refusal for each piece that stays loose and is more than a speck."""
    guide: GuideName
    dropped_voxels: int
    before: Result
    after: Result
    warnings: tuple[str, ...]


def repair(
    mask: Mask | TracedMask,
    cta: Image | None = None,
    *,
    drop_loose: bool = False,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    progress: Progress = silent,
) -> Repair:
    """Join a mask's loose pieces to their arteries, along the lumen that `cta` shows and at its width.

    An occlusion stays open. With no `cta` the mask's probabilities guide it, or else shape alone, and each width is a
    guess. Voxels are only added, unless `drop_loose` removes the pieces that belong to no artery. Raises `InputError`
    for a mask, CTA or settings that cannot be used.
    """
    if not isinstance(mask, Mask | TracedMask) or not isinstance(cta, Image | None):
        raise TypeError("repair takes a mask and an image. Use read_mask and read_cta, or their from_array.")
    given = mask if isinstance(mask, TracedMask) else TracedMask(mask)
    progress(0.0, "Tracing the arteries")
    before = evaluate(given, settings=settings)
    grown = grow(given, cta, settings, lambda fraction, step: progress(0.2 + 0.7 * fraction, step))

    progress(0.9, "Solving the flow")
    mended = grown.traced
    if drop_loose and len(grown.strays):
        solid = mended.vessels.shape
        strays = solid.mask.voxels[np.isin(solid.pieces, grown.strays)]
        mended = TracedMask(replace(mended.mask, voxels=mended.mask.voxels - strays))
    guessed = tuple(join.guessed_ras_mm for join in grown.joins if join.guessed_ras_mm)
    after = evaluate(mended, settings=replace(settings, guessed_ras_mm=settings.guessed_ras_mm + guessed))
    return Repair(
        mask=replace(mended.mask, probability=None).with_provenance(Provenance(after.settings.guessed_ras_mm)),
        joins=tuple(grown.joins),
        guide=grown.guide,
        dropped_voxels=len(grown.traced.mask.voxels) - len(mended.mask.voxels),
        before=before,
        after=after,
        warnings=tuple(dict.fromkeys([*grown.doubts, *_guess_warning(len(guessed), grown.guide), *after.warnings])),
    )


def _guess_warning(count: int, guide: GuideName) -> list[str]:
    cause = "The throat is under two voxels wide" if guide == "cta" else "There is no CT"
    return [
        f"{cause}, so the width is a guess in {count} of the joins. It may hide a tight stenosis"
        f"{'' if guide == 'cta' else ' or an occlusion'}, and no FFR beyond it is called negative."
    ] * bool(count)

"""One mask, mended, with its breaks and FFR before and after."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..evaluation.case import evaluate
from ..evaluation.result import Result
from ..evaluation.traced import TracedMask
from ..progress import Progress, silent
from ..settings import Settings
from ..volumes.image import Image
from ..volumes.mask import Mask
from ..volumes.provenance import Provenance
from . import refining
from .findings import GuideName, Join, Refinement
from .growing import grow

NEEDS_A_CTA = "Refining redraws the mask at the lumen that the CT shows. Give the CTA too."


@dataclass(frozen=True, kw_only=True, eq=False)
class Repair:
    """All that `repair` did."""

    mask: Mask
    """The mended mask, on the grid of the one given. It carries the places where its width is a guess."""
    joins: tuple[Join, ...]
    """Those made, and then one refusal for each piece that stays loose and is more than a speck."""
    guide: GuideName
    dropped_voxels: int
    refinement: Refinement | None = None
    """What `refine` changed after that."""
    before: Result
    after: Result
    """Both are checked against the CTA, if there is one."""
    warnings: tuple[str, ...]


def repair(
    mask: Mask | TracedMask,
    cta: Image | None = None,
    *,
    drop_loose: bool = False,
    refine: bool = False,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    progress: Progress = silent,
) -> Repair:
    """Join a mask's loose pieces to their arteries, along the lumen that `cta` shows and at its width.

    An occlusion stays open. With no `cta` the mask's probabilities guide it, or else shape alone, and each width is a
    guess. Voxels are only added, unless `drop_loose` removes the pieces that belong to no artery, or `refine` then
    redraws the whole mask at the CT's lumen and follows its arteries on. Raises `InputError` for a mask, CTA or
    settings that cannot be used.
    """
    if not isinstance(mask, Mask | TracedMask) or not isinstance(cta, Image | None):
        raise TypeError("repair takes a mask and an image. Use read_mask and read_cta, or their from_array.")
    if refine and cta is None:
        raise InputError(NEEDS_A_CTA)
    given = mask if isinstance(mask, TracedMask) else TracedMask(mask)
    progress(0.0, "Tracing the arteries")
    before = evaluate(given, cta=cta, settings=settings)
    grown = grow(given, cta, settings, lambda fraction, step: progress(0.2 + 0.5 * fraction, step))

    mended = grown.traced
    if drop_loose and len(grown.strays):
        solid = mended.vessels.shape
        strays = solid.mask.voxels[np.isin(solid.pieces, grown.strays)]
        mended = TracedMask(replace(mended.mask, voxels=mended.mask.voxels - strays))
    joined, refinement, refining_warnings = mended.mask.voxels, None, list[str]()
    if refine and cta:
        progress(0.7, "Redrawing the lumen")
        refined = refining.refine(mended, cta, settings)
        mended, voxels, refining_warnings = TracedMask(refined.mask), refined.mask.voxels, list(refined.warnings)
        refinement = Refinement(refined.changes, len(voxels - joined), len(joined - voxels))

    progress(0.9, "Solving the flow")
    guessed = tuple(join.guessed_ras_mm for join in grown.joins if join.guessed_ras_mm)
    settings = replace(settings, guessed_ras_mm=settings.guessed_ras_mm + guessed)
    after = before if mended.mask is given.mask and not guessed else evaluate(mended, cta=cta, settings=settings)
    warnings = [*grown.doubts, *_guess_warning(len(guessed), grown.guide), *refining_warnings, *after.warnings]
    return Repair(
        mask=replace(mended.mask, probability=None).with_provenance(Provenance(after.settings.guessed_ras_mm)),
        joins=tuple(grown.joins),
        guide=grown.guide,
        dropped_voxels=len(grown.traced.mask.voxels) - len(joined),
        refinement=refinement,
        before=before,
        after=after,
        warnings=tuple(dict.fromkeys(warnings)),
    )


def _guess_warning(count: int, guide: GuideName) -> list[str]:
    cause = "The throat is under two voxels wide" if guide == "cta" else "There is no CT"
    return [
        f"{cause}, so the width is a guess in {count} of the joins. It may hide a tight stenosis"
        f"{'' if guide == 'cta' else ' or an occlusion'}, and no FFR beyond it is called negative."
    ] * bool(count)

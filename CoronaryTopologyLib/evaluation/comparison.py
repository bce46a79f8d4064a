"""The second stage: all that is known of a case before flow. Its trees, scores, junctions and breaks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..findings.breaks import find_breaks, suspect_breaks
from ..findings.coverage import Coverage, perfused_fraction
from ..findings.false_joins import find_false_joins
from ..findings.values import Break, FalseJoin
from ..metrics.scores import score
from ..metrics.table import Metrics, why_undefined
from ..naming.anatomy import Anatomy, anatomy_following
from ..settings import Settings
from ..topology.skeleton import JunctionStubs
from ..volumes.grid import as_position
from .centreline_overlap import centreline_overlap
from .result import Junction
from .sides import Sides
from .traced import TracedMask

NOTABLE_LOOSE_MM = 5.0


@dataclass(frozen=True, eq=False)
class Comparison:
    anatomies: Sides[Anatomy]
    lost: np.ndarray
    """Marks the nodes of the basis that the prediction does not perfuse."""
    metrics: Metrics
    junctions: tuple[Junction, ...]
    breaks: tuple[Break, ...]
    false_joins: tuple[FalseJoin, ...]
    warnings: list[str]


def compare(masks: Sides[TracedMask], settings: Settings) -> Comparison:
    if masks.reference is None:
        return _alone(masks.prediction, settings)
    return _against(masks.prediction, masks.reference, settings)


def _alone(prediction: TracedMask, settings: Settings) -> Comparison:
    anatomy = prediction.anatomy(settings)
    stubs = prediction.shape.skeleton.junctions(settings.stub_length, settings.min_stub_voxels)
    return Comparison(
        anatomies=Sides(anatomy),
        lost=anatomy.tree.cut_off,
        metrics=Metrics(betti0=len(prediction.shape.piece_sizes)),
        junctions=tuple(_junction(each, None, anatomy) for each in stubs),
        breaks=suspect_breaks(anatomy),
        false_joins=(),
        warnings=[],
    )


def _against(prediction: TracedMask, reference: TracedMask, settings: Settings) -> Comparison:
    scores = score(prediction.shape, reference.shape, settings)
    wanted = reference.anatomy(settings)
    anatomy = anatomy_following(prediction.search, wanted, settings)
    coverage = Coverage.of(anatomy.tree.vessels.shape, wanted)
    along_the_tree: dict[str, Any] = {"perfused_fraction": perfused_fraction(coverage, anatomy)}
    along_the_tree |= centreline_overlap(anatomy.tree, wanted.tree)
    # Beyond a gap in the reference, the prediction may have the same gap or none.
    reached = np.isin(coverage.piece, anatomy.tree.vessels.piece[anatomy.tree.perfused])
    warnings = list(scores.warnings)
    if (loose_mm := wanted.tree.step_mm[~wanted.tree.perfused].sum()) >= NOTABLE_LOOSE_MM:
        warnings.append(f"{loose_mm:.0f} mm of the reference is itself loose, and is not searched for breaks.")
    warnings += why_undefined(along_the_tree)
    return Comparison(
        anatomies=Sides(anatomy, wanted),
        lost=coverage.lost(coverage.fed(anatomy, bridged=True)) | (wanted.tree.cut_off & ~reached),
        metrics=replace(scores.metrics, **along_the_tree),
        junctions=tuple(_junction(*pair, wanted) for pair in zip(scores.junctions, scores.preserved, strict=True)),
        breaks=find_breaks(coverage, anatomy),
        false_joins=find_false_joins(anatomy, wanted),
        warnings=warnings,
    )


def _junction(stubs: JunctionStubs, preserved: bool | None, anatomy: Anatomy) -> Junction:
    vessels = anatomy.tree.vessels
    grid = vessels.shape.mask.grid
    node = vessels.node_tree.query(stubs.centre * grid.spacing_mm)[1]
    position = as_position(grid.to_ras(stubs.centre))
    return Junction(position_ras_mm=position, preserved=preserved, territory=anatomy.artery_or_none(node))

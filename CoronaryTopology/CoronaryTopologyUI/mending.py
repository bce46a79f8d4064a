"""Changing the prediction's voxels: a proposal is previewed, and then applied or discarded."""

from collections.abc import Callable
from functools import partial

import numpy as np

from . import history, install
from .child.mending import Proposed, Voxels
from .logic import Logic, check_still_there
from .overlays import preview
from .scene import painting, views
from .scene.case import SceneCase
from .scene.sources import Source


class Mending:
    def __init__(self, logic: Logic) -> None:
        self._logic = logic
        self.proposed: Proposed | None = None
        self._basis: object = None

    def propose(self, title: str, task: Callable[..., Proposed]) -> None:
        """`task` is one of `child.mending`'s, short of the prediction and the settings."""
        self._logic.require(install.SCORING)
        self.discard()
        case = SceneCase.now()
        prediction, frame, basis = case.inputs["prediction"], case.frame, _basis(case)
        assert frame is not None

        @views.drawing_once()
        def show(proposed: Proposed) -> None:
            check_still_there([prediction, frame])
            self.proposed, self._basis = proposed, basis
            for key, voxels in ((preview.ADDED, proposed.added), (preview.REMOVED, proposed.removed)):
                if len(voxels.values):
                    preview.draw(key, voxels.shown, frame)
            if proposed.look_at_ras_mm:
                views.centre_on(proposed.look_at_ras_mm, frame)

        self._logic.send_cta(case.cta, frame)
        self._logic.work.start(title, partial(task, prediction.packed(frame), case.settings), show)

    def follow(self, case: SceneCase) -> None:
        """A proposal holds only for the voxels that it was made for."""
        if not self.proposed or case.changes or self._basis != _basis(case):
            self.discard()

    def discard(self) -> None:
        self.proposed = self._basis = None
        preview.remove()

    def apply(self) -> None:
        self.follow(SceneCase.now())
        if proposed := self.proposed:
            self.discard()
            self._logic.with_editable_prediction(partial(carry_out, proposed, self._logic))


def carry_out(proposed: Proposed, logic: Logic, then: Callable[[], str | None] = lambda: None) -> None:
    """The prediction must be a segmentation."""
    case = SceneCase.now()
    prediction, frame = case.inputs["prediction"], case.frame
    assert frame is not None
    added, removed = (by_segment(each, prediction, frame) for each in (proposed.added, proposed.removed))
    for voxels, inside in ((added, True), (removed, False)):
        for segment, points_mm in voxels.items():
            painting.paint(prediction.node, segment, points_mm, inside=inside)
    history.record_edit(case, proposed.title, added, removed, proposed.guessed_ras_mm)
    logic.evaluate(then)


def by_segment(voxels: Voxels, prediction: Source, frame: Source) -> history.Voxels:
    to_own, parts = frame.matrix_to(prediction), np.array(list(prediction.merged_parts()))
    points_mm = (voxels.points_ras_mm @ to_own[:3, :3].T + to_own[:3, 3]).round(3)
    segments = parts[np.minimum(voxels.values, len(parts)) - 1]  # a label map's copy is one segment
    return {str(segment): points_mm[segments == segment].tolist() for segment in np.unique(segments)}


def _basis(case: SceneCase) -> object:
    return case.stored and (case.stored.node, case.stored.value("fingerprints"))

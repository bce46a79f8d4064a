"""Mending the prediction: a proposal is previewed, then applied or discarded, and can be undone."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from CoronaryTopologyLib.settings import Position

from . import install
from .child.mending import Proposed
from .logic import Logic, check_still_there
from .overlays import preview
from .scene import painting, views
from .scene.case import GUESSED, SceneCase, tag_guesses
from .scene.sources import Source

HISTORY = "mends"
"""In the prediction's stored result: for each mend, the voxels that it added by segment, and its guessed places."""


class Mending:
    def __init__(self, logic: Logic) -> None:
        self._logic = logic
        self.proposed: Proposed | None = None
        self._basis: object = None

    def propose(self, task: Callable[..., Proposed]) -> None:
        """`task` is one of `child.mending`'s, short of the prediction and the settings."""
        self._logic.require(install.SCORING)
        self.discard()
        case = SceneCase.now()
        prediction, frame, basis = case.inputs["prediction"], case.frame, _basis(case)
        assert frame is not None

        def show(proposed: Proposed) -> None:
            check_still_there([prediction, frame])
            self.proposed, self._basis = proposed, basis
            if len(proposed.points_ras_mm):
                preview.draw(proposed.added, frame)
                views.centre_on(proposed.joins[0].position_ras_mm, frame)

        self._logic.send_cta(case)
        self._logic.work.start("Mending", partial(task, prediction.packed(frame), case.settings), show)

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
            self._logic.with_editable_prediction(partial(self._add, proposed))

    def undo(self) -> None:
        """Takes out just what the last mend added, whatever has been painted since."""
        case = SceneCase.now()
        *earlier, last = history(case)
        prediction = case.inputs["prediction"]
        for segment, points_mm in last["voxels"].items():
            if segment in prediction.parts():
                painting.paint(prediction.node, segment, points_mm, inside=False)
        self._record(case, earlier, undone=last["guessed"])

    def _add(self, proposed: Proposed) -> None:
        case = SceneCase.now()
        prediction, frame = case.inputs["prediction"], case.frame
        assert frame is not None
        to_own = frame.matrix_to(prediction)
        points_mm = (proposed.points_ras_mm @ to_own[:3, :3].T + to_own[:3, 3]).round(3)
        segments = _segments_of(proposed, prediction)
        voxels = {str(segment): points_mm[segments == segment].tolist() for segment in np.unique(segments)}
        for segment, points in voxels.items():
            painting.paint(prediction.node, segment, points, inside=True)
        guessed = [join.guessed_ras_mm for join in proposed.joins if join.guessed_ras_mm]
        self._record(case, [*history(case), {"voxels": voxels, "guessed": guessed}])

    def _record(self, case: SceneCase, mends: list[dict], undone: Sequence[Position] = ()) -> None:
        assert case.stored is not None
        case.stored.set_value(HISTORY, mends)
        case.set_own(GUESSED, [place for mend in mends for place in mend["guessed"]])
        tag_guesses(case.stored, undone)
        self._logic.evaluate()


def history(case: SceneCase) -> list[dict]:
    return case.stored.value(HISTORY, []) if case.stored else []


def _basis(case: SceneCase) -> object:
    return case.stored and (case.stored.node, case.stored.value("fingerprints"))


def _segments_of(proposed: Proposed, prediction: Source) -> np.ndarray:
    segments = np.array(list(prediction.merged_parts()))
    return segments[np.minimum(proposed.values, len(segments)) - 1]  # a label map's copy is one segment

"""Keeps the straightened view in step with the result, and the ordinary slices with its cross-section."""

import zlib
from functools import partial
from typing import Any

import numpy as np
import vtk

from CoronaryTopologyLib.report.findings import Finding

from .child.straightening import Straightened, straighten
from .logic import Logic
from .overlays import preview, straightened
from .scene import nodes, straight_views, views
from .scene.case import SceneCase
from .scene.records import MODULE
from .work import Work

CHOICE, SPIN = "straightened", "spin"
VERSION_ATTRIBUTE = f"{MODULE}.version"


class Straightening:
    """The scene holds which vessel of which CTA is wanted. Its picture follows, and no one waits for it."""

    def __init__(self, logic: Logic) -> None:
        self._logic = logic
        self.work = Work(self._on_work, lambda line: None)
        self._asked: str | None = None
        self._aim_at: Any = None
        self._distance_mm: float | None = None
        self._observed: tuple[Any, int] | None = None

    def show(self, finding: Finding) -> None:
        case = SceneCase.now()
        if not (case.cta and case.stored):
            return
        # A gap at a fork belongs to the branch that it cuts off.
        through = finding.ends_ras_mm[1] if finding.kind == "breaks" and finding.ends_ras_mm else None
        name = finding.place.segment if finding.place else None
        case.choices.set_value(CHOICE, [through or finding.position_ras_mm, name])
        case.choices.set_source(CHOICE, case.cta)
        self._aim_at, self._asked = finding.focus_ras_mm, None
        straight_views.open_layout()

    def spin(self, degrees: float) -> None:
        SceneCase.now().choices.set_value(SPIN, degrees)
        straightened.spin(degrees)

    def follow(self, case: SceneCase) -> None:
        choice = case.choices.value(CHOICE)
        if not (choice and case.cta and case.stored and case.frame and case.choices.source(CHOICE) == case.cta):
            if choice:
                case.choices.set_value(CHOICE, None)
            self.close()
            straightened.remove()
            straight_views.close_layout()
            return
        proposed = preview.packed(case.frame)
        version = f"{zlib.crc32(case.stored.json.encode())} {choice} {proposed and proposed.checksum}"
        ct, mask = nodes.find(straightened.CT), nodes.find(straightened.MASK)
        if ct and mask:
            straight_views.show(ct, mask)  # Segment Editor puts its own volume in every view
            self._observe()
        if ct and mask and ct.GetAttribute(VERSION_ATTRIBUTE) == version:
            self._aim()
        elif version != self._asked and not (self._logic.work.busy or self._logic.work.renewing):
            self.work.drop_renewal()
            self._asked = version
            self._logic.send_cta(case)
            prediction = case.inputs["prediction"].packed(case.frame)
            task = partial(straighten, case.stored.json, prediction, proposed, *choice)
            self.work.renew(task, partial(self._draw, version))

    def close(self) -> None:
        self.work.drop_renewal()
        self._asked = self._aim_at = self._distance_mm = None
        if self._observed:
            self._observed[0].RemoveObserver(self._observed[1])
            self._observed = None

    @views.drawing_once()
    def _draw(self, version: str, vessel: Straightened | None) -> None:
        case = SceneCase.now()
        if not (vessel and case.cta):
            case.choices.set_value(CHOICE, None)
            return
        straightened.draw(vessel, case.cta)
        straightened.spin(case.choices.value(SPIN, 0))
        nodes.find(straightened.CT).SetAttribute(VERSION_ATTRIBUTE, version)
        self._asked = None
        self.follow(case)
        self._mark()

    def _aim(self) -> None:
        if self._aim_at is not None:
            rows, step_mm = straightened.profile()
            nearest, self._aim_at = np.linalg.norm(rows[:, :3] - self._aim_at, axis=1).argmin(), None
            self._distance_mm = step_mm * nearest  # the ordinary slices are on the finding already
            straight_views.look_at(step_mm * nearest, step_mm * len(rows))
            self._mark()

    def _observe(self) -> None:
        if not self._observed:
            across, self._distance_mm = straight_views.view(straight_views.ACROSS), straight_views.distance_mm()
            self._observed = across, across.AddObserver(vtk.vtkCommand.ModifiedEvent, self._on_scroll)

    def _on_scroll(self, *_: object) -> None:
        if self._distance_mm != straight_views.distance_mm() and nodes.find(straightened.CT):
            self._distance_mm, centre_mm = straight_views.distance_mm(), self._mark()
            straight_views.keep_in_sight(self._distance_mm)
            if frame := SceneCase.now().frame:
                views.jump_slices(views.to_world([centre_mm], frame)[0])

    def _mark(self) -> np.ndarray:
        """Returns where the cross-section lies in the patient."""
        rows, step_mm = straightened.profile()
        at = int(np.clip(round(straight_views.distance_mm() / step_mm), 0, len(rows) - 1))
        if result := SceneCase.now().result:
            straightened.mark(step_mm * at, rows[at, 3], rows[at, 4], result.flow.model)
        return rows[at, :3]

    def _on_work(self) -> None:
        if self.work.failed and not self._logic.work.busy:
            self._logic.work.report(f"The vessel could not be straightened. {self.work.status}", failed=True)

"""Where on the heart each node lies, worked out from the coronary tree alone."""

from dataclasses import dataclass

import numpy as np

from ..tree.rooted import Tree
from .arteries import LAD, LCX, RCA

USUAL_APEX = np.array([-0.62, 0.58, -0.53])  # the long axis, in RAS
OSTIUM_TO_CENTRE_MM = {"left": np.array([3.0, -5.0, -33.0]), "right": np.array([-11.0, -27.0, -17.0])}
GROOVE_RADIUS_MM = 38.0
PER_APICAL_MM = 0.8  # how much of the way round a groove is given up for each mm off its plane
BASAL_SLACK_MM = 10.0  # the grooves bow towards the atria
TRUST_IN_USUAL_AXIS = 6_000.0  # mm³: the second moment of a groove 40 mm long
CLEAR_OF_THE_ROOT_MM = 15.0
WRAP_DEG = 295.0


@dataclass(frozen=True, eq=False)
class Bearings:
    """Cylindrical coordinates about the long axis, with an entry for each node."""

    apical_mm: np.ndarray
    """From the plane of the atrioventricular grooves."""
    lateral_mm: np.ndarray
    """From the axis towards the obtuse margin; negative towards the right ventricle."""
    round_deg: np.ndarray
    """From the left ostium: by the left groove for the left tree, and by the right one for the RCA."""

    def groove_end(self, among: np.ndarray) -> int:
        """Of the marked nodes, the one that gets furthest round the heart without leaving the groove."""
        off_mm = np.maximum(self.apical_mm, -self.apical_mm - BASAL_SLACK_MM).clip(min=0)
        progress_mm = np.radians(self.round_deg) * GROOVE_RADIUS_MM - PER_APICAL_MM * off_mm
        return int(np.where(among, progress_mm, -np.inf).argmax())


def take_bearings(tree: Tree, names: np.ndarray) -> Bearings:
    """From how a heart usually lies, corrected by the plane in which the RCA and the LCx run."""
    points = tree.vessels.points_ras_mm
    side, ostium = min(tree.ostia.items())
    centre = points[ostium] + OSTIUM_TO_CENTRE_MM[side]
    top, axis = centre - OSTIUM_TO_CENTRE_MM["left"], USUAL_APEX
    base = top
    for _ in range(2):
        bearings = _about(points, names, centre, axis, top, base)
        ends = [bearings.groove_end(names == artery) for artery in (LCX, RCA) if (names == artery).any()]
        groove = np.concatenate([np.empty(0, int), *map(tree.forest.path_to, ends)])
        groove = groove[tree.depth_mm[groove] > CLEAR_OF_THE_ROOT_MM]
        if not groove.size:
            break
        weights = tree.step_mm[groove] + 1e-9
        base = np.average(points[groove], axis=0, weights=weights)
        spread = (points[groove] - base).T * weights @ (points[groove] - base)
        axis = np.linalg.solve(spread + TRUST_IN_USUAL_AXIS * np.eye(3), USUAL_APEX)
        axis = USUAL_APEX + 2 * axis / np.linalg.norm(axis)
        if {LAD, RCA} <= set(names.tolist()):
            frame = _frame(axis, top - centre)
            across = points[tree.attached] @ frame.T
            centre = (centre + (across.min(axis=0) + across.max(axis=0)) @ frame) / 3
    return _about(points, names, centre, axis, top, base)


def _frame(axis: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Rows: up, lateral and apical."""
    apical, lateral = axis / np.linalg.norm(axis), np.cross(up, axis)
    lateral /= np.linalg.norm(lateral)
    return np.array([np.cross(apical, lateral), lateral, apical])


def _about(
    points: np.ndarray, names: np.ndarray, centre: np.ndarray, axis: np.ndarray, top: np.ndarray, base: np.ndarray
) -> Bearings:
    frame = _frame(axis, top - centre)
    up_mm, lateral_mm = frame[:2] @ (points - centre).T
    degrees = np.degrees(np.arctan2(np.where(names == RCA, -lateral_mm, lateral_mm), up_mm))
    return Bearings((points - base) @ frame[2], lateral_mm, (degrees - WRAP_DEG) % 360 + WRAP_DEG - 360)

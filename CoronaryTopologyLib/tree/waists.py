"""With no left main, the LAD and the LCx may only just touch. Blood enters each by its own mouth, not through there.

The RCA has no such twin, though it can make the same U with its conus branch, and have a stenosis at the foot of it.
"""

from dataclasses import replace

import numpy as np

from ..centreline.graph import Vessels
from ..centreline.sections import least_share_held
from ..geometry.lengths import settled, step_lengths
from ..geometry.lines import arc_mm, at_arc, unit
from ..topology.forest import Forest

FORK_MM, FARTHEST_WAIST_MM, ARM_MM = 2.5, 6.0, 16.0  # from the ostium
SPAN_MM = 8.0  # on either side of the waist, over which the two arms make a U
RISE_MM, LONGEST_SWERVE_MM = 2.5, 7.0  # from the waist, until a centreline has turned into its own vessel
AXIS_MM = 3.0  # further on, it may bend away
RIM_MM = 1.0  # a mouth is often cut at a slant
CORE, FULL = 0.75, 0.6
"""A mouth is open if the mask holds the second share of a disc with the first share of the vessel's radius."""


def without_waists(vessels: Vessels, forest: Forest, left_ostium: int | None) -> Vessels:
    """Where both vessels keep their width right down to their mouths, the way into each never widens."""
    if left_ostium is None or not (ways := _ways_in(vessels, forest, left_ostium)):
        return vessels
    radius_mm, measured_mm = vessels.radius_mm.copy(), vessels.measured_radius_mm.copy()
    for way in ways:
        for each in (radius_mm, measured_mm):
            each[way] = np.maximum.accumulate(each[way[::-1]])[::-1]
    return replace(vessels, radius_mm=radius_mm, measured_radius_mm=measured_mm)


def _ways_in(vessels: Vessels, forest: Forest, ostium: int) -> list[np.ndarray]:
    """The nodes from the ostium to the end of each mouth."""
    if not (arms := _arms(vessels.points_mm, forest, ostium)):
        return []
    foot_mm, ways = vessels.points_mm[arms[0][0]], []
    up = unit(np.mean([at_arc(vessels.points_mm[arm], np.array([SPAN_MM]))[0] for arm in arms], axis=0) - foot_mm)
    for arm in arms:
        points = vessels.points_mm[arm]
        risen = (settled((points - foot_mm) @ up) >= RISE_MM) | (settled(arc_mm(points)) >= LONGEST_SWERVE_MM)
        onward = arm[max(risen.argmax(), (arm == ostium).argmax()) :]
        if not _is_open(vessels, onward, foot_mm):
            return []
        ways.append(forest.path_to(onward[0]))
    return ways


def _arms(points_mm: np.ndarray, forest: Forest, ostium: int) -> list[np.ndarray]:
    """If the tree forks at once: its two largest branches, each from the foot of the U that they make."""
    step_mm = step_lengths(points_mm, forest)
    depth_mm, feeds_mm = forest.from_root(step_mm), settled(forest.from_tips(step_mm))
    ends = np.flatnonzero(forest.below(ostium) & (depth_mm > ARM_MM) & (depth_mm[forest.upstream] <= ARM_MM))
    ends = ends[np.argsort(-feeds_mm[ends], kind="stable")]
    lines = (forest.path_between(ends[0], end) for end in ends[1:])
    if (line := next((each for each in lines if depth_mm[each].min() <= FORK_MM), None)) is None:
        return []
    one, other = (at_arc(points_mm[line], arc_mm(points_mm[line]) + side * SPAN_MM) for side in (-1, 1))
    foot = settled(np.where(depth_mm[line] <= FARTHEST_WAIST_MM, np.linalg.norm(one - other, axis=1), np.inf)).argmin()
    return [line[foot::-1], line[foot:]]


def _is_open(vessels: Vessels, onward: np.ndarray, foot_mm: np.ndarray) -> bool:
    """The centreline swerves through the waist, so the vessel is followed straight back along its own axis."""
    points, mask = vessels.points_mm[onward], vessels.shape.mask
    radius_mm = np.median(vessels.radius_mm[onward[arc_mm(points) <= AXIS_MM]])
    axis = unit(at_arc(points, np.array([AXIS_MM]))[0] - points[0])
    line = points[0] + np.outer(np.linspace(min((foot_mm - points[0]) @ axis + RIM_MM, -0.5), 0, 9), axis)
    return least_share_held(mask, line, CORE * radius_mm) >= FULL

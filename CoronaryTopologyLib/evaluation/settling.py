"""What the reader has settled, applied to a compared case before its flow is solved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from ..findings.dismissed import Dismissed
from ..findings.fusions import find_fusions
from ..findings.stenoses import Narrowing, covered, find_narrowings
from ..findings.values import Mismatch
from ..flow.lesions import lesions_of
from ..flow.redrawing import Redrawn, redrawn
from ..flow.solution import Solution
from ..flow.values import TreeFlow
from ..naming.anatomy import Anatomy
from ..settings import Dismissal, Dismissible, Position, Settings
from .comparison import Comparison
from .ct_check import CtCheck

REACH_MM = 3.0
"""How near to a finding its dismissal must be."""
AGREES_MM = 0.3
"""A lesion that the reader measures within this of the CT's diameter answers the mismatch there."""
Found = TypeVar("Found")


@dataclass(frozen=True, eq=False)
class Settled:
    comparison: Comparison
    check: CtCheck
    """Both without the findings that are dismissed or answered."""
    redrawn: Redrawn
    dismissed: tuple[Dismissed, ...]
    fusions: tuple[Position, ...]
    """Those that are dismissed."""
    warnings: tuple[str, ...]

    def places(self, kind: Dismissible) -> list[Position]:
        return [each.position_ras_mm for each in self.dismissed if each.kind == kind]

    def marked(self, flow: TreeFlow, solution: Solution) -> TreeFlow:
        """With the reader's lesions as they were given, where `solution` still has them so."""
        radius_mm, measured = self.redrawn.radius_mm, self.redrawn.measured.items()
        left = {each: at for each, at in measured if solution.radius_mm[at.throat] == radius_mm[at.throat]}
        lesions, mild_lesions = lesions_of(solution, left) if left else (flow.lesions, flow.mild_lesions)
        fusions = tuple(each for each in flow.fusions if each.position_ras_mm not in self.fusions)
        return replace(flow, lesions=lesions, mild_lesions=mild_lesions, fusions=fusions)


def settle(comparison: Comparison, check: CtCheck, settings: Settings) -> Settled:
    anatomy = comparison.anatomies.prediction
    found = _dismissed(comparison, check, settings.dismissals)
    gone = list(found.values())

    def kept(findings: Sequence[Found]) -> tuple[Found, ...]:
        return tuple(each for each in findings if not any(each is other for other in gone))

    drawn = redrawn(anatomy, [each.narrowing for each in gone if isinstance(each, _Lesion)], settings.lesions)
    standing = tuple(each for each in kept(check.mismatches) if not _is_answered(each, drawn, anatomy))
    return Settled(
        comparison=replace(
            comparison,
            breaks=kept(comparison.breaks),
            false_joins=kept(comparison.false_joins),
            junctions=kept(comparison.junctions),
        ),
        check=replace(check, mismatches=standing, unseen=kept(check.unseen), read_mm=_on_ct(check, standing, drawn)),
        redrawn=drawn,
        dismissed=tuple(_record(*pair) for pair in found.items()),
        fusions=tuple(each.position_ras_mm for given, each in found.items() if given.kind == "fusion"),
        warnings=tuple(
            f"The reader's dismissal of a {each.kind} ({each.reason}) is left out, because there is none within "
            f"{REACH_MM:g} mm of R,A,S {','.join(f'{at:.0f}' for at in each.position_ras_mm)}."
            for each in settings.dismissals
            if each not in found
        ),
    )


class _Lesion:
    """A narrowing, with what every finding has."""

    def __init__(self, anatomy: Anatomy, narrowing: Narrowing) -> None:
        self.narrowing, self.position_ras_mm = narrowing, anatomy.tree.position(narrowing.throat)
        self.territory, self.place = anatomy.artery(narrowing.throat), anatomy.branches.place(narrowing.throat)


def _dismissed(comparison: Comparison, check: CtCheck, dismissals: Sequence[Dismissal]) -> dict[Dismissal, Any]:
    """The nearest finding of each one's kind. None takes a second finding for being given twice."""
    if not dismissals:
        return {}
    anatomy = comparison.anatomies.prediction
    narrowings = find_narrowings(anatomy.tree, anatomy.taper, anatomy.radius_mm)
    if check.lumen:  # and those that the CT alone shows
        drawn = [node for each in narrowings for node in covered(anatomy.tree, each)]
        shown = find_narrowings(anatomy.tree, check.lumen.anatomy.taper, check.lumen.solved_radius_mm)
        narrowings += [each for each in shown if each.throat not in drawn]
    of_kind: dict[Dismissible, Sequence[Any]] = {
        "break": comparison.breaks,
        "lesion": [_Lesion(anatomy, each) for each in narrowings if anatomy.tree.perfused[each.end]],
        "mismatch": check.mismatches,
        "unseen": check.unseen,
        "fusion": find_fusions(anatomy),
        "false-join": comparison.false_joins,
        "junction": [each for each in comparison.junctions if each.preserved is False],
    }
    found = {}
    for given in dismissals:
        away_mm = [math.dist(each.position_ras_mm, given.position_ras_mm) for each in of_kind[given.kind]]
        if min(away_mm, default=math.inf) <= REACH_MM:
            found[given] = of_kind[given.kind][int(np.argmin(away_mm))]
    return found


def _record(given: Dismissal, finding: Any) -> Dismissed:
    return Dismissed(
        kind=given.kind,
        position_ras_mm=given.position_ras_mm,
        territory=finding.territories[0] if given.kind == "false-join" else finding.territory,
        place=getattr(finding, "place", None),
        reason=given.reason,
    )


def _is_answered(mismatch: Mismatch, drawn: Redrawn, anatomy: Anatomy) -> bool:
    """Only if the reader sides with the CT. To overrule it takes a dismissal, with its reason."""
    if not mismatch.is_of_width or not drawn.settled.any():
        return False
    nodes = _nodes_of(mismatch, anatomy)
    throats = [each.throat for each in drawn.measured.values() if each.throat in nodes]
    if throats:
        return bool(abs(2 * drawn.radius_mm[throats].min() - mismatch.ct_diameter_mm) <= AGREES_MM)
    return mismatch.kind == "false stenosis" and bool(drawn.settled[_node_at(mismatch.position_ras_mm, anatomy)])


def _on_ct(check: CtCheck, standing: tuple[Mismatch, ...], drawn: Redrawn) -> np.ndarray | None:
    """The radii that the reader puts in place of the CT's, and NaN elsewhere."""
    if check.lumen is None or not (drawn.settled.any() or len(standing) < len(check.mismatches)):
        return None
    mask, healthy_mm = check.lumen.mask, check.lumen.anatomy.taper.healthy_radius_mm
    overruled = drawn.settled.copy()
    for each in sorted(check.mismatches, key=lambda each: each in standing):
        if each.is_of_width:
            overruled[_nodes_of(each, mask)] = each not in standing
    # A mask may be too thick all along, so it gives only how narrowed the vessel is. A measured diameter stands.
    radius_mm = healthy_mm * np.minimum(drawn.radius_mm / mask.taper.healthy_radius_mm, 1)
    for lesion in drawn.measured.values():
        nodes = mask.tree.forest.path_between(lesion.start, lesion.end)
        radius_mm[nodes] = np.minimum(drawn.radius_mm, healthy_mm)[nodes]
    return np.where(overruled, radius_mm, np.nan)


def _nodes_of(mismatch: Mismatch, anatomy: Anatomy) -> np.ndarray:
    return anatomy.tree.forest.path_between(*(_node_at(each, anatomy) for each in mismatch.ends_ras_mm))


def _node_at(position: Position, anatomy: Anatomy) -> int:
    return int(np.linalg.norm(anatomy.tree.vessels.points_ras_mm - position, axis=1).argmin())

"""Centreline overlap and the scores of parts, on shapes whose answers follow from their lengths and labels."""

from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import Settings, evaluate
from CoronaryTopologyLib.evaluation.regional import Parts
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.names import BRANCHES
from CoronaryTopologyLib.phantom.varied import Variant, make_varied_phantom
from CoronaryTopologyLib.volumes.label_map import LabelMap
from Testing.cuts import erase_ball
from Testing.shapes import ball, line, mask, tube

COURSE = np.array([0.2, 0.3, -1]) / np.linalg.norm([0.2, 0.3, -1])
FROM_THE_TOP = Settings(left_ostium_ras_mm=(0, 0, 0))


def stretch(start_mm, end_mm, radius=1.5, aside_mm=0):
    return tube(line(start_mm * COURSE, end_mm * COURSE) + np.array([aside_mm, 0, 0]), radius)


def overlaps(prediction, reference):
    metrics = evaluate(mask(prediction), mask(reference), settings=FROM_THE_TOP).metrics
    return metrics.centreline_overlap, metrics.centreline_overlap_first, metrics.centreline_overlap_wide


@pytest.mark.parametrize(
    ("pieces", "overall", "first"),
    [
        ([(0, 80)], 1, 1),
        ([(0, 40)], (41.5 + 40) / (80 + 40), 41.5 / 80),  # a centreline is followed to one radius past its end
        ([(0, 20), (40, 80)], (63 + 60) / (80 + 60), 21.5 / 80),
        ([(0, 80), (20, 60, 1.5, 15)], (80 + 80) / (80 + 120), 1),
        ([(0, 80, 1.5, 2.5)], 0, 0),
    ],
)
def test_centreline_overlap_follows_from_the_lengths(pieces, overall, first):
    prediction = stretch(*pieces[0]) | stretch(*pieces[-1])
    assert overlaps(prediction, stretch(0, 80)) == pytest.approx((overall, first, overall), abs=0.02)


def test_a_lost_twig_leaves_the_overlap_of_wide_vessels_whole():
    overall, _, wide = overlaps(stretch(0, 40), stretch(0, 40) | stretch(40, 80, 0.55))
    assert (overall, wide) == pytest.approx((80 / 120, 1), abs=0.03)


def parts_of(label_map, settings=Settings()):  # noqa: B008 (frozen)
    return Parts(TracedMask(label_map.mask).anatomy(settings), label_map)


def test_recall_goes_by_the_references_diameter():
    wide, thin = stretch(0, 40, 1.75), stretch(40, 100, 0.75)
    reference = mask(wide | thin)
    scores = parts_of(LabelMap(reference, np.ones(len(reference.voxels), int)), FROM_THE_TOP).scores(
        mask(wide | stretch(40, 70, 0.75)), ()
    )
    assert (scores["recall_3_to_4mm"], scores["recall_under_2mm"]) == pytest.approx((1, 0.5), abs=0.04)
    assert "recall_from_4mm" not in scores


@pytest.fixture(scope="module")
def heart():
    return make_varied_phantom(1, spacing_mm=(0.5, 0.5, 0.5), variant=Variant())


@pytest.fixture(scope="module")
def damage(heart):
    """The RCA is cut, and the LAD swells near its tip."""
    lad, rca = (heart.vessels[at].points_ras_mm for at in (1, 3))
    island = ball(lad[-40], 2.5, heart.mask.grid) - heart.mask.voxels
    cut = erase_ball(heart.mask, rca[len(rca) // 4], 4)
    prediction = replace(cut, voxels=cut.voxels | island)
    return prediction, len(heart.mask.voxels) - len(cut.voxels), len(island), evaluate(prediction, heart.mask).breaks


def test_a_references_own_classes_give_exact_scores(heart, damage):
    prediction, erased, added, breaks = damage
    scores = parts_of(LabelMap(heart.mask, heart.branch_labels)).scores(prediction, breaks)
    sizes = np.bincount(heart.branch_labels, minlength=15)
    assert scores["dice_branch_rca"] == pytest.approx(2 * (sizes[9] - erased) / (2 * sizes[9] - erased))
    assert scores["dice_branch_lad"] == pytest.approx(2 * sizes[2] / (2 * sizes[2] + added))
    assert (scores["dice_lcx"], scores["breaks_branch_rca"], scores["breaks_rca"], scores["breaks_lad"]) == (1, 1, 1, 0)
    assert "dice_branch_ramus" not in scores


def test_other_labels_are_not_taken_for_imagecas_xs(heart, damage):
    prediction, erased, _, breaks = damage
    swapped = np.select([heart.branch_labels == 2, heart.branch_labels == 9], [9, 2], heart.branch_labels.astype(int))
    assert parts_of(LabelMap(heart.mask, swapped)).own_branches is None
    names = dict(enumerate(BRANCHES, 1)) | {2: "RCA", 9: "lad"}
    assert (parts_of(LabelMap(heart.mask, swapped, names)).own_branches + 1 == heart.branch_labels).all()
    scores = parts_of(LabelMap(heart.mask, heart.artery_labels)).scores(prediction, breaks)
    size = np.count_nonzero(heart.artery_labels == 4)
    assert scores["dice_rca"] == pytest.approx(2 * (size - erased) / (2 * size - erased))
    assert scores["dice_lcx"] == scores["dice_branch_d1"] == 1 > scores["dice_lad"] > scores["dice_branch_lad"]
    main = np.count_nonzero(heart.branch_labels == 9)
    assert 1 - scores["dice_branch_rca"] == pytest.approx(erased / (2 * main - erased), rel=0.1)
    assert (scores["breaks_branch_rca"], scores["breaks_branch_r_pda"]) == (1, 0)

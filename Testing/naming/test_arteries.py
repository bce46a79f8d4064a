"""Artery names."""

import json
from dataclasses import replace

import numpy as np
import pytest

from CoronaryTopologyLib import InputError, evaluate, read_mask
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.phantom.vessels import Stenosis
from Testing.answers import traced
from Testing.cases import phantom, point_on
from Testing.cuts import erase_ball
from Testing.shapes import line, tube
from Testing.shared_data import imagecas, imagecas_expected, real_heart


def labels_of(anatomy, mask):
    vessels = anatomy.tree.vessels
    return anatomy.names[vessels.node_of_voxel[vessels.shape.mask.voxels.find(mask.voxels.keys)]] + 1


def name_at(anatomy, position):
    return anatomy.artery(np.linalg.norm(anatomy.tree.vessels.points_ras_mm - position, axis=1).argmin())


def assert_ostia(anatomy, expected):
    assert anatomy.tree.ostia.keys() == expected.keys()
    for side, node in anatomy.tree.ostia.items():
        assert np.linalg.norm(np.subtract(anatomy.tree.position(node), expected[side])) <= 6, side


def only(*labels):
    return replace(phantom().mask, voxels=phantom().mask.voxels[np.isin(phantom().artery_labels, labels)])


def test_the_left_dominant_atlas_gets_its_names_and_its_shares_of_the_myocardium(data):
    expected = json.loads((data / "atlas" / "expected.json").read_text())
    arteries = read_mask(data / "atlas" / "arteries.nii.gz")
    anatomy = traced(arteries)
    assert_ostia(anatomy, expected["ostia_ras_mm"])
    parts = {label: read_mask(data / "atlas" / "arteries.nii.gz", labels=[label]) for label in (1, 2, 3, 4)}
    right = sum(np.count_nonzero(labels_of(anatomy, part) == label) for label, part in parts.items())
    assert right / len(arteries.voxels) >= 0.95

    regions = evaluate(arteries, myocardium=read_mask(data / "atlas" / "myocardium.nii.gz")).flow.regions
    shares = {artery: region.share for artery, region in regions.items()}
    assert {"LM": 0} | shares == pytest.approx(expected["myocardium_share_by_nearest_artery_voxel"], abs=0.03)
    assert sum(region.mass_g for region in regions.values()) == pytest.approx(expected["myocardium_ml"] * 1.05, abs=0.1)


@pytest.mark.parametrize("case", [1, 2])
def test_real_references_get_their_ostia_and_names(case, data):
    anatomy, expected = traced(imagecas(case)), imagecas_expected(case)
    assert_ostia(anatomy, real_heart(f"imagecas-{case}")[1])
    assert name_at(anatomy, expected["edits"]["cut-lad"]["site_ras_mm"]) == "LAD"
    assert name_at(anatomy, expected["edits"]["cut-rca"]["site_ras_mm"]) == "RCA"
    lengths_mm = np.bincount(anatomy.names, anatomy.tree.step_mm)
    assert 2 < lengths_mm[0] < 20
    assert lengths_mm[1:].min() > 50
    assert not anatomy.search.is_unsure


@pytest.mark.parametrize("seed", range(8))
def test_random_phantoms_get_their_ostia_and_names(seed):
    heart = make_phantom(seed)
    anatomy = traced(heart.mask)
    assert_ostia(anatomy, heart.ostia_ras_mm)
    assert (labels_of(anatomy, heart.mask) == heart.artery_labels).mean() >= 0.95


def test_a_left_main_of_no_length():
    anatomy = traced(only(2, 3, 4))
    assert_ostia(anatomy, {"left": phantom().junctions_ras_mm[0], "right": phantom().ostia_ras_mm["right"]})
    assert [name_at(anatomy, point_on(phantom(), name, 0.5)) for name in ("LAD", "LCx")] == ["LAD", "LCx"]


def test_a_ramus_is_counted_with_an_artery_and_is_no_cause_for_doubt():
    heart = phantom()
    fork, between = (
        np.array(heart.junctions_ras_mm[0]),
        (point_on(heart, "LAD", 0.25) + point_on(heart, "LCx", 0.3)) / 2,
    )
    start = (fork + heart.ostia_ras_mm["left"]) / 2
    ramus = tube(line(start, start + np.array([-2, 0, 9]), between + np.array([-15, 0, 20])), 1.0, heart.mask.grid)
    anatomy = traced(replace(heart.mask, voxels=heart.mask.voxels | ramus))
    assert (labels_of(anatomy, heart.mask) == heart.artery_labels).mean() >= 0.95
    assert not anatomy.search.is_unsure


def test_the_ostium_is_on_the_stump_although_the_piece_beyond_is_larger():
    assert_ostia(traced(erase_ball(phantom().mask, point_on(phantom(), "RCA", 0.1), 3)), phantom().ostia_ras_mm)


@pytest.mark.parametrize(
    "stenosis", [Stenosis("LM", 0.7, at=0.5, length_mm=6), Stenosis("RCA", 0.7, at=0.04, length_mm=8)]
)
def test_a_proximal_stenosis_does_not_hide_its_ostium(stenosis):
    heart = make_phantom(2, spacing_mm=0.35, stenoses=[stenosis])
    assert_ostia(traced(heart.mask), heart.ostia_ras_mm)
    assert [each.territory for each in evaluate(heart.mask).flow.prediction.lesions] == [stenosis.artery]


def test_a_lone_tree_is_not_parted_at_a_proximal_stenosis():
    heart = make_phantom(2, spacing_mm=0.35, stenoses=[Stenosis("LCx", 0.7, at=0.06, length_mm=6)])
    left = replace(heart.mask, voxels=heart.mask.voxels[heart.artery_labels < 4])
    assert_ostia(traced(left), {"left": heart.ostia_ras_mm["left"]})
    assert [each.territory for each in evaluate(left).flow.prediction.lesions] == ["LCx"]


def test_a_branch_can_be_renamed():
    anatomy = traced(phantom().mask, artery_names=(("LCx", tuple(point_on(phantom(), "LAD", 0.8))),))
    assert [name_at(anatomy, point_on(phantom(), "LAD", at)) for at in (0.15, 0.65, 0.95)] == ["LAD", "LCx", "LCx"]
    with pytest.raises(InputError, match="on no vessel"):
        traced(phantom().mask, artery_names=(("LAD", (500, 0, 0)),))

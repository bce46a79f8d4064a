"""Masks that are saved oddly, and could be read as another heart without a word."""

import re
from itertools import permutations, product

import numpy as np
import pytest
from scipy import ndimage

from CoronaryTopologyLib import InputError, Mask, evaluate, read_mask
from CoronaryTopologyLib.volumes import limits
from CoronaryTopologyLib.volumes.alignment import aligned
from CoronaryTopologyLib.volumes.label_map import LabelMap
from CoronaryTopologyLib.volumes.reading import read_label_map
from Testing import shapes
from Testing.blobs import blob
from Testing.cases import phantom
from Testing.shared_data import imagecas
from Testing.volumes.user_files import itk, nifti

GRID = shapes.grid_of((0.4, 0.45, 0.5), side_mm=32)
AFFINE = GRID.affine
TRUNK = shapes.tube(shapes.line((-9, -11, -18), (-4, -5, 0), (11, -9, 10)), 2.2, GRID)
BRANCH = shapes.tube(shapes.line((-4, -5, 0), (-8, 9, 5), (-3, 12, 12)), 1.5, GRID)
TREE = shapes.mask(TRUNK | BRANCH, GRID).to_array()
LABELS = TREE * (1 + shapes.mask(BRANCH, GRID).to_array()).astype(np.uint8)
SOFT = ndimage.gaussian_filter(TREE.astype(np.float32), 1.2)


def read(array, affine=AFFINE, **options):
    return Mask.from_array(array, affine, **options)


def dice(mask, reference):
    placed = aligned(mask, reference).voxels
    return 2 * reference.voxels.contains(placed.keys).sum() / (len(placed) + len(reference.voxels))


@pytest.mark.parametrize(
    ("array", "note"),
    [
        (TREE * 10.92, "one value 10.92"),
        (TREE / 255, "one value 0.003922"),
        (2 * TREE.astype(np.int8) - 1, "-1, which are taken as background"),
        (np.where(TREE, 1, -1024 * (np.arange(TREE.shape[2]) < 9)), "-1024"),
        (LABELS * np.uint8(127), r"several labels (127, 254)"),
        (LABELS * np.uint8(50), r"several labels (50, 100)"),
        (np.stack([~TREE, TREE], -1), "one-hot"),
        (np.stack([TREE, ~TREE], -1) * np.uint8(255), "channel 1 is taken as background"),
    ],
)
def test_odd_values_give_the_plain_mask_and_a_note(array, note):
    mask = read(array)
    assert np.array_equal(mask.to_array(), TREE)
    assert [note in each for each in mask.notes] == [True]
    assert mask.probability is None


@pytest.mark.parametrize(("scale", "kind"), [(100, np.uint8), (255, np.uint8), (255, np.float32), (65535, np.uint16)])
@pytest.mark.parametrize("soft", [SOFT, ndimage.shift(TREE * 1.0, 0.5, order=1)], ids=["network", "resampled"])
def test_a_scaled_probability_map_is_thresholded_at_half(soft, scale, kind):
    array = (soft * scale).astype(kind)
    mask = read(array)
    assert np.array_equal(mask.to_array(), array >= scale / 2)
    assert np.allclose(mask.probability.values, array / scale)
    assert f"from 0 to {scale}" in mask.notes[0]


@pytest.mark.parametrize(
    "array",
    [
        np.random.default_rng(0).integers(0, 256, TREE.shape),
        np.random.default_rng(0).integers(0, 100, TREE.shape),
        40 * SOFT - 20,
        -TREE.astype(np.int8),
        np.stack([TREE, TREE], -1),
    ],
    ids=["an 8-bit image", "a dim image", "logits", "nothing above zero", "a time series"],
)
def test_what_has_no_sure_reading_is_refused(array):
    with pytest.raises(InputError, match=r"not a mask|above zero|time series"):
        read(array)


@pytest.mark.parametrize(("write", "name"), [(nifti, "p.nii.gz"), (itk, "p.nrrd")])
def test_softmax_channels_give_labels_and_a_probability(write, name, tmp_path):
    channels = np.stack([0.9 * (label == LABELS) + 0.1 / 3 for label in range(3)], -1).astype(np.float32)
    found = read_label_map(write(tmp_path / name, channels, AFFINE))
    assert np.array_equal(found.to_stored_array(), LABELS)
    assert np.allclose(found.mask.probability.values, 1 - channels[..., 0], atol=1e-6)
    assert np.array_equal(read_mask(tmp_path / name, labels=[2]).to_array(), LABELS == 2)


def test_nnunets_probabilities_take_their_place_from_the_mask_beside_them(tmp_path):
    np.savez_compressed(tmp_path / "a.1.npz", probabilities=np.stack([1 - SOFT.T, SOFT.T]))
    with pytest.raises(InputError, match=r"a\.1\.nii\.gz, beside it"):
        read_mask(tmp_path / "a.1.npz")
    nifti(tmp_path / "a.1.nii.gz", (SOFT >= 0.5).astype(np.uint8), AFFINE)
    mask = read_mask(tmp_path / "a.1.npz")
    assert np.array_equal(mask.to_array(), SOFT >= 0.5)
    assert np.allclose(mask.probability.values, SOFT)
    assert mask.grid.affine == pytest.approx(AFFINE, abs=1e-5)
    np.savez(tmp_path / "a.1.npz", probabilities=np.stack([1 - SOFT.T, SOFT.T])[:, :, ::-1])
    with pytest.raises(InputError, match="reoriented"):
        read_mask(tmp_path / "a.1.npz")
    np.savez(tmp_path / "a.1.npz", probabilities=np.array([print], object))
    with pytest.raises(InputError, match="not nnU-Net's"):
        read_mask(tmp_path / "a.1.npz")


@pytest.mark.parametrize("connectivity", [1, 2])
def test_a_wall_that_is_open_at_its_end_is_filled_with_its_labels(connectivity):
    inner = ndimage.binary_erosion(TREE, ndimage.generate_binary_structure(3, connectivity), border_value=1)
    assert inner[:, :, 0].any()
    found = LabelMap.from_array(LABELS * ~inner, AFFINE)
    assert np.count_nonzero(found.mask.to_array() != TREE) < 0.01 * TREE.sum()
    assert np.count_nonzero(found.to_stored_array() != LABELS) < 0.03 * TREE.sum()
    assert "hollow" in found.mask.notes[-1]


@pytest.mark.parametrize("axis", [(1, 1, 1), (2, -1, 1), (1, 3, -2)])
def test_an_end_that_is_open_at_a_slant_is_filled_to_its_rim(axis):
    axis = np.divide(axis, np.linalg.norm(axis))
    whole = shapes.mask(shapes.tube(shapes.line(-12 * axis, 12 * axis), 3, GRID), GRID).to_array()
    along_mm = (GRID.to_ras(np.indices(whole.shape).reshape(3, -1).T) @ axis).reshape(whole.shape)
    solid = whole & (along_mm < 8)
    filled = read(solid & ~ndimage.binary_erosion(whole)).to_array()
    assert filled[solid & (along_mm < 7.5)].all()
    assert np.count_nonzero(filled & ~solid) < 0.005 * solid.sum()


def test_thin_vessels_a_thin_ventricle_and_noise_are_not_filled():
    radius = np.linalg.norm(np.indices((40, 40, 40)) - 19.5, axis=0)
    arrays = [TREE[::3, ::3, ::3], ndimage.binary_erosion(TREE, iterations=2), (abs(radius - 17) < 1)[:, :, 12:]]
    arrays += [np.random.default_rng(0).random((30, 30, 30)) < share for share in (0.2, 0.3, 0.4, 0.5, 0.6, 0.7)]
    arrays += [blob(seed, 0.25 + 0.1 * (seed % 8), 0.3 + seed / 100) for seed in range(40)] + [blob(1, 0.25, 0.5625)]
    for array in arrays:
        assert np.array_equal(read(array, np.diag([-0.9, 0.9, 0.9, 1])).to_array(), array)


def test_every_flip_and_transpose_is_noticed():
    reference, noticed = read(TREE), 0
    for order, steps in product(permutations(range(3)), product((1, -1), repeat=3)):
        mask = read(TREE.transpose(order)[:: steps[0], :: steps[1], :: steps[2]])
        placed = aligned(mask, reference)
        if reference.voxels.contains(placed.voxels.keys).mean() < 0.25:
            noticed += 1
            assert "Dice would be about 1.00" in placed.notes[0]
            assert ("transposed to" in placed.notes[0], len(placed.doubts)) == (order != (0, 1, 2), 1)
    assert noticed > 40
    assert "flipped along axis 1:" in aligned(read(TREE[:, ::-1]), reference).notes[0]


def test_a_prediction_that_is_only_poor_is_not_called_flipped():
    assert aligned(read(np.roll(TREE, 14, axis=0)), read(TREE)).notes == ()


@pytest.mark.parametrize("signs", [(1, 1, 1, 1), (-1, -1, 1, 1)], ids=["nibabel's", "ITK's"])
def test_an_identity_header_is_doubted_until_a_reference_places_it(signs):
    mask = read(TREE, np.diag(signs))
    assert "identity header" in mask.doubts[0]
    with pytest.raises(InputError, match=r"identity header.*--align index"):
        aligned(mask, read(TREE))
    placed = aligned(mask, read(TREE), "index")
    assert (placed.doubts, placed.notes) == ((), ())


@pytest.mark.parametrize(("signs", "how"), [((-1, -1, 1, 1), "LPS to RAS"), ((1, 1, -1, 1), "upside down")])
def test_a_mirrored_header_is_doubted(signs, how):
    heart = phantom().mask
    flow = evaluate(read(heart.to_array(), np.diag(signs) @ heart.grid.affine)).flow.prediction
    assert re.search(f"orientation seems mirrored.*{how}", flow.doubts[0])
    assert flow.decision != "negative"


def test_coarse_voxels_are_doubted_even_once_resampled():
    for spacing in [(0.7, 0.7, 0.7, 1), (0.35, 0.35, 1, 1)]:
        assert read(TREE, np.diag(spacing)).doubts == ()
    assert read(TREE, np.eye(4) + np.eye(4, k=3) * 80).doubts == ()
    coarse = read(TREE[:, :, ::4], AFFINE * [1, 1, 4, 1])
    assert aligned(coarse, read(TREE)).doubts == coarse.doubts
    assert "(0.4×0.45×2 mm) are too coarse" in coarse.doubts[0]


def test_running_out_of_memory_is_a_refusal():
    with pytest.raises(InputError, match="not enough memory for the block"), limits.within_memory("the block"):
        np.empty(2**60, np.uint8)


@pytest.mark.parametrize(
    ("name", "note", "least_dice"),
    [
        ("hollow", "was hollow", 0.99),
        ("probability-0-100", "thresholded at 50", 0.99),
        ("probability-0-255", "thresholded at 127.5", 0.99),
        ("resampled-0-255", "thresholded at 127.5", 0.88),  # shifted by half a voxel
        ("minus-one-outside", "taken as background", 1),
        ("one-odd-value", "10.92", 1),
        ("one-hot", "one-hot", 1),
    ],
)
def test_real_masks_that_were_saved_oddly(name, note, least_dice, data):
    mask = read_mask(data / f"faults/masks/{name}.nii.gz")
    assert [note in each for each in mask.notes] == [True]
    assert dice(mask, imagecas(1, "narrowed-rca")) >= least_dice


def test_a_real_hollow_mask_has_its_one_lesion_and_none_at_its_open_ostia(data):
    flow = evaluate(read_mask(data / "faults/masks/hollow.nii.gz")).flow.prediction
    assert [(each.territory, each.grade) for each in flow.lesions] == [("RCA", "severe")]


@pytest.mark.parametrize(("name", "how"), [("flipped-array", "flipped along"), ("transposed-array", "transposed to")])
def test_real_arrays_in_the_wrong_order(name, how, data):
    note = aligned(read_mask(data / f"faults/masks/{name}.nii.gz"), imagecas(1)).notes[0]
    assert f"far better with its array {how}" in note


@pytest.mark.parametrize(
    ("name", "doubt"),
    [
        ("identity-header", "identity header"),
        ("slices-3mm", "too coarse"),
        ("upside-down", "turned upside down"),
        ("lps-as-ras", "turned from LPS to RAS"),
    ],
)
def test_real_masks_on_doubtful_grids_are_never_negative(name, doubt, data):
    result = evaluate(read_mask(data / f"faults/masks/{name}.nii.gz"))
    assert result.flow.prediction.decision != "negative"
    assert any(doubt in warning for warning in result.warnings)

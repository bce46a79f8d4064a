"""Each kind of file, through the command line and through a cohort."""

import csv
import json
import tracemalloc
from functools import cache
from itertools import permutations, product

import nibabel
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation
from sklearn.metrics import roc_auc_score

from CoronaryTopologyLib import evaluate, read_mask
from CoronaryTopologyLib.phantom.heart import make_phantom
from Testing.cases import SEED, assert_same, damaged, findings_of, phantom, run
from Testing.shapes import ball
from Testing.shared_data import imagecas_path
from Testing.volumes import user_files as files
from Testing.volumes.user_files import REFUSED, SAME, arrays, make, nifti

GRID_DEPENDENT = ("specificity", "auc", "ari", "mi")
POSITIONS = ("position_ras_mm", "ends_ras_mm", "ostia_ras_mm")


@cache
def clean():
    return findings_of(evaluate(damaged(), phantom().mask))


def evaluated(folder, prediction, reference=None, *options):
    reference = reference or nifti(folder / "r.nii", arrays()[1])
    outcome = run("evaluate", prediction, "--reference", reference, "--out", folder / "out", "--no-report", *options)
    assert outcome.exit_code == 0, outcome.output
    return json.loads((folder / "out" / "result.json").read_text())


def test_the_clean_case_has_something_of_everything():
    assert [each["kind"] for each in clean()["breaks"]] == ["gap"]
    assert len(clean()["flow"]["prediction"]["lesions"]) == 1


@pytest.mark.parametrize("kind", SAME)
def test_an_ordinary_file_gives_the_clean_result(kind, tmp_path):
    maker, note = SAME[kind]
    result = evaluated(tmp_path, *make(maker, tmp_path)[:2])
    assert_same(findings_of(result), clean())
    assert [note in warning for warning in result["warnings"]] == ([True] if note else [])


@pytest.mark.parametrize("kind", REFUSED)
def test_a_bad_file_is_refused_by_name_and_cause(kind, tmp_path):
    maker, cause = REFUSED[kind]
    prediction, reference, culprit = make(maker, tmp_path)
    outcome = run("evaluate", prediction, "--reference", reference, "--out", tmp_path / "out")
    assert outcome.exit_code == 2
    assert str(culprit) in outcome.output
    assert cause in outcome.output
    assert not (tmp_path / "out").exists()


def test_a_cohort_treats_each_file_as_evaluate_does(tmp_path):
    """Both call one reader, so each format and each way of being placed stands for its kinds."""
    read = ("two formats", "upper-case nifti", "cropped reference", "rounded origin", "odd mha name")
    kinds = {kind: SAME[kind] for kind in read} | {kind: entry for kind, entry in REFUSED.items() if kind != "missing"}
    with (tmp_path / "pairs.csv").open("w", newline="", encoding="utf-8") as table:
        rows = [(kind, *make(maker, tmp_path / kind)[:2]) for kind, (maker, _) in kinds.items()]
        csv.writer(table).writerows([("case", "prediction", "reference"), *rows])
    assert run("cohort", tmp_path / "pairs.csv", "--out", tmp_path / "out").exit_code == 1
    with (tmp_path / "out" / "cases.csv").open(encoding="utf-8-sig") as table:
        rows = {row["case"]: row for row in csv.DictReader(table)}
    assert rows.keys() == kinds.keys()
    for kind, row in rows.items():
        if kind in SAME:
            scores = {key: value for key, value in clean()["metrics"].items() if key != "ct_agreement"}  # no CTA
            assert_same({key: float(row[key]) for key in scores}, scores)
        else:
            assert (row["status"], REFUSED[kind][1] in row["message"]) == ("error", True), kind


def test_all_48_storage_orders_read_as_one_mask(tmp_path):
    image = nibabel.Nifti1Image(arrays()[0], files.affine())
    for axes, flips in product(permutations(range(3)), product((1, -1), repeat=3)):
        stored = image.as_reoriented(np.column_stack([axes, flips]))
        write, name = (nifti, "p.nii") if flips[0] == 1 else (files.itk, "p.nrrd")
        mask = read_mask(write(tmp_path / name, np.asarray(stored.dataobj), stored.affine))
        assert np.array_equal(mask.voxels.keys, damaged().voxels.keys)
        assert mask.grid.affine == pytest.approx(files.affine(), abs=1e-4)


def test_a_tilted_grid_gives_the_same_scores_at_turned_positions(tmp_path):
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_rotvec(np.radians(30) * np.array([2, -1, 2]) / 3).as_matrix()
    paths = [nifti(tmp_path / f"{n}.nii", array, turn @ files.affine()) for n, array in enumerate(arrays())]
    result = evaluated(tmp_path, *paths)
    assert_same(findings_of(result), clean(), ignore=POSITIONS)
    expected = turn[:3, :3] @ clean()["breaks"][0]["position_ras_mm"]
    assert result["breaks"][0]["position_ras_mm"] == pytest.approx(expected, abs=0.02)


def test_a_float64_reference_is_read_without_holding_its_grid(data):
    tracemalloc.start()
    mask = read_mask(imagecas_path(1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < np.prod(mask.grid.shape) / 2  # half a byte a voxel, where the file has eight


def test_an_option_picks_labels(tmp_path):
    labelled = files.artery_labels() + 50 * (arrays()[0] == 0) * (np.arange(arrays()[0].shape[2]) < 5)
    picks = [word for label in range(1, 12) for word in ("--label", label)]
    path = nifti(tmp_path / "p.nii", labelled.astype(np.uint8))
    assert_same(findings_of(evaluated(tmp_path, path, None, *picks)), clean())
    assert "has no label 99" in run("evaluate", path, "--label", 99, "--out", tmp_path).output


def test_an_option_picks_a_segment_by_name(tmp_path):
    path = files.seg_nrrd(tmp_path / "both.seg.nrrd", {"mine": arrays()[0], "true é": arrays()[1]})
    result = evaluated(tmp_path, path, path, "--segment", "mine", "--reference-segment", "true é")
    assert_same(findings_of(result), clean())
    assert "Its segments are: mine, true é" in run("evaluate", path, "--segment", "x", "--out", tmp_path).output


def test_a_cropped_reference_with_no_record_changes_only_what_counts_background(tmp_path):
    reference = files.seg_nrrd(tmp_path / "r.seg.nrrd", {"all": arrays()[1]}, record_grid=False)
    stray = arrays()[0].copy()
    stray[:2, :2, :2] = 1  # beyond the reference's extent, and still a false positive
    prediction = nifti(tmp_path / "p.nii", stray)
    on_full_grid, result = evaluated(tmp_path, prediction), evaluated(tmp_path, prediction, reference)
    assert_same(findings_of(result), findings_of(on_full_grid), ignore=GRID_DEPENDENT)
    assert result["metrics"]["mi"] != on_full_grid["metrics"]["mi"]
    assert any("specificity, AUC, ARI and MI" in warning for warning in result["warnings"])


def test_a_probability_map_is_thresholded_and_gives_the_auc(tmp_path):
    blurred = ndimage.gaussian_filter(arrays()[1].astype(np.float32), 2)
    probability = (0.55 * arrays()[0] + 0.3 * blurred + 0.1 * files.noise(0.2, blurred.shape)).astype(np.float32)
    result = evaluated(tmp_path, nifti(tmp_path / "p.nii", probability))
    assert_same(findings_of(result), clean(), ignore=("auc",))
    assert result["metrics"]["auc"] == pytest.approx(roc_auc_score(arrays()[1].ravel(), probability.ravel()), abs=1e-9)
    assert "thresholded at 0.5" in result["warnings"][0]


def test_a_prediction_on_another_grid_is_resampled_as_scipy_would(tmp_path):
    coarse = make_phantom(SEED, spacing_mm=1.03).mask
    result = evaluated(tmp_path, nifti(tmp_path / "p.nii", coarse.to_array().astype(np.uint8), coarse.grid.affine))
    to_coarse = np.linalg.solve(coarse.grid.affine, files.affine())
    resampled = ndimage.affine_transform(coarse.to_array(), to_coarse, output_shape=arrays()[1].shape, order=0)
    dice = 2 * (resampled & arrays()[1]).sum() / (resampled.sum() + arrays()[1].sum())
    assert result["metrics"]["dice"] == pytest.approx(dice, abs=2e-3)
    assert "resampled" in result["warnings"][0]


@pytest.mark.parametrize("directions", [(1, 1, 1, 1), (1, -1, 1, 1)], ids=["kept", "reset too"])
def test_a_reset_origin_is_named_and_align_index_mends_it(directions, tmp_path):
    path = nifti(tmp_path / "p.nii", matrix=files.shifted(-files.affine()[:3, 3]) * directions)
    message = run("evaluate", path, "--reference", nifti(tmp_path / "r.nii", arrays()[1]), "--out", tmp_path).output
    assert "(0.0, 0.0, 0.0)" in message
    assert str(tuple(files.affine()[:3, 3].tolist())) in message
    assert_same(findings_of(evaluated(tmp_path, path, None, "--align", "index")), clean())


def test_align_index_also_places_a_myocardium_whose_origin_was_reset(tmp_path):
    reset = files.shifted(-files.affine()[:3, 3])
    wall = nifti(tmp_path / "m.nii", phantom().myocardium.to_array().astype(np.uint8), reset)
    result = evaluated(
        tmp_path, nifti(tmp_path / "p.nii", matrix=reset), None, "--align", "index", "--myocardium", wall
    )
    assert_same(findings_of(result), findings_of(evaluate(damaged(), phantom().mask, myocardium=phantom().myocardium)))


def test_an_empty_prediction_scores_zero_and_explains_the_rest(tmp_path):
    result = evaluated(tmp_path, nifti(tmp_path / "p.nii", 0 * arrays()[0]))
    metrics, flow = result["metrics"], result["flow"]
    assert [metrics[key] for key in ("dice", "bcs", "betti0", "perfused_fraction", "hd95_mm")] == [0, 0, 0, 0, None]
    assert (flow["prediction"]["positive"], flow["agreement"]) == (None, False)
    assert [each["kind"] for each in result["breaks"]] == ["truncated"] * 2
    assert any("the prediction is empty" in warning for warning in result["warnings"])


def test_an_aorta_in_the_mask_gives_a_result_with_a_warning(tmp_path):
    array = arrays()[0].copy()
    centre = np.mean(list(phantom().ostia_ras_mm.values()), axis=0)
    indices = ball(centre, 17, phantom().mask.grid).indices
    array[tuple(indices[phantom().mask.grid.holds(indices)].T)] = 1
    result = evaluated(tmp_path, nifti(tmp_path / "p.nii", array))
    assert any("mL of aorta" in warning for warning in result["warnings"])


def test_a_little_noise_gives_a_result_with_a_warning(tmp_path):
    result = evaluated(tmp_path, nifti(tmp_path / "p.nii", files.noise(0.001, arrays()[0].shape)))
    assert any("is mostly noise" in warning for warning in result["warnings"])

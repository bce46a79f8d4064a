import shutil

import numpy as np
import pytest
from skimage.filters import frangi

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.segmentation.checkpoint import Preprocessing
from CoronaryTopologyLib.segmentation.resampling import preprocess
from Testing.training.cases import AFFINE, fork, recipe_for, save, write_cases
from training.data import cache
from training.data.dataset import prepare
from training.data.vesselness import vesselness


@pytest.fixture
def listed(tmp_path):
    return write_cases(tmp_path / "data")


@pytest.fixture
def read(monkeypatch):
    """The names of the CTAs that have been read."""
    names, read_cta = [], cache.read_cta
    monkeypatch.setattr(cache, "read_cta", lambda path: names.append(path.name) or read_cta(path))
    return names


def test_only_changed_or_unfinished_cases_are_preprocessed_again(listed, read):
    first = prepare(recipe_for(listed)).cases
    read.clear()
    prepare(recipe_for(listed))
    assert read == []

    save(fork(9)[1], listed.parent / "0.label.nii.gz")
    before = np.array(first["train"][0].array("label"))
    (first["train"][1].folder / "record.json").unlink()  # as a kill leaves it
    first["val"][0].path("image").write_bytes(b"cut short")
    second = prepare(recipe_for(listed)).cases
    assert sorted(read) == ["0.img.nii.gz", "1.img.nii.gz", "2.img.nii.gz"]
    assert not np.array_equal(second["train"][0].array("label"), before)
    assert prepare(recipe_for(listed, spacing_mm=2)).cases["val"][0].array("image").shape == (13, 12, 12)


def test_all_problems_are_listed_at_once(tmp_path):
    listed = write_cases(tmp_path, ["train"] * 6 + ["val", "test"])
    image, label = fork(0)
    moved = AFFINE.copy()
    moved[:3, 3] = 5
    (tmp_path / "0.label.nii.gz").unlink()
    save(label * 0, tmp_path / "1.label.nii.gz")
    save(label, tmp_path / "2.img.nii.gz")
    (tmp_path / "3.img.nii.gz").write_bytes((tmp_path / "3.img.nii.gz").read_bytes()[:5000])
    save(label, tmp_path / "4.label.nii.gz", moved)
    save(image, tmp_path / "5.img.nii.gz")
    save(image.astype(np.float32), tmp_path / "7.img.nii.gz")
    with pytest.raises(InputError) as refusal:
        prepare(recipe_for(listed))
    causes = ["does not exist", "is empty", "like a mask", "truncated", "--align index", "c7 (test) are the same scan"]
    for number, (line, cause) in enumerate(zip(str(refusal.value).splitlines()[1:], causes, strict=True)):
        assert line.startswith(f"- c{number}")
        assert cause in line


def test_a_label_in_another_axis_order_or_with_a_reset_header_gives_the_same_entry(listed):
    original = prepare(recipe_for(listed)).cases["val"][0]
    expected = {name: np.array(original.array(name)) for name in ("label", "stubs", "tube")}
    label, moved = fork(2)[1], AFFINE.copy()
    moved[:3, 3] = 90
    for array, affine, align in [(label.transpose(2, 0, 1), AFFINE[:, [2, 0, 1, 3]], "world"), (label, moved, "index")]:
        shutil.rmtree(listed.parent / "cache")
        save(array, listed.parent / "2.label.nii.gz", affine)
        entry = prepare(recipe_for(listed, align=align)).cases["val"][0]
        assert all(np.array_equal(entry.array(name), values) for name, values in expected.items())


def test_vesselness_agrees_with_scikit_image():
    image = preprocess(make_phantom(0, spacing_mm=1).cta, Preprocessing())[0][50:100, 30:80, 62:112]
    peer = frangi(image, sigmas=(1, 2, 3), alpha=0.5, beta=0.5, gamma=15, black_ridges=False, mode="nearest")
    ours = vesselness(image)
    assert ours.max() == 1
    inner = (slice(8, -8),) * 3  # they extend the edges differently
    assert ours[inner].max() > 0.5
    errors = np.abs(ours[inner] / ours[inner].max() - peer[inner] / peer[inner].max())
    assert np.percentile(errors, 99.9) < 2e-3
    assert errors.max() < 0.02  # where two eigenvalues tie in size, the response jumps
    assert not vesselness(np.zeros((8, 8, 8), np.float32)).any()

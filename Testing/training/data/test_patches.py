import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from CoronaryTopologyLib.segmentation.checkpoint import Preprocessing
from CoronaryTopologyLib.volumes.image import Image
from Testing.shared_data import imagecas, imagecas_expected, imagecas_path
from Testing.training.cases import recipe_for, write_cases
from training.data import cache
from training.data.cases import LabelledScan
from training.data.dataset import prepare
from training.data.patches import Patches, collate, epoch_batches
from training.losses.soft_bcs import count_junctions
from training.losses.targets import stub_points


@pytest.fixture(scope="module")
def forks(tmp_path_factory):
    return prepare(recipe_for(write_cases(tmp_path_factory.mktemp("forks")))).cases["train"]


@pytest.fixture(scope="module")
def real(data, tmp_path_factory):
    """ImageCAS 1, whose scan we do not have, with a scan painted from its label."""
    mask, path = imagecas(1), imagecas_path(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "read_cta", lambda _: Image(mask.stored, mask.to_array() * np.int16(800) - 200))
        patch.setattr(cache, "vesselness", np.zeros_like)  # the slow part, and not looked at
        return cache.cached(LabelledScan("1", path, path), tmp_path_factory.mktemp("real"), Preprocessing(), "world")


def test_real_stubs_stay_on_the_vessel_through_resampling_cropping_flips_and_turns(real):
    stubs = real.array("stubs")
    assert len(set(stubs[:, 3])) == imagecas_expected(1)["edits"]["eroded"]["metrics"]["junctions"]
    native = imagecas(1).grid.to_ras(stub_points(imagecas(1).to_array())[:, :3])
    assert np.linalg.norm(real.grid.to_ras(stubs[:, :3]) - native, axis=1).max() < 1
    batches = [collate([Patches([real], 96, seed=0)[number]]) for number in range(24)]
    on_label = np.concatenate([batch.label[batch.stubs[:, :4].unbind(1)] for batch in batches])
    brightness = np.concatenate([batch.image[batch.stubs[:, :4].unbind(1)] for batch in batches])
    assert len(on_label) > 1200
    assert on_label.all()
    assert np.median(brightness) > 0.8
    assert np.mean([count_junctions(batch.stubs) for batch in batches]) > 3
    assert np.concatenate([batch.label[batch.centreline[:, :4].unbind(1)] for batch in batches]).mean() > 0.98


def test_real_centrelines_start_at_the_ostia(real):
    points = real.array("centreline")
    for ostium in imagecas_expected(1)["ostia_ras_mm"].values():
        near = np.linalg.norm(real.grid.to_ras(points[:, :3]) - ostium, axis=1) < 7
        assert points[near, 4].max() > 0.3 * len(points)


def test_a_patch_is_read_without_its_volume(real):
    tracemalloc.start()
    Patches([real], 32, seed=0)[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < real.array("label").nbytes / 4


def test_half_of_the_patches_are_centred_on_the_vessel(real):
    filled = np.array([Patches([real], 16, seed=0)[number].volumes["label"].any() for number in range(60)])
    assert filled[::2].all()
    assert filled[1::2].mean() < 0.3


@given(st.integers(0, 10**6), st.sampled_from([16, 24, 32]))
def test_volumes_and_stubs_move_together_even_when_padded(forks, number, size):
    volumes, points, _ = Patches(forks, size, seed=1)[number]
    assert {values.shape for values in volumes.values()} == {(size,) * 3}
    assert volumes["label"][tuple(points["stubs"][:, :3].T)].all()
    assert not (volumes["tube"] & ~volumes["label"]).any()
    assert (volumes["image"][volumes["label"]] > 0.2).all()
    assert volumes["label"][volumes["vesselness"] > 0.7].all()


def test_all_sixteen_orientations_and_a_tenth_of_intensity_occur(forks):
    patches = [Patches(forks[:1], 32, seed=0)[number].volumes for number in range(200)]
    # Each patch holds the whole scan, so its darkest and brightest voxels tell its scale and shift.
    low, high = (float(extreme(forks[0].array("image"))) for extreme in (np.min, np.max))
    shifts = [round(each["image"].min() - low * np.ptp(each["image"]) / (high - low), 5) for each in patches]
    assert len({volumes["label"].tobytes() for volumes in patches}) == 16
    assert (min(shifts), max(shifts)) == pytest.approx((-0.1, 0.1), abs=0.01)
    assert np.mean(np.equal(shifts, 0)) == pytest.approx(0.5, abs=0.1)


def test_every_case_takes_its_turn_and_a_seed_decides_the_patches(forks):
    first, again, other = (Patches(forks, 16, seed) for seed in (0, 0, 1))
    assert sorted(first[number].case for number in range(4)) == ["c0", "c0", "c1", "c1"]
    assert np.array_equal(first[5].volumes["image"], again[5].volumes["image"])
    assert not np.array_equal(first[5].volumes["image"], other[5].volumes["image"])


@given(st.integers(1, 50), st.integers(1, 4), st.integers(1, 4))
def test_ranks_and_epochs_share_out_the_patches_evenly(patches, batch_size, ranks):
    shares = [epoch_batches(epoch, patches, batch_size, rank, ranks) for epoch in range(2) for rank in range(ranks)]
    numbers = sorted(number for share in shares for batch in share for number in batch)
    assert numbers == list(range(len(numbers)))
    assert 0 <= len(numbers) / 2 - patches < batch_size * ranks
    assert len({len(share) for share in shares}) == 1

import shutil
import zipfile
from itertools import product

import numpy as np
import pytest
import SimpleITK
import torch

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.segmentation import casnet_segmenter
from CoronaryTopologyLib.segmentation.casnet import CASNet
from CoronaryTopologyLib.segmentation.inference import LoadedModel
from CoronaryTopologyLib.segmentation.models import describe_model
from CoronaryTopologyLib.volumes.image import Image
from Testing.segmentation.casnets import seeded, seeded_weights

# From models/cas_net.py of kitbransby/ImageCAS-X at 8d8999e, on the same weights and image.
AUTHORS_LOGITS = [
    *(-0.2165, -0.35263, -0.66621, -0.64721, -0.61195, -0.37013, -1.24555, -1.72988),
    *(0.36647, 0.28593, 0.68592, 0.77024, 0.80709, 0.25201, 1.29242, 1.57112),
]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A file laid out as the published one is."""
    path = tmp_path_factory.mktemp("cas") / "pretrained_weights" / "cas_net.pt"
    path.parent.mkdir()
    with torch.device("meta"):
        network = CASNet()
    torch.save(seeded_weights(network), path)
    return path


def test_from_its_zip_it_gives_the_logits_of_its_authors_code(published, tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "pretrained_weights.zip", "w") as file:
        file.write(published, "pretrained_weights/cas_net.pt")
        file.writestr("pretrained_weights/swin_unetr.pt", "")
    with torch.no_grad():
        logits = LoadedModel(archive).segmenter.network(seeded("image", (1, 1, 32, 48, 32)))
    assert logits[0, :, ::17, ::25, ::19].flatten().tolist() == pytest.approx(AUTHORS_LOGITS, abs=2e-4)


def test_it_is_known_under_any_name_and_a_changed_one_is_refused(published, tmp_path):
    assert describe_model(shutil.copy(published, tmp_path / "download (1)")).kind == "cas-net"
    torch.save({"msfa.out_conv.bias": torch.ones(2)}, tmp_path / "cas_net.pt")
    with pytest.raises(InputError, match=r"cas_net.pt is not ImageCAS-X's CAS-Net.*missing"):
        LoadedModel(tmp_path / "cas_net.pt")
    with pytest.raises(InputError, match="no folds"):
        describe_model(published, ["0"])


def by_the_recipe(hu, spacing, network, window):
    """With SimpleITK and plain loops. Returns each sigmoid, and the logits' difference, on the scan's grid."""
    scan = SimpleITK.GetImageFromArray(hu.T)
    scan.SetSpacing(spacing)
    size = [round(side * step / 0.5) for side, step in zip(hu.shape, spacing, strict=True)]
    fine = SimpleITK.Resample(scan, size, outputSpacing=[0.5] * 3)
    image = (SimpleITK.GetArrayFromImage(fine).T.clip(-200, 1000) + 200) / 1200
    offsets = np.indices(window).T / window - 0.5 + 0.5 / np.array(window)
    bell, logits = np.exp(-((8 * offsets) ** 2).sum(axis=-1) / 2).T, 0
    for axes in ((), (0,), (1,), (0, 1)):
        padded = np.pad(np.flip(image, axes), [(0, max(0, w - side)) for w, side in zip(window, size, strict=True)])
        total, weight = np.zeros((2, *padded.shape)), np.zeros(padded.shape)
        starts = [{*range(0, side - w, w // 2), side - w} for w, side in zip(window, padded.shape, strict=True)]
        for corner in product(*starts):
            box = tuple(slice(first, first + w) for first, w in zip(corner, window, strict=True))
            total[:, *box] += bell * network(torch.from_numpy(padded[box])[None, None])[0].detach().numpy()
            weight[box] += bell
        logits += np.flip((total / weight)[:, : size[0], : size[1], : size[2]], [axis + 1 for axis in axes]) / 4
    for channel in (*(1 / (1 + np.exp(-logits))), logits[1] - logits[0]):
        (each := SimpleITK.GetImageFromArray(channel.T)).CopyInformation(fine)
        yield SimpleITK.GetArrayFromImage(SimpleITK.Resample(each, scan)).T


def test_it_is_run_by_its_published_recipe(published, monkeypatch):
    assert casnet_segmenter.WINDOW == (128, 160, 160)
    monkeypatch.setattr(casnet_segmenter, "WINDOW", window := (16, 24, 24))
    torch.manual_seed(0)
    model, steps = LoadedModel(published), []
    model.segmenter.network = network = torch.nn.Conv3d(1, 2, 5, padding=2, bias=False)
    hu, spacing = np.random.default_rng(0).normal(300, 500, (37, 41, 11)).astype(np.float32), (0.4, 0.45, 0.74)
    cta = Image.from_array(hu, np.diag([-spacing[0], *spacing[1:], 1]))
    mask = model(cta, lambda _, step: steps.append(step), with_probability=True).mask
    background, vessel, difference = by_the_recipe(hu, spacing, network, window)
    agreed = (vessel > background) == (difference > 0)
    assert np.allclose(mask.probability.values[agreed], 1 / (1 + np.exp(-difference[agreed])), atol=2e-4)
    assert np.array_equal(mask.probability.values > 0.5, mask.to_array())
    assert np.mean(mask.to_array() == (vessel > background)) > 0.9999
    assert 0.05 < np.mean(vessel > background) < 0.95
    assert steps[-2].startswith("Segmenting window 36 of 36")  # 3 × 3 × 1 windows, and four mirrors
    assert "thinner than the model's window" in mask.notes[0]


class Threshold(torch.nn.Module):
    """Vessel is whatever is over 400 HU."""

    passes = 0

    def forward(self, window):
        self.passes += 1
        return torch.cat([0.5 - window, window - 0.5], 1) * 40


def rod_from_a_pool(length):
    """Along x of 300 × 32 × 32 voxels of fat: a pool of 300 HU for 24, and from it a vessel of 800 HU."""
    hu = np.full((300, 32, 32), -100, np.float32)
    hu[:24] = 300
    hu[24:length, 15:18, 15:18] = 800
    return Image.from_array(hu, np.diag([-0.5, 0.5, 0.5, 1]))


@pytest.mark.parametrize(
    ("fast", "length", "passes"),
    [
        (False, 40, 18 + 3 + 3 + 3),  # the mirrored windows start at 0, 16, 32 or, from the far end, at 0, 12, 28
        (True, 40, 2),  # of 11, which start 26.8 apart
        (True, 150, 6),
        (True, 300, 11),
    ],
)
def test_windows_with_no_vessel_are_skipped_and_the_mask_is_the_same(published, monkeypatch, fast, length, passes):
    monkeypatch.setattr(casnet_segmenter, "WINDOW", (32, 32, 32))
    model, cta = LoadedModel(published, fast=fast), rod_from_a_pool(length)
    model.segmenter.network = network = Threshold()
    assert np.array_equal(model(cta).mask.to_array(), cta.values > 400)
    assert network.passes == passes


def test_with_no_pool_of_blood_fast_looks_everywhere(published, monkeypatch):
    monkeypatch.setattr(casnet_segmenter, "WINDOW", (32, 32, 32))
    model, cta = LoadedModel(published, fast=True), rod_from_a_pool(300)
    model.segmenter.network, cta.values[:200] = Threshold(), -100
    assert np.array_equal(model(cta).mask.to_array(), cta.values > 400)


@pytest.mark.parametrize(("fast", "precision"), [(False, torch.float32), (True, torch.bfloat16)])
def test_only_fast_takes_a_processors_bfloat16(published, monkeypatch, fast, precision):
    monkeypatch.setattr(casnet_segmenter, "has_bfloat16", lambda device: True)
    network, image = LoadedModel(published, fast=fast).segmenter.network, seeded("image", (1, 1, 16, 16, 16))
    (plain := CASNet().eval()).load_state_dict(torch.load(published, weights_only=True))
    assert {each.dtype for each in network.parameters()} == {precision}
    with torch.no_grad():
        assert torch.allclose(network(image), plain(image), atol=0.05 if fast else 1e-4)


def test_two_high_logits_are_no_even_chance(published, monkeypatch):
    monkeypatch.setattr(casnet_segmenter, "WINDOW", (8, 8, 8))
    model, network = LoadedModel(published), torch.nn.Conv3d(1, 2, 1)
    network.load_state_dict({"weight": torch.zeros(2, 1, 1, 1, 1), "bias": torch.tensor([20.0, 3])})
    model.segmenter.network = network
    mask = model(Image.from_array(np.zeros((8, 8, 8)), np.diag([-0.5, 0.5, 0.5, 1])), with_probability=True).mask
    assert mask.probability.values == pytest.approx(4.14e-8, rel=0.01)

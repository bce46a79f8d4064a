"""Masks that were saved oddly, opened with Slicer's own loaders."""

import pytest

from CoronaryTopologyLib.volumes.alignment import aligned
from Testing.shared_data import imagecas
from Testing.slicer_module.harness import scene


@pytest.mark.parametrize(
    ("name", "load", "note", "least_dice"),
    [
        ("hollow", scene.load_label_map, "hollow", 0.98),
        ("probability-0-100", scene.load_volume, "thresholded at 50", 0.98),
        ("resampled-0-255", scene.load_segmentation, "thresholded at 127.5", 0.88),  # shifted by half a voxel
        ("minus-one-outside", scene.load_segmentation, "voxels of -1", 1),
    ],
)
def test_it_is_read_as_the_clean_mask_with_a_note(name, load, note, least_dice, data):
    from CoronaryTopologyUI.scene.sources import Source

    mask = Source.whole(load(data / f"faults/masks/{name}.nii.gz", name)).packed().unpacked().to_mask()
    assert [note in each for each in mask.notes] == [True]
    clean = imagecas(1, "narrowed-rca")
    found = aligned(mask, clean).voxels
    assert 2 * clean.voxels.contains(found.keys).sum() / (len(clean.voxels) + len(found)) >= least_dice

import pytest
import torch

from CoronaryTopologyLib.segmentation.backbones import PublishedPatchMerging, build_network, output_layer
from CoronaryTopologyLib.segmentation.stunet import STUNet


def parameters(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_ct_fm_and_stu_net_have_the_published_sizes():
    with torch.device("meta"):
        ct_fm, large, small = build_network("ct-fm"), build_network("stu-net-l"), STUNet(width=16, blocks=1)
    assert (parameters(ct_fm.encoder), parameters(ct_fm)) == (77_760_992, 87_163_298)
    assert parameters(large) - parameters(large.head) == 440_093_760
    published_heads = sum(105 * (width + 1) for width in (256, 128, 64, 32, 16))
    assert parameters(small) - parameters(small.head) + published_heads == 14_596_941
    assert output_layer(ct_fm) is ct_fm.up_layers[-1].head
    assert output_layer(large) is large.head


def test_swinunetr_has_the_published_size_and_merging():
    network = build_network("swinunetr")
    assert parameters(network) == 62_186_708
    assert sum(isinstance(layer, PublishedPatchMerging) for layer in network.modules()) == 4
    assert output_layer(network) is network.out.conv.conv


def test_patches_are_merged_in_the_order_of_the_published_weights():
    merging = PublishedPatchMerging(1)
    merging.norm = merging.reduction = torch.nn.Identity()
    block = torch.arange(8.0).reshape(1, 2, 2, 2, 1)  # the value at offset ijk is ijk read in binary
    assert merging(block).flatten().tolist() == [0b000, 0b100, 0b010, 0b001, 0b101, 0b010, 0b001, 0b111]


def test_stu_nets_last_stage_halves_one_axis_only():
    network, shapes = STUNet(width=2), []
    for stage in network.conv_blocks_context:
        stage.register_forward_hook(lambda _, __, features: shapes.append(tuple(features.shape[2:])))
    assert network(torch.rand(1, 1, 32, 32, 32)).shape == (1, 2, 32, 32, 32)
    assert shapes == [(32,) * 3, (16,) * 3, (8,) * 3, (4,) * 3, (2,) * 3, (2, 2, 1)]


def test_a_stu_net_block_adds_its_shortcut_before_the_last_activation():
    block = STUNet(width=1).conv_blocks_context[0][1]
    torch.nn.init.zeros_(block.norm2.weight)
    torch.nn.init.ones_(block.norm2.bias)
    assert block(torch.tensor([-3.0, 2]).reshape(1, 1, 1, 1, 2)).flatten().tolist() == pytest.approx([-0.02, 3])

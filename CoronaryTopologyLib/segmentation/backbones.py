"""The networks. Each takes (B, 1, X, Y, Z) and gives the logits of background and vessel, (B, 2, X, Y, Z)."""

from collections import OrderedDict

import torch
from monai.networks.nets import SegResNetDS, SwinUNETR, UNet
from monai.networks.nets.swin_unetr import PatchMergingV2
from torch import Tensor, nn

from .stunet import STUNet
from .table import BACKBONES, SWIN_MERGING, Backbone


def build_network(backbone: Backbone) -> nn.Module:
    """With random weights."""
    return globals()[BACKBONES[backbone].builder]()


def ct_fm() -> nn.Module:
    return SegResNetDS(init_filters=32, in_channels=1, out_channels=2, blocks_down=(1, 2, 2, 4, 4), dsdepth=1)


def stu_net_l() -> nn.Module:
    return STUNet()


def swinunetr() -> nn.Module:
    # MONAI annotates an instance, and calls a class.
    return SwinUNETR(1, 2, feature_size=48, downsample=PublishedPatchMerging)  # type: ignore[arg-type]


def small() -> nn.Module:
    # Batch norm lets it train on small patches and run on large windows.
    unet = UNet(3, 1, 4, channels=(8, 16, 32), strides=(2, 2), num_res_units=1, norm="batch")
    return nn.Sequential(OrderedDict(unet=unet, activation=nn.PReLU(), head=nn.Conv3d(4, 2, 1)))


def output_layer(network: nn.Module) -> nn.Conv3d:
    """The 1³ convolution that turns full-size features into logits."""
    return [layer for layer in network.modules() if isinstance(layer, nn.Conv3d) and layer.out_channels == 2][-1]


class PublishedPatchMerging(PatchMergingV2):
    """MONAI 1.5 changed this order without changing a key, so the published weights would load and be wrong."""

    def forward(self, features: Tensor) -> Tensor:
        offsets = (map(int, offset) for offset in SWIN_MERGING)
        merged = torch.cat([features[:, i::2, j::2, k::2] for i, j, k in offsets], dim=-1)
        return self.reduction(self.norm(merged))

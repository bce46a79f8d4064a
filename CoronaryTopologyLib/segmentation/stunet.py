"""STU-Net (Huang et al. 2023). Attribute names are the keys of its published weights."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

Stride = tuple[int, int, int]
# The published plan. No tensor's shape depends on it, so a wrong stride would load without complaint.
STRIDES: tuple[Stride, ...] = ((1, 1, 1), (2, 2, 2), (2, 2, 2), (2, 2, 2), (2, 2, 2), (1, 1, 2))


class STUNet(nn.Module):
    """STU-Net-L by default, with one two-class head in place of the five that it was published with."""

    def __init__(self, width: int = 64, blocks: int = 2) -> None:
        super().__init__()
        widths = [width * factor for factor in (1, 2, 4, 8, 16, 16)]
        self.conv_blocks_context = nn.ModuleList(
            _stage(before, after, stride, blocks)
            for before, after, stride in zip([1, *widths], widths, STRIDES, strict=False)
        )
        levels = range(len(widths) - 1, 0, -1)
        self.upsample_layers = nn.ModuleList(_upsampling(widths[n], widths[n - 1], STRIDES[n]) for n in levels)
        self.conv_blocks_localization = nn.ModuleList(
            _stage(2 * widths[n - 1], widths[n - 1], (1, 1, 1), blocks) for n in levels
        )
        self.head = nn.Conv3d(width, 2, 1)

    def forward(self, features: Tensor) -> Tensor:
        skips = []
        for stage in self.conv_blocks_context:
            features = stage(features)
            skips.append(features)
        skips.pop()
        for upsample, stage in zip(self.upsample_layers, self.conv_blocks_localization, strict=True):
            features = stage(torch.cat([upsample(features), skips.pop()], dim=1))
        return self.head(features)


class _ResidualBlock(nn.Module):
    def __init__(self, before: int, after: int, stride: Stride, *, first: bool) -> None:
        super().__init__()
        self.conv1 = nn.Conv3d(before, after, 3, stride, padding=1)
        self.norm1 = nn.InstanceNorm3d(after, affine=True)
        self.conv2 = nn.Conv3d(after, after, 3, padding=1)
        self.norm2 = nn.InstanceNorm3d(after, affine=True)
        self.conv3 = nn.Conv3d(before, after, 1, stride) if first else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        inner = leaky_relu(self.norm1(self.conv1(features)), 0.01, inplace=True)
        return leaky_relu(self.norm2(self.conv2(inner)) + self.conv3(features), 0.01, inplace=True)


def _stage(before: int, after: int, stride: Stride, blocks: int) -> nn.Module:
    rest = (_ResidualBlock(after, after, (1, 1, 1), first=False) for _ in range(blocks - 1))
    return nn.Sequential(_ResidualBlock(before, after, stride, first=True), *rest)


def _upsampling(before: int, after: int, stride: Stride) -> nn.Module:
    return nn.Sequential(OrderedDict(nearest=nn.Upsample(scale_factor=stride), conv=nn.Conv3d(before, after, 1)))

"""CAS-Net (Dong et al. 2023), as ImageCAS-X trained it. Attribute names are the keys of its published weights."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, linear, max_pool3d, scaled_dot_product_attention
from torch.nn.utils import fuse_conv_bn_eval

WIDTHS = (16, 32, 64, 128, 256)
_ENCODERS = ("enc_input", "encoder1", "encoder2", "encoder3", "encoder4")


class CASNet(nn.Module):
    """Takes (B, 1, X, Y, Z), with sides divisible by 16, and gives the logits of background and vessel."""

    def __init__(self) -> None:
        super().__init__()
        for name, (before, after) in zip(_ENCODERS, pairwise((1, *WIDTHS)), strict=True):
            self.add_module(name, _EncoderStage(before, after))
        self.safe = _Bottleneck(WIDTHS[-1])
        for level, (fine, coarse) in enumerate(pairwise(WIDTHS), 1):
            self.add_module(f"agff{level}", _GatedSkip(fine, coarse))
            self.add_module(f"deconv{level}", nn.ConvTranspose3d(coarse, fine, 2, stride=2))
            layers = nn.Sequential(*_normed(coarse, fine), nn.ReLU(True), *_normed(fine, fine), nn.ReLU(True))
            self.add_module(f"decoder{level}", nn.ModuleDict({"conv": layers}))
        self.msfa = _Head(WIDTHS[-2::-1])

    def forward(self, features: Tensor) -> Tensor:
        layer, skips, decoded = self.get_submodule, [], []
        features = features.to(self.msfa.out_conv.weight.dtype)
        for name in _ENCODERS[:-1]:
            skips.append(layer(name)(features))
            features = max_pool3d(skips[-1], 2)
        features = self.safe(layer(_ENCODERS[-1])(features))
        while level := len(skips):
            both = torch.cat([layer(f"agff{level}")(skips.pop(), features), layer(f"deconv{level}")(features)], 1)
            decoded.append(features := layer(f"decoder{level}.conv")(both))
        return self.msfa(decoded).float()

    def for_inference(self) -> "CASNet":
        """The same function, with each normalisation folded into its convolution, and the channels stored last."""
        for module in list(self.eval().modules()):
            for (name, conv), (next_name, norm) in pairwise(list(module.named_children())):
                if isinstance(conv, nn.Conv3d) and isinstance(norm, nn.BatchNorm3d):
                    module.add_module(name, fuse_conv_bn_eval(conv, norm))
                    module.add_module(next_name, nn.Identity())
        return self.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]


class _Pointwise(nn.Conv3d):
    """As a product of matrices, which leaves the channels last. Torch's own copies them to the front and back."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__(before, after, 1)

    def forward(self, features: Tensor) -> Tensor:
        return linear(features.movedim(1, -1), self.weight.flatten(1), self.bias).movedim(-1, 1)


class _EncoderStage(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _normed(before, after)
        self.conv2, self.bn2 = _normed(after, after)
        self.conv1x1 = _Pointwise(before, after)

    def forward(self, features: Tensor) -> Tensor:
        inner = self.bn1(self.conv1(features)).relu_().contiguous(memory_format=torch.channels_last_3d)
        return self.conv1x1(features).add_(self.bn2(self.conv2(inner)).relu_()).relu_()


class _Bottleneck(nn.Module):
    """Each quarter of the channels gates itself at its own dilation. Then every position attends to every other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(nn.Sequential(*_normed(width // 4, width // 4, step)) for step in (1, 2, 3, 5))
        self.q_conv, self.k_conv, self.v_conv = (
            nn.Conv3d(width, width, kernel, padding="same") for kernel in ((3, 1, 1), (1, 3, 1), (1, 1, 3))
        )

    def forward(self, features: Tensor) -> Tensor:
        quarters = zip(self.branches, features.chunk(4, 1), strict=True)
        gated = torch.cat([quarter * branch(quarter).sigmoid() for branch, quarter in quarters], 1)
        query, key, value = (conv(gated).flatten(2).mT for conv in (self.q_conv, self.k_conv, self.v_conv))
        return gated + scaled_dot_product_attention(query, key, value).mT.reshape(gated.shape)


class _GatedSkip(nn.Module):
    """Weighs a skip's channels by the mean and the peak of each channel of both scales, and adds the coarser one."""

    def __init__(self, fine: int, coarse: int) -> None:
        super().__init__()
        self.channel_reduce = _Pointwise(coarse, fine)
        self.mlp = nn.Sequential(
            nn.Linear(2 * fine, fine // 8, False), nn.ReLU(), nn.Linear(fine // 8, 2 * fine, False)
        )

    def forward(self, skip: Tensor, coarse: Tensor) -> Tensor:
        context = _doubled(self.channel_reduce(coarse))  # both are linear, and this order is the cheaper
        mean, peak = (torch.cat([_pooled(skip, how), _pooled(context, how)], 1) for how in (torch.mean, torch.amax))
        gates = self.mlp(mean) + self.mlp(peak)
        return context.addcmul(skip, gates[:, : skip.shape[1], None, None, None].sigmoid())


class _Head(nn.Module):
    """Sums the decoder's stages from coarse to fine, each gated by itself and the sum so far."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.compress = nn.ModuleList(_Pointwise(width, 8) for width in widths)
        self.att_convs = nn.ModuleList(nn.Conv3d(16, 8, 3, padding=1) for _ in widths[1:])
        self.out_conv = nn.Conv3d(8, 2, 3, padding=1)

    def forward(self, stages: list[Tensor]) -> Tensor:
        total, *finer = (conv(stage) for conv, stage in zip(self.compress, stages, strict=True))
        for gate, stage in zip(self.att_convs, finer, strict=True):
            total = _doubled(total)
            total = total.addcmul(stage, gate(torch.cat([stage, total], 1)).sigmoid_())
        return self.out_conv(total)


def _normed(before: int, after: int, dilation: int = 1) -> tuple[nn.Module, nn.Module]:
    return nn.Conv3d(before, after, 3, padding=dilation, dilation=dilation), nn.BatchNorm3d(after)


def _pooled(features: Tensor, how: Callable[..., Tensor]) -> Tensor:
    return how(how(features, 2), (2, 3))  # whole planes first, which is several times as fast


def _doubled(features: Tensor) -> Tensor:
    return interpolate(features, scale_factor=2, mode="trilinear", align_corners=True)

"""All that is known of each backbone, but for its layers. Only the standard library is needed."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal


@dataclass(frozen=True)
class Published:
    """Weights that a backbone starts from."""

    source: str
    """`hf:OWNER/REPOSITORY/FILE`, or an address."""
    fills: Callable[[str, Collection[str]], bool]
    """Whether a file with these keys must hold this key of the network."""
    renamed: Callable[[str], str] = str
    """From a key of the file to the network's."""


@dataclass(frozen=True, kw_only=True)
class BackboneFacts:
    builder: str
    """The function in backbones.py that makes it."""
    window_multiple: int
    least_window: int
    published: Published | None = None
    learning_rates: tuple[float, float] = (1e-4, 1e-4)
    """Of a baseline, and of a fine-tune."""
    recipe: Mapping[str, float] = field(default_factory=dict)
    """Where its training departs from the paper's recipe."""
    preferred_window: int = 0
    """It segments in windows at least this large, whatever its patches were."""
    recorded: Mapping[str, list[str]] = field(default_factory=dict)
    """What no tensor reveals. A checkpoint records it, and is refused if this release differs."""


# The order in which SwinUNETR merges each 2×2×2 block. Its published weights expect this one, repeats and all.
SWIN_MERGING = ["000", "100", "010", "001", "101", "010", "001", "111"]

BACKBONES = {
    "ct-fm": BackboneFacts(
        builder="ct_fm",
        window_multiple=16,
        least_window=32,
        # Its feature extractor is the encoder alone, with no prefix.
        published=Published(
            "hf:project-lighter/ct_fm_segresnet/model.safetensors",
            fills=lambda key, file: key.startswith("encoder.") or "conv_init.weight" not in file,
            renamed=lambda key: key if key.startswith(("encoder.", "up_layers.")) else f"encoder.{key}",
        ),
        learning_rates=(1e-4, 1e-5),
    ),
    "stu-net-l": BackboneFacts(
        builder="stu_net_l",
        window_multiple=32,
        least_window=32,
        published=Published("hf:ziyanhuang/STU-Net/large_ep4k.model", fills=lambda key, _: not key.startswith("head.")),
    ),
    "swinunetr": BackboneFacts(
        builder="swinunetr",
        window_multiple=32,
        least_window=64,
        published=Published(
            "https://github.com/Project-MONAI/MONAI-extra-test-data/releases/download/0.8.1/model_swinvit.pt",
            fills=lambda key, _: key.startswith("swinViT."),
            renamed=lambda key: f"swinViT.{key.replace('.mlp.fc', '.mlp.linear')}",
        ),
        recorded={"patch_merging": SWIN_MERGING},
    ),
    "small": BackboneFacts(
        builder="small",
        window_multiple=4,
        least_window=16,
        learning_rates=(1e-2, 1e-3),
        recipe={"patch_size": 32, "batch_size": 4, "patches_per_case": 48, "overlap": 0.25},
        preferred_window=96,  # it is convolutional throughout, and large windows waste less on overlap
    ),
}

if TYPE_CHECKING:
    Backbone = str
else:
    Backbone = Literal[tuple(BACKBONES)]  # the commands offer these

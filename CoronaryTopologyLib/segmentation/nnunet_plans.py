"""Whether an nnU-Net's plans are safe and fit to run. nnU-Net imports and calls whatever they name."""

from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from .archives import Entry, read_json

FULL_RESOLUTION = "3d_fullres"
READERS_THAT_REORIENT = ("SimpleITKIOWithReorient", "NibabelIOWithReorient")
MAX_PATCH_VOXELS = 512**3

_NETWORKS = ("PlainConvUNet", "ResidualEncoderUNet")
_MODULE = "dynamic_network_architectures.architectures"
_RESAMPLING = ("resample_data_or_seg_to_shape", "resample_torch_fornnunet", "no_resampling_hack")
ALLOWED: dict[str, tuple[str | None, ...]] = {
    "image_reader_writer": ("SimpleITKIO", "NibabelIO", *READERS_THAT_REORIENT),
    "label_manager": ("LabelManager",),
    "preprocessor_name": ("DefaultPreprocessor",),
    "normalization_schemes": ("CTNormalization", "ZScoreNormalization", "NoNormalization", "RescaleTo01Normalization"),
    **dict.fromkeys(("resampling_fn_data", "resampling_fn_seg", "resampling_fn_probabilities"), _RESAMPLING),
    "UNet_class_name": _NETWORKS,
    "network_class_name": (
        *(f"{_MODULE}.unet.{name}" for name in _NETWORKS),
        f"{_MODULE}.residual_unet.{_NETWORKS[1]}",
    ),
    "conv_op": ("torch.nn.modules.conv.Conv3d", "torch.nn.Conv3d"),
    "norm_op": (
        *("torch.nn.modules.instancenorm.InstanceNorm3d", "torch.nn.InstanceNorm3d"),
        *("torch.nn.modules.batchnorm.BatchNorm3d", "torch.nn.BatchNorm3d"),
    ),
    "dropout_op": (None, "torch.nn.modules.dropout.Dropout3d", "torch.nn.Dropout3d"),
    "nonlin": ("torch.nn.LeakyReLU", "torch.nn.modules.activation.LeakyReLU", "torch.nn.ReLU"),
    "_kw_requires_import": ("conv_op", "norm_op", "dropout_op", "nonlin"),
}


@dataclass(frozen=True)
class CheckedPlans:
    plans: dict[str, Any]
    """With the one configuration that was checked, its inheritance resolved."""
    configuration: str
    dataset: dict[str, Any]
    label_names: dict[int, str]


def checked_plans(folder: Entry, configuration: str | None = None) -> CheckedPlans:
    """Only a checkpoint knows its configuration for sure. Until one is read, the folder's name stands in."""
    plans, dataset = read_json(folder / "plans.json"), read_json(folder / "dataset.json")
    try:
        known = list(plans["configurations"])
        guesses = (folder.name.rpartition("__")[2], FULL_RESOLUTION, *known)
        configuration = configuration or next(each for each in guesses if each in known)
        own = _resolved(plans["configurations"], configuration)
        _check_kind(configuration, own, dataset)
        plans = {"label_manager": "LabelManager"} | plans | {"configurations": {configuration: own}}
        _check_names(plans, own)
        return CheckedPlans(plans, configuration, dataset, _label_names(dataset))
    except InputError as error:
        raise InputError(f"Cannot use the nnU-Net in {folder}. {error}") from error
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration, RecursionError) as error:
        raise InputError(
            f"The plans.json or dataset.json in {folder} is not as nnU-Net v2 writes it ({error!r}). "
            "Copy both again from the folder in which the model was trained."
        ) from error


def _resolved(configurations: dict[str, Any], name: str) -> dict[str, Any]:
    own = dict(configurations[name])
    return _resolved(configurations, own.pop("inherits_from")) | own if "inherits_from" in own else own


def _check_kind(name: str, own: dict[str, Any], dataset: dict[str, Any]) -> None:
    remedy = f"Use the model's {FULL_RESOLUTION} configuration."
    if len(own["patch_size"]) != 3:
        raise InputError(f"It is a 2D model, and only 3D ones are run. {remedy}")
    if own.get("previous_stage"):
        raise InputError(f"It is the second stage of a cascade, and needs the first one's masks. {remedy}")
    if own.get("next_stage") or "lowres" in name:
        raise InputError(f"It is the low-resolution stage of a cascade. {remedy}")
    if len(channels := dataset.get("modality") or dataset["channel_names"]) != 1:
        raise InputError(
            f"It takes several channels ({', '.join(channels.values())}), and a CTA is one. Use a model of CT alone."
        )
    first, second, third = own["patch_size"]
    sides_fit = all(isinstance(side, int) and side > 0 for side in (first, second, third))
    if not sides_fit or first * second * third > MAX_PATCH_VOXELS:
        raise ValueError(f"the patch size is {own['patch_size']}")
    if len(own["spacing"]) != 3 or not all(0.01 <= step <= 20 for step in own["spacing"]):
        raise ValueError(f"the spacing is {own['spacing']}")


def _check_names(plans: dict[str, Any], own: dict[str, Any]) -> None:
    named = [(key, plans[key]) for key in ("image_reader_writer", "label_manager")]
    named += [(key, own[key]) for key in ALLOWED if key.startswith(("preprocessor", "resampling"))]
    named += [("normalization_schemes", scheme) for scheme in own["normalization_schemes"]]
    if "architecture" in own:
        network = own["architecture"]
        named.append(("network_class_name", network["network_class_name"]))
        for key in network["_kw_requires_import"]:
            named += [("_kw_requires_import", key), (key, network["arch_kwargs"].get(key))]
    else:
        named.append(("UNet_class_name", own["UNet_class_name"]))
    for key, name in named:
        if name not in ALLOWED[key]:
            kind = "It is a changed network: its" if key in ("network_class_name", "UNet_class_name") else "Its"
            raise InputError(
                f"{kind} plans name {name!r} as {key}, which is not on the allow-list, and could run any code. "
                f"Allowed: {', '.join(filter(None, ALLOWED[key]))}. If you trust it, run it with nnU-Net itself."
            )


def _label_names(dataset: dict[str, Any]) -> dict[int, str]:
    """A model of overlapping regions writes each as the label that `regions_class_order` gives it."""
    labels = {name: value for name, value in dataset["labels"].items() if name not in ("background", "ignore")}
    has_regions = any(isinstance(value, list) and len(value) > 1 for value in labels.values())
    values = dataset["regions_class_order"] if has_regions else labels.values()
    return {int(each[0] if isinstance(each, list) else each): name for each, name in zip(values, labels, strict=True)}

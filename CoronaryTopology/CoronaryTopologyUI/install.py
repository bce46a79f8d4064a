"""Installing pip packages on first use, without touching those that Slicer is built on."""

import importlib
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory

import slicer
from packaging.requirements import Requirement

from CoronaryTopologyLib import InputError, Settings
from CoronaryTopologyLib.segmentation.models import ModelInfo

from .worker import Worker

SCORING = ("filelock>=3.13", "isal>=1.9", "jinja2>=3.1", "matplotlib>=3.8", "nibabel>=5.2")
SVZEROD = ("svzerod>=3.0",)
DICOM = ("highdicom>=0.27", "pydicom>=3.0")  # with python-gdcm beside its own GDCM, Slicer crashes on exit
TORCH = "torch>=2.6"
SEGMENTING = (TORCH, "einops>=0.7", "monai>=1.5", "pooch>=1.8", "safetensors>=0.4")
NNUNET = ("nnunetv2>=2.6",)
INSTALLED_AS = {NNUNET[0]: "nnunetv2==2.6.0"}  # later ones bring a torchvision that may not suit this torch
SLICERS_OWN = ("numpy", "scipy", "SimpleITK", "vtk")

Consent = Callable[[list[str]], bool]
"""Asked whether these requirements may be installed."""


def scoring_needs(settings: Settings) -> tuple[str, ...]:
    return SCORING + (SVZEROD if settings.solver == "svzerod" else ())


def segmenting_needs(model: ModelInfo) -> tuple[str, ...]:
    return SCORING + SEGMENTING + (NNUNET if model.kind == "nnunet" else ())


def ask_user(requirements: list[str]) -> bool:
    size = "\n\nPyTorch is a download of up to several GB." if TORCH in requirements else ""
    if TORCH in requirements and (version := _installed_version("torch")):
        size += f" It replaces torch {version}, which other extensions may use."
    return slicer.util.confirmOkCancelDisplay(
        f"CoronaryTopology needs to add these to Slicer's Python, once:\n\n{', '.join(requirements)}{size}\n\n"
        f"{', '.join(SLICERS_OWN)} keep their versions. Other packages, pip among them, may be upgraded. Install now?",
        "Install Python packages",
    )


def refuse(requirements: list[str]) -> bool:
    raise InputError(f"This needs {', '.join(requirements)}. Press Update the results to install it.")


def why_no_torch() -> str:
    """Slicer for macOS is an Intel program, even on Apple silicon, and torch for those ended at 2.2."""
    if (platform.system(), platform.machine()) != ("Darwin", "x86_64") or not _missing([TORCH]):
        return ""
    return (
        f"Segmenting needs {TORCH}, and Slicer on a Mac can have only 2.2. Segment outside Slicer, with "
        "`coronary-topology segment CTA --checkpoint FILE --out MASK` on Apple silicon, Linux or Windows, and open "
        "that mask here. Evaluating works."
    )


def ensure(requirements: Sequence[str], consent: Consent) -> None:
    """Install those that are missing, or raise `InputError`."""
    wanted = _missing(list(dict.fromkeys(requirements)))
    if not wanted:
        return
    if TORCH in wanted and (reason := why_no_torch()):
        raise InputError(reason)
    if TORCH in wanted and not hasattr(slicer.modules, "pytorchutils"):
        raise InputError(
            "Segmenting needs the PyTorch extension. Install it in View > Extensions Manager, restart Slicer and try "
            "again. Evaluating works without it."
        )
    if not consent(wanted):
        raise InputError(f"Nothing was installed. This step needs {', '.join(wanted)}.")
    Worker.stop_shared()  # it has the old versions loaded, and on Windows locks their files
    try:
        if TORCH in wanted:
            _install_torch()
        if others := [INSTALLED_AS.get(each, each) for each in wanted if each != TORCH]:
            _install(others)
    except CalledProcessError as error:
        raise InputError(
            f"pip could not install {', '.join(wanted)}. Check the network connection and that Slicer's folder is "
            "writable, then try again. pip's own message is in View > Python Console."
        ) from error
    importlib.invalidate_caches()
    if left := _missing(requirements):
        raise InputError(f"{', '.join(left)} is still missing after installing. Restart Slicer and try again.")


def _install_torch() -> None:
    import PyTorchUtils

    with _pinned(SLICERS_OWN), _please_wait():
        PyTorchUtils.PyTorchUtilsLogic().installTorch(torchVersionRequirement=TORCH.removeprefix("torch"))


def _install(requirements: list[str]) -> None:
    # torch is pinned too, or pip might swap the build that suits this GPU for PyPI's.
    with _pinned((*SLICERS_OWN, "torch")):
        if (slicer.app.majorVersion, slicer.app.minorVersion) >= (5, 12):
            from slicer.packaging import pip_ensure

            shown = slicer.util.mainWindow() is not None
            pip_ensure(
                requirements, prompt_install=False, prompt_restart=False, skip_in_testing=False, show_progress=shown
            )
        else:
            with _please_wait():
                slicer.util.pip_install(requirements)


def _missing(requirements: Sequence[str]) -> list[str]:
    def satisfied(requirement: Requirement) -> bool:
        version = _installed_version(requirement.name)
        return version is not None and requirement.specifier.contains(version, prereleases=True)

    return [each for each in requirements if not satisfied(Requirement(each))]


def _installed_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


@contextmanager
def _pinned(names: Sequence[str]) -> Iterator[None]:
    """Hold these packages at their versions. The environment also reaches the pip that the PyTorch extension runs."""
    before = os.environ.get("PIP_CONSTRAINT", "")
    with TemporaryDirectory(dir=slicer.app.temporaryPath) as folder:
        pins = Path(folder).resolve() / "constraints.txt"
        pins.write_text("".join(f"{name}=={version}\n" for name in names if (version := _installed_version(name))))
        os.environ["PIP_CONSTRAINT"] = f"{before} {pins.as_uri()}".strip()  # a URI, as pip splits this at spaces
        try:
            yield
        finally:
            os.environ["PIP_CONSTRAINT"] = before


@contextmanager
def _please_wait() -> Iterator[None]:
    if slicer.util.mainWindow() is None:
        yield
        return
    dialog = slicer.util.createProgressDialog(
        maximum=0, windowTitle="CoronaryTopology", labelText="Installing Python packages. This can take minutes."
    )
    dialog.setCancelButton(None)
    dialog.modal = True
    dialog.show()
    slicer.app.processEvents()
    try:
        yield
    finally:
        dialog.close()

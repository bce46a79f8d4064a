"""python -m training.published: try the published weights, and CAS-Net on a real CTA."""

import platform
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from CoronaryTopologyLib import __version__
from CoronaryTopologyLib.errors import InputError, require_extra
from CoronaryTopologyLib.outputs import checksum
from CoronaryTopologyLib.report.console import friendly_errors, progress_bar, say, warn
from CoronaryTopologyLib.segmentation.named import DEFAULT_MODEL, model_path
from CoronaryTopologyLib.segmentation.table import BACKBONES

from .recipe import TRAINING_MODULES

if TYPE_CHECKING:
    from CoronaryTopologyLib import Image, Mask
    from CoronaryTopologyLib.segmentation.inference import LoadedModel

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@dataclass
class Report:
    lines: list[str] = field(default_factory=list)
    failed: bool = False

    def attempt(self, title: str, step: Callable[[], str], *, private: bool = False) -> bool:
        """The error of a `private` step may name a patient, so only its type goes into the report."""
        say(f"{title} ...")
        start = time.monotonic()
        try:
            outcome = step()
        except Exception as error:  # noqa: BLE001 (any failure is what the report is for)
            warn(str(error))
            cause = "" if private else ": " + " ".join(str(error).replace(str(Path.home()), "~").split())
            self.lines.append(f"FAILED   {title}: {type(error).__name__}{cause}")
            self.failed = True
            return False
        self.lines.append(f"ok       {title}: {outcome} ({time.monotonic() - start:.0f} s)")
        return True


class CasNetTrial:
    """Each step needs those before it."""

    model: "LoadedModel"
    cta: "Image"
    mask: "Mask"

    def __init__(self, study: Path | None, series: str | None, fast: bool) -> None:
        self.study, self.series, self.fast = study, series, fast

    def load(self) -> str:
        from CoronaryTopologyLib.segmentation.inference import LoadedModel

        with progress_bar() as progress:
            self.model = LoadedModel(path := model_path(DEFAULT_MODEL, progress, say), fast=self.fast)
        return f"every tensor fits; SHA-256 {checksum(path)[:12]}"

    def read(self) -> str:
        from CoronaryTopologyLib.volumes.study import Study

        assert self.study
        self.cta = replace(Study.at(self.study, self.series).cta, name="the CTA")
        shape, spacing = self.cta.grid.shape, (f"{side:.2f}" for side in self.cta.grid.spacing_mm)
        return f"{'x'.join(map(str, shape))} voxels of {'x'.join(spacing)} mm"

    def segment(self) -> str:
        with progress_bar() as progress:
            self.mask = self.model(self.cta, progress).mask
        if not len(self.mask.voxels):
            raise InputError("It found no vessel.")
        volume_ml = len(self.mask.voxels) * self.mask.grid.voxel_mm3 / 1000
        return f"{volume_ml:.1f} mL of vessel, on {self.model.device.type}" + ", with --fast" * self.fast

    def check(self) -> str:
        from CoronaryTopologyLib import evaluate

        result = evaluate(self.mask, cta=self.cta)
        agreement = "undefined" if (share := result.metrics.ct_agreement) is None else f"{share:.2f}"
        doubts = ", ".join(dict.fromkeys(result.flow.prediction.doubt_codes)) or "none"
        counts = f"pieces {result.metrics.betti0}; breaks {len(result.breaks)}; mismatches {len(result.mismatches)}"
        return f"CT agreement {agreement}; {counts}; doubts {doubts}"


def try_backbone(name: str) -> str:
    import torch

    from CoronaryTopologyLib.segmentation.backbones import build_network
    from CoronaryTopologyLib.segmentation.gpus import best_device

    from .loop.pretrained import fetch_weights, load_published

    facts, device = BACKBONES[name], best_device()
    assert facts.published
    path = fetch_weights(facts.published.source)
    loaded = load_published(network := build_network(name), name, path)
    with torch.no_grad():
        logits = network.to(device).eval()(torch.rand(1, 1, *[facts.least_window] * 3, device=device))
    if not logits.isfinite().all():
        raise InputError("Its output is not finite.")
    return f"{len(loaded)} tensors fit, and it runs on {device.type}; SHA-256 {checksum(path)[:12]}"


def _machine() -> list[str]:
    import torch

    from CoronaryTopologyLib.segmentation.gpus import best_device, why_gpu_is_idle

    gpu = torch.cuda.get_device_name() if best_device().type == "cuda" else why_gpu_is_idle() or "none"
    packages = f"Python {platform.python_version()}, torch {torch.__version__}, MONAI {version('monai')}"
    return [f"CoronaryTopology {__version__}, {packages}", f"{platform.system()} on {platform.machine()}; GPU: {gpu}"]


@app.command()
def published(
    cta: Annotated[Path | None, typer.Option(help="A coronary CTA for CAS-Net: a volume, a zip or a folder.")] = None,
    series: Annotated[str | None, typer.Option(help="Its DICOM series. By default the coronary one.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="cas-net, or a backbone's name; repeat for more.")] = None,
    fast: Annotated[bool | None, typer.Option(help="CAS-Net's short cuts. By default on if there is no GPU.")] = None,
) -> None:
    """Fetch and load each published model, run CAS-Net on a CTA, and print a report. Exits with 1 if a step fails."""
    names = [DEFAULT_MODEL, *(name for name, facts in BACKBONES.items() if facts.published)]
    with friendly_errors():
        if unknown := set(only or ()) - set(names):
            raise InputError(f"{min(unknown)} is no published model. Choose from {', '.join(names)}.")
        if cta and not cta.exists():
            raise InputError(f"{cta} does not exist. Check the path.")
        require_extra("train", *TRAINING_MODULES)
    from CoronaryTopologyLib.segmentation.gpus import best_device

    report = Report(_machine())
    for name in only or names:
        if name == DEFAULT_MODEL:
            _try_cas_net(report, CasNetTrial(cta, series, best_device().type == "cpu" if fast is None else fast))
        else:
            report.attempt(name, lambda name=name: try_backbone(name))  # type: ignore[misc]
    say("\n".join(["", "The report to send us. It holds no image, and no name from your CTA:", *report.lines]))
    raise typer.Exit(int(report.failed))


def _try_cas_net(report: Report, trial: CasNetTrial) -> None:
    is_loaded = report.attempt(DEFAULT_MODEL, trial.load)
    if trial.study is None:
        report.lines.append("not run  segmenting: no CTA was given")
    elif (
        report.attempt("reading the CTA", trial.read, private=True)
        and is_loaded
        and report.attempt("segmenting", trial.segment)
    ):
        report.attempt("checking the mask", trial.check)


if __name__ == "__main__":
    app()

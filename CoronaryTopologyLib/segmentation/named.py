"""Models that come by name. A published one is fetched once into a cache, and then works offline."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, require_extra
from ..outputs import checksum, scratch_in
from ..progress import Progress, silent
from .archives import entry_at, read_bytes
from .checkpoint import PHANTOM_CHECKPOINT

CACHE_VARIABLE, MIRROR_VARIABLE = "CORONARY_TOPOLOGY_CACHE", "CORONARY_TOPOLOGY_MIRROR"
DEFAULT_MODEL = "cas-net"
TORCH_MODULES = ("torch", "monai", "einops", "safetensors")


@dataclass(frozen=True)
class Published:
    title: str
    doi: str
    archive: str
    member: str
    sha256: str
    """Of the member, which is all that is kept."""
    size: str
    terms: str

    @property
    def notice(self) -> str:
        return f"{self.title} is downloaded once from https://doi.org/{self.doi}: {self.size}. {self.terms}"


PUBLISHED = {
    "cas-net": Published(
        title="ImageCAS-X's CAS-Net",
        doi="10.5281/zenodo.21887809",
        archive="pretrained_weights.zip",
        member="pretrained_weights/cas_net.pt",
        sha256="f3e280b74e2f3c32ac122996100694fb7d1357f3aa2e582e5e6bb7461f90d6c1",
        size="1.6 GB, of which 27 MB is kept",
        terms="Its licence is CC BY 4.0. Cite Bransby et al. 2026 (ImageCAS-X) and Dong et al. 2023 (CAS-Net).",
    )
}


def model_path(model: str, progress: Progress = silent, announce: Callable[[str], None] = lambda notice: None) -> Path:
    """`model` is a name or a path. `announce` is told the size, licence and citation before a download starts."""
    if model not in PUBLISHED:
        return PHANTOM_CHECKPOINT if model == "phantom" else Path(model)
    require_extra("segment", *TORCH_MODULES, "pooch")
    published, cache = PUBLISHED[model], cache_folder()
    weights = cache / Path(published.member).name
    if not weights.exists():
        _fetch(published, weights, progress, announce)
    elif checksum(weights) != published.sha256:
        raise InputError(f"{weights} is not {published.title}: its checksum is wrong. Remove it, and try again.")
    return weights


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("coronary-topology")).expanduser()


def _fetch(published: Published, weights: Path, progress: Progress, announce: Callable[[str], None]) -> None:
    import pooch

    with scratch_in(weights.parent) as scratch:
        archive, origin = weights.with_name(published.archive), "file"
        if not archive.exists():
            announce(published.notice)
            archive, origin = scratch / published.archive, "download"
            mirror = os.environ.get(MIRROR_VARIABLE, "").rstrip("/")
            kind = pooch.HTTPDownloader if mirror else pooch.DOIDownloader
            download = kind(progressbar=_Meter(published.title, progress), chunk_size=1 << 18)
            try:
                download(f"{mirror or f'doi:{published.doi}'}/{published.archive}", archive, None)
            except (OSError, ValueError, KeyError) as error:  # requests' errors are OSErrors
                cause = f"The download of {published.title} failed or was cut off ({error})"
                raise _refusal(cause, published, weights.parent) from error
        try:
            (scratch / weights.name).write_bytes(read_bytes(entry_at(archive / published.member)))
        except InputError as error:
            cause = f"The {origin} {published.archive} is incomplete, or is not that of {published.title}"
            raise _refusal(cause, published, weights.parent) from error
        if checksum(scratch / weights.name) != published.sha256:
            cause = f"{weights.name} in the {origin} {published.archive} has the wrong checksum"
            raise _refusal(cause, published, weights.parent)
        (scratch / weights.name).replace(weights)


def _refusal(cause: str, published: Published, cache: Path) -> InputError:
    return InputError(
        f"{cause}. Nothing was added to the cache. Try again, or get {published.archive} from "
        f"https://doi.org/{published.doi} on any computer, and put it, or the {Path(published.member).name} in it, "
        f"into {cache}."
    )


@dataclass
class _Meter:
    """What pooch takes for a progress bar."""

    title: str
    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress(min(self.done / self.total, 1) if self.total else 0, f"Downloading {self.title}")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass

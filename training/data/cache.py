"""Each case, preprocessed once into plain arrays that can be memory-mapped.

An entry counts only once its record is written, and the record is written last, so a kill costs one case.
"""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.outputs import staged_file, staged_folder
from CoronaryTopologyLib.segmentation.checkpoint import Preprocessing
from CoronaryTopologyLib.segmentation.resampling import network_grid, preprocess, resample
from CoronaryTopologyLib.settings import Alignment, Settings
from CoronaryTopologyLib.topology.skeleton import Skeleton
from CoronaryTopologyLib.topology.thinning import thin
from CoronaryTopologyLib.volumes.alignment import aligned
from CoronaryTopologyLib.volumes.grid import Grid
from CoronaryTopologyLib.volumes.image import Image
from CoronaryTopologyLib.volumes.mask import Mask
from CoronaryTopologyLib.volumes.reading import read_cta, read_mask
from CoronaryTopologyLib.volumes.voxels import VoxelSet

from ..losses.targets import centreline_of, stubs_of, tubed_skeleton
from .cases import LabelledScan
from .vesselness import vesselness

VERSION = 2  # raise it when what an entry holds changes
_RECORD = "record.json"
_STUB_REACH_VOXELS = 1.5  # with no label this near, the vessel is too thin to exist on the network's grid


@dataclass(frozen=True, eq=False)
class CachedCase:
    """The arrays `image`, `vesselness`, `label` and `tube` fill `grid`, the network's.

    `foreground` (N, 3), `stubs` (M, 5) and `centreline` (K, 5) list voxels of it. `voxels` are the label's, as
    keys of voxels of `stored.las`, the CTA's own grid.
    """

    case: LabelledScan
    folder: Path
    stored: Grid
    grid: Grid
    digest: str
    """Of the image's values, to recognise one scan under two names."""
    notes: tuple[str, ...]

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.npy"

    def array(self, name: str) -> np.ndarray:
        """Mapped afresh each time: a map that stayed open would keep its pages in this process's memory."""
        return np.load(self.path(name), mmap_mode="r")

    @property
    def label(self) -> Mask:
        """On the CTA's own grid."""
        return Mask(self.stored, VoxelSet(np.array(self.array("voxels"))))


def cached(case: LabelledScan, cache: Path, preprocessing: Preprocessing, align: Alignment) -> CachedCase:
    """The case's entry, made now if it is absent or its files have changed. Raises `InputError` for a bad case."""
    folder, stamps, record = _entry(case, cache, preprocessing, align)
    record = record or _write_entry(case, folder, preprocessing, align, stamps)
    stored = Grid(tuple(record["shape"]), np.array(record["affine"]))
    grid = network_grid(stored.las, preprocessing.spacing_mm)
    return CachedCase(case, folder, stored, grid, record["digest"], tuple(record["notes"]))


def is_cached(case: LabelledScan, cache: Path, preprocessing: Preprocessing, align: Alignment) -> bool:
    return case.image.exists() and case.label.exists() and _entry(case, cache, preprocessing, align)[2] is not None


def read_case(case: LabelledScan, align: Alignment) -> tuple[Image, Mask]:
    """The CTA, and its label on its grid. Raises `InputError` for a bad case."""
    cta = read_cta(case.image)
    return cta, _label_on(cta, case.label, align)


def _entry(
    case: LabelledScan, cache: Path, preprocessing: Preprocessing, align: Alignment
) -> tuple[Path, list, dict[str, Any] | None]:
    """Its folder, its files' stamps, and its record if that is up to date."""
    files = case.image.resolve(), case.label.resolve()
    identity = json.dumps([VERSION, *map(str, files), asdict(preprocessing), align])
    folder = cache / hashlib.sha256(identity.encode()).hexdigest()[:20]
    stamps, record = [_stamp(path) for path in files], _read_record(folder)
    return folder, stamps, record if record and record["stamps"] == stamps else None


def _stamp(path: Path) -> list[list[int]]:
    """Sizes and times: of a file and any detached data beside it, or of each file in a DICOM folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    files = [path]
    if path.is_dir():
        files = sorted(path.rglob("*"))
    elif path.suffix.lower() in (".mhd", ".nhdr"):
        files = sorted(each for each in path.parent.iterdir() if each.name.startswith(f"{path.stem}."))
    return [[stat.st_size, stat.st_mtime_ns] for stat in map(Path.stat, files)]


def _read_record(folder: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((folder / _RECORD).read_text())
        return record if all((folder / name).stat().st_size == size for name, size in record["sizes"].items()) else None
    except (OSError, ValueError):
        return None


def _write_entry(
    case: LabelledScan, folder: Path, preprocessing: Preprocessing, align: Alignment, stamps: list
) -> dict[str, Any]:
    cta, mask = read_case(case, align)
    arrays = _arrays(cta, mask, preprocessing)
    record = {
        "stamps": stamps,
        "shape": cta.stored.shape,
        "affine": cta.stored.affine.tolist(),
        "digest": hashlib.sha256(arrays["image"].data).hexdigest(),
        "notes": cta.notes + mask.notes,
    }
    with staged_folder(folder) as scratch:
        (folder / _RECORD).unlink(missing_ok=True)
        for name, array in arrays.items():
            np.save(scratch / f"{name}.npy", array)
        record["sizes"] = {path.name: path.stat().st_size for path in scratch.iterdir()}
    with staged_file(folder / _RECORD) as scratch:
        scratch.write_text(json.dumps(record))
    return record


def _label_on(cta: Image, path: Path, align: Alignment) -> Mask:
    mask = read_mask(path)
    if not len(mask.voxels):
        raise InputError(f"{path} is empty. Label it, or leave the case out.")
    mask = aligned(mask, Mask(cta.stored, VoxelSet.of([]), cta.name), align)
    if not cta.grid.holds(mask.voxels.indices).all():
        raise InputError(f"Part of {path} lies outside {cta.name}. Check that they are of one scan.")
    return mask


def _arrays(cta: Image, mask: Mask, preprocessing: Preprocessing) -> dict[str, np.ndarray]:
    image, grid = preprocess(cta, preprocessing)
    label = resample(mask.to_array().view(np.uint8), cta.grid, grid) >= 0.5
    if not label.any():
        raise InputError(f"Nothing is left of {mask.name} at {preprocessing.spacing_mm} mm. Use a finer --spacing-mm.")
    skeleton, foreground = Skeleton(thin(mask.voxels)), np.argwhere(label)
    # Stubs are found on the native grid and carried as points: as an image they would shrink to a voxel or two.
    # Each goes to the nearest voxel of the label, since plain rounding drops one in fifteen beside a thin vessel.
    stubs = stubs_of(skeleton)
    distance, nearest = KDTree(foreground).query(grid.to_index(cta.grid.to_ras(stubs[:, :3])))
    stubs[:, :3] = foreground[nearest]
    tree = TracedMask(mask).anatomy(Settings()).tree
    ostia = mask.grid.to_index(tree.vessels.points_ras_mm[list(tree.ostia.values())])
    centreline = centreline_of(mask.voxels, ostia)
    # These stay where they fall: a throat that is too thin for the label at this spacing must still be kept open.
    centreline[:, :3] = np.rint(grid.to_index(cta.grid.to_ras(centreline[:, :3])))
    return {
        "image": image.astype(np.float16),
        "vesselness": vesselness(image).astype(np.float16),
        "label": label,
        "tube": tubed_skeleton(label),
        "foreground": foreground,
        "stubs": stubs[distance <= _STUB_REACH_VOXELS],
        "centreline": centreline,
        "voxels": mask.voxels.keys,
    }

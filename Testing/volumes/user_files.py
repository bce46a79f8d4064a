"""The files that users bring, written with nibabel and SimpleITK and not with our own writers.

Each maker takes a folder and returns the prediction's path, or the prediction's and the reference's.
"""

import gzip
from functools import cache

import nibabel
import numpy as np
import SimpleITK as sitk

from Testing.cases import damaged, phantom

LPS = np.diag([-1.0, -1, 1, 1])


@cache
def arrays():
    return damaged().to_array().astype(np.uint8), phantom().mask.to_array().astype(np.uint8)


def affine():
    return phantom().mask.grid.affine.copy()


def nifti(path, array=None, matrix=None, units="mm", qform=None):
    matrix = affine() if matrix is None else matrix
    image = nibabel.Nifti1Image(arrays()[0] if array is None else array, matrix)
    image.header.set_xyzt_units(units)
    if qform is not None:
        image.set_qform(qform, "scanner")
    path.write_bytes(gzip.compress(image.to_bytes(), 1) if path.suffix.lower() == ".gz" else image.to_bytes())
    return path


def itk(path, array=None, matrix=None, metadata=()):
    array, matrix = arrays()[0] if array is None else array, LPS @ (affine() if matrix is None else matrix)
    image = sitk.GetImageFromArray(np.swapaxes(array, 0, 2), isVector=array.ndim == 4)
    spacing = np.linalg.norm(matrix[:3, :3], axis=0)
    image.SetSpacing(spacing)
    image.SetDirection((matrix[:3, :3] / spacing).ravel())
    image.SetOrigin(matrix[:3, 3])
    for key, value in dict(metadata).items():
        image.SetMetaData(key, str(value))
    plain = path.with_name("plain" + path.suffix.lower())
    sitk.WriteImage(image, str(plain), useCompression=True)
    return plain.rename(path)


def seg_nrrd(path, segments, record_grid=True):
    """`segments` maps a name to an array. Each has a layer of its own, and all are cropped to their joint extent."""
    layers = np.stack(list(segments.values()), axis=-1)
    filled = np.argwhere(layers.any(axis=-1))
    low, high = filled.min(axis=0), filled.max(axis=0) + 1
    cropped, matrix = layers[tuple(map(slice, low, high))], affine()
    matrix[:3, 3] += matrix[:3, :3] @ low
    metadata = {}
    for layer, name in enumerate(segments):
        fields = {"ID": f"Segment_{layer}", "Name": name, "Layer": layer, "LabelValue": 1}
        metadata |= {f"Segment{layer}_{key}": value for key, value in fields.items()}
    if record_grid:
        numbers = [*affine().ravel(), *(end for side in layers.shape[:3] for end in (0, side - 1))]
        geometry = "".join(f"{number};" for number in numbers)
        metadata["Segmentation_ConversionParameters"] = f"Smoothing factor|0.5|x&Reference image geometry|{geometry}|x&"
    return itk(path, cropped if len(segments) > 1 else cropped[..., 0], matrix, metadata)


def shifted(offset_mm):
    return affine() + np.outer([*offset_mm, 0], [0, 0, 0, 1])


def scaled_integers(folder):
    image = nibabel.Nifti1Image(arrays()[0] * np.uint8(255), affine())
    image.header.set_slope_inter(1 / 255, 0)
    nibabel.save(image, folder / "p.nii")
    return folder / "p.nii"


def labels_scaled_by_nibabel(folder):
    image = nibabel.Nifti1Image(artery_labels().astype(float), affine(), dtype=np.uint8)
    nibabel.save(image, folder / "p.nii")
    return folder / "p.nii"


def big_endian(folder):
    image = nibabel.Nifti1Image(arrays()[0], affine(), nibabel.Nifti1Header(endianness=">"), dtype=np.int16)
    nibabel.save(image, folder / "p.nii.gz")
    return folder / "p.nii.gz"


def nifti2(folder):
    nibabel.save(nibabel.Nifti2Image(arrays()[0], affine()), folder / "p.nii.gz")
    return folder / "p.nii.gz"


def sheared():
    matrix = affine()
    matrix[0, 1] = 1e-3 * matrix[1, 1]
    return matrix


def in_units(factor):
    return np.diag([factor, factor, factor, 1]) @ affine()


def artery_labels():
    return arrays()[0] * (1 + np.arange(arrays()[0].shape[2], dtype=np.uint8) // 20)


def halves():
    """Two segments that overlap in the middle."""
    lower, upper = arrays()[0].copy(), arrays()[0].copy()
    lower[:, :, 80:], upper[:, :, :60] = 0, 0
    return {"lower": lower, "upper": upper}


def truncated(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


def written(path, content):
    path.write_bytes(content)
    return path


def wrong_checksum(folder):
    content = nifti(folder / "p.nii.gz").read_bytes()
    return written(folder / "p.nii.gz", content[:-8] + bytes(4) + content[-4:])


def huge_nifti(folder):
    header = nibabel.Nifti1Image(np.zeros((2, 2, 2), np.uint8), affine()).header
    header.set_data_shape((30000, 30000, 30000))
    return written(folder / "p.nii", header.binaryblock + bytes(100))


def with_nan():
    array = arrays()[0].astype(np.float32)
    array[-1, -1, -1] = np.nan
    return array


def ct():
    return phantom().cta.values.astype(np.int16)


def noise(share, shape):
    return (np.random.default_rng(0).random(shape, np.float32) < share).astype(np.uint8)


# The maker, and a word of the note that it must bring; with None it must bring no note.
SAME = {
    "nii": (lambda folder: nifti(folder / "p.nii"), None),
    "nrrd": (lambda folder: itk(folder / "p.nrrd"), None),
    "mha": (lambda folder: itk(folder / "p.mha"), None),
    "two formats": (lambda folder: (itk(folder / "p.mha"), itk(folder / "r.nrrd", arrays()[1])), None),
    "upper-case nifti": (lambda folder: nifti(folder / "P.NII.GZ"), None),
    "mixed-case nifti": (lambda folder: nifti(folder / "P.Nii.GZ"), None),
    "upper-case nrrd": (lambda folder: itk(folder / "P.NRRD"), None),
    "upper-case mha": (lambda folder: itk(folder / "P.MHA"), None),
    "big-endian": (big_endian, None),
    "nifti-2": (nifti2, None),
    "float64": (lambda folder: nifti(folder / "p.nii.gz", arrays()[0].astype(float)), None),
    "0 and 255": (lambda folder: nifti(folder / "p.nii", arrays()[0] * np.uint8(255)), None),
    "nearly 1": (lambda folder: nifti(folder / "p.nii.gz", arrays()[0] * 0.9999999998), None),
    "scaled integers": (scaled_integers, None),
    "scaled labels": (labels_scaled_by_nibabel, "several labels"),
    "trailing axis": (lambda folder: nifti(folder / "p.nii", arrays()[0][..., None]), None),
    "several labels": (lambda folder: nifti(folder / "p.nii", artery_labels()), "several labels"),
    "cropped segment": (lambda folder: seg_nrrd(folder / "p.seg.nrrd", {"all": arrays()[0]}), None),
    "cropped reference": (
        lambda folder: (nifti(folder / "p.nii"), seg_nrrd(folder / "r.seg.nrrd", {"all": arrays()[1]})),
        None,
    ),
    "stale list of segments": (
        lambda folder: seg_nrrd(folder / "p.seg.nrrd", {"all": arrays()[0] * np.uint8(3)}),
        None,
    ),
    "layered segments": (lambda folder: seg_nrrd(folder / "p.seg.nrrd", halves()), "several segments"),
    "rounded origin": (lambda folder: nifti(folder / "p.nii", matrix=shifted((1e-4, -1e-4, 1e-4))), None),
    "shear": (lambda folder: nifti(folder / "p.nii", matrix=sheared()), None),
    "shear in nrrd": (lambda folder: itk(folder / "p.nrrd", matrix=sheared()), None),
    "qform disagrees": (lambda folder: nifti(folder / "p.nii", qform=shifted((30, 0, 0))), "The sform is used"),
    "metres": (lambda folder: nifti(folder / "p.nii", matrix=in_units(1e-3), units="meter"), None),
    "microns": (lambda folder: nifti(folder / "p.nii", matrix=in_units(1e3), units="micron"), None),
    "odd nifti name": (lambda folder: nifti(folder / "é 冠状动脉 [red].nii.gz"), None),
    "odd nrrd name": (lambda folder: itk(folder / "é 冠状动脉 =1+1.nrrd"), None),
    "odd mha name": (lambda folder: itk(folder / "é 冠状动脉 100%.mha"), None),
}

HUGE_NRRD = b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 30000 30000 30000\nencoding: raw\n\n0000"

# The maker, and a phrase of the error.
REFUSED = {
    "missing": (lambda folder: folder / "p.nii.gz", "does not exist"),
    "unknown ending": (lambda folder: written(folder / "p.png", b"x"), "not an image format"),
    "truncated nii.gz": (lambda folder: truncated(nifti(folder / "p.nii.gz")), "truncated"),
    "truncated nii": (lambda folder: truncated(nifti(folder / "p.nii")), "truncated"),
    "truncated nrrd": (lambda folder: truncated(itk(folder / "p.nrrd")), "truncated"),
    "truncated mha": (lambda folder: truncated(itk(folder / "p.mha")), "truncated"),
    "wrong checksum": (wrong_checksum, "damaged"),
    "no bytes": (lambda folder: written(folder / "p.nii.gz", b""), "not a NIfTI image"),
    "text as nifti": (lambda folder: written(folder / "p.nii.gz", b"<html>" * 200), "not a NIfTI image"),
    "text as nrrd": (lambda folder: written(folder / "p.nrrd", b"<html>" * 200), "not an image"),
    "text as mha": (lambda folder: written(folder / "p.mha", b"<html>" * 200), "not an image"),
    "a CT": (lambda folder: nifti(folder / "p.nii", ct()), "looks like a CT"),
    "a float CT": (lambda folder: nifti(folder / "p.nii", ct() + np.float32(0.3)), "looks like a CT"),
    "an unsigned CT": (lambda folder: nifti(folder / "p.nii", (ct() + 2000).astype(np.uint16)), "looks like a CT"),
    "2D nifti": (lambda folder: nifti(folder / "p.nii", arrays()[0][:, :, 70]), "2D image"),
    "one slice": (lambda folder: itk(folder / "p.nrrd", arrays()[0][:, :, 70:71]), "2D image"),
    "time series": (lambda folder: nifti(folder / "p.nii", np.stack(arrays(), axis=-1)), "time series"),
    "channels": (lambda folder: itk(folder / "p.nrrd", np.stack(arrays(), axis=-1)), "several channels"),
    "NaN": (lambda folder: nifti(folder / "p.nii", with_nan()), "NaN"),
    "huge nifti": (huge_nifti, "30000×30000×30000"),
    "huge nrrd": (lambda folder: written(folder / "p.nrrd", HUGE_NRRD), "30000×30000×30000"),
    "origin reset": (lambda folder: nifti(folder / "p.nii", matrix=shifted(-affine()[:3, 3])), "--align index"),
    "elsewhere": (lambda folder: nifti(folder / "p.nii", matrix=shifted((0, 0, 900))), "do not overlap in space"),
    "noise": (lambda folder: nifti(folder / "p.nii", noise(0.05, arrays()[0].shape)), "looks like noise"),
    "all foreground": (lambda folder: nifti(folder / "p.nii", np.ones((210, 210, 210), np.uint8)), "8,000,000"),
    "empty reference": (lambda folder: (nifti(folder / "p.nii"), nifti(folder / "r.nii", 0 * arrays()[1])), "is empty"),
}


def make(maker, folder):
    """The prediction and the reference, and which of the two the maker wrote last."""
    folder.mkdir(exist_ok=True)
    made = maker(folder)
    return (*made, made[1]) if isinstance(made, tuple) else (made, nifti(folder / "r.nii", arrays()[1]), made)

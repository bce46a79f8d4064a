"""One scan in each lossless compression that archives use, plain and enhanced, and a script that reads them back."""

import gdcm
import numpy as np
import pydicom

from Testing.volumes.dicom_files import ct_slices, enhanced, saved

SYNTAXES = ("ExplicitVRLittleEndian", "JPEGLosslessProcess14_1", "JPEGLSLossless", "JPEG2000Lossless", "RLELossless")
READ_BACK = """
from pathlib import Path
import numpy as np
from CoronaryTopologyLib import Mask, read_mask
from CoronaryTopologyLib.export.seg import write_seg
from CoronaryTopologyLib.export.source import read_source
from CoronaryTopologyLib.volumes.reading import open_volume

scan, folders = np.load("scan.npy"), sorted(Path("scans").iterdir())
for folder in folders:
    volume = open_volume(folder)
    assert np.array_equal(volume.dense(), scan), folder
    write_seg(Mask.from_array(scan > 0, volume.grid.affine), read_source(folder), f"{folder.name}.dcm")
    assert len(read_mask(f"{folder.name}.dcm").voxels) == (scan > 0).sum(), folder
print(len(folders), "read")
"""


def write_compressed_scans(folder):
    scan = np.random.default_rng(0).integers(-100, 400, (40, 36, 3))
    np.save(folder / "scan.npy", scan)
    for form in (list, enhanced):
        for syntax in SYNTAXES:
            slices = form(ct_slices(scan, np.diag([-0.4, -0.4, 0.5, 1])))
            for file in saved(folder / "scans" / f"{form.__name__}-{syntax}", slices).iterdir():
                _compress(file, gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))


def _compress(file, syntax):
    """GDCM's own writer would also rewrite the geometry, so only its pixel data is taken."""
    reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
    dataset = pydicom.dcmread(file)
    reader.SetFileName(str(file))
    assert reader.Read()
    change.SetTransferSyntax(syntax)
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(file))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    dataset["PixelData"] = pydicom.dcmread(file)["PixelData"]
    dataset.file_meta.TransferSyntaxUID = syntax.GetString()
    dataset.save_as(file)

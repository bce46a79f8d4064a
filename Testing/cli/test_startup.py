import subprocess
import sys

import nibabel
import numpy as np

SCRIPT = """
import gc, sys
from CoronaryTopologyLib import read_mask
from CoronaryTopologyLib.cli.startup import load_evaluation
load_evaluation()
print(len(read_mask(sys.argv[1]).voxels), "pydicom" in sys.modules, gc.isenabled())
import pydicom
"""


def test_a_quick_start_leaves_dicom_readable_in_a_header_and_on_its_own(tmp_path):
    image = nibabel.Nifti1Image(np.pad(np.ones((4, 4, 4), np.uint8), 2), np.eye(4))
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("dicom", b"\x10\x00\x20\x00LO\x02\x0042"))
    nibabel.save(image, path := tmp_path / "mask.nii.gz")
    assert subprocess.check_output([sys.executable, "-c", SCRIPT, path], text=True).split() == ["64", "False", "True"]

"""CT series as scanners write them, made with pydicom alone."""

import copy

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, EnhancedCTImageStorage, ExplicitVRLittleEndian, generate_uid

LPS = np.diag([-1.0, -1, 1, 1])


def ct_slices(array, affine, number=3, **tags):
    """A dataset for each plane k of an array in HU. Each has an intercept of its own, as the standard allows."""
    lps = LPS @ affine
    spacing = np.linalg.norm(lps[:3, :3], axis=0)
    shared = {
        "SOPClassUID": CTImageStorage,
        "Modality": "CT",
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "SpecificCharacterSet": "ISO_IR 192",
        "PatientName": "Phantöm^冠状",
        "PatientID": "007",
        "StudyID": "1",
        "StudyDate": "20240101",
        "StudyTime": "120000",
        "StudyInstanceUID": generate_uid(entropy_srcs=["study"]),
        "FrameOfReferenceUID": generate_uid(entropy_srcs=["frame"]),
        "SeriesInstanceUID": generate_uid(entropy_srcs=[f"series {number}"]),
        "SeriesNumber": number,
        "SeriesDescription": f"scan {number}",
        "ImageOrientationPatient": _decimals((lps[:3, :2] / spacing[:2]).T.ravel()),
        "PixelSpacing": _decimals(spacing[1::-1]),
        "SliceThickness": f"{spacing[2]:.4f}",
        "RescaleSlope": 1,
    }
    slices = []
    for plane in range(array.shape[2]):
        one = Dataset()
        one.file_meta = FileMetaDataset()
        one.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        one.update(shared | tags)
        one.InstanceNumber, one.RescaleIntercept = plane + 1, -2000 - plane
        one.ImagePositionPatient = _decimals((lps @ [0, 0, plane, 1])[:3])
        one.set_pixel_data((array[:, :, plane].T + 2000 + plane).astype(np.uint16), "MONOCHROME2", 16)
        slices.append(one)
    return slices


def enhanced(slices):
    """The same slices as the frames of one file."""
    whole = copy.deepcopy(slices[0])
    groups = {
        "PlanePositionSequence": ["ImagePositionPatient"],
        "PixelValueTransformationSequence": ["RescaleSlope", "RescaleIntercept"],
        "CardiacSynchronizationSequence": ["NominalPercentageOfCardiacPhase"],
    }
    shared = {
        "PlaneOrientationSequence": ["ImageOrientationPatient"],
        "PixelMeasuresSequence": ["PixelSpacing", "SliceThickness"],
    }
    whole.PerFrameFunctionalGroupsSequence = [_groups(one, groups) for one in slices]
    whole.SharedFunctionalGroupsSequence = [_groups(slices[0], shared)]
    for keywords in (groups | shared).values():
        for keyword in keywords:
            whole.pop(keyword, None)
    whole.SOPClassUID = EnhancedCTImageStorage
    whole.set_pixel_data(np.stack([one.pixel_array for one in slices]), "MONOCHROME2", 16)
    return [whole]


def saved(folder, slices):
    """Under names with no ending and in no useful order."""
    folder.mkdir(parents=True, exist_ok=True)
    for count, one in enumerate(slices, len(list(folder.iterdir()))):
        one.save_as(folder / f"IM{count * 37 % 101}_{count}", enforce_file_format=True)
    return folder


def _groups(one, groups):
    made = Dataset()
    for sequence, keywords in groups.items():
        item = Dataset()
        item.update({keyword: one[keyword].value for keyword in keywords if keyword in one})
        setattr(made, sequence, [item])
    return made


def _decimals(numbers):
    return [f"{number:.6f}" for number in numbers]

"""DICOM in: a CT series, an enhanced CT and a SEG. Only the last two need the [dicom] extra."""

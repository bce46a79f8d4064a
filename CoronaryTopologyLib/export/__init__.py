"""Files for other programs: a DICOM SEG and report for a hospital's viewer, and a surface for CFD."""

DISCLAIMER = "Research result, not for clinical use. Its FFR is not validated against invasive FFR."

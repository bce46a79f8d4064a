"""SNOMED CT codes for vessels and findings, and our own for what has none."""

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from ..findings.values import Place

OWN_SCHEME = "99CORTOPO"  # DICOM keeps 99 for private schemes


def own(value: str, meaning: str) -> Code:
    return Code(value, OWN_SCHEME, meaning)


def _sct(value: int, meaning: str) -> Code:
    return Code(str(value), "SCT", meaning)


CORONARY_ARTERY = _sct(41801008, "Coronary artery")
VESSELS = {
    "LM": _sct(3227004, "Left Main Coronary Artery"),
    "LAD": _sct(59438005, "Left Anterior Descending Coronary Artery"),
    "LCx": _sct(57396003, "Circumflex Coronary Artery"),
    "RCA": _sct(13647002, "Right Coronary Artery"),
    "D1": _sct(91750005, "1st Diagonal Coronary Artery"),
    "D2": _sct(91751009, "2nd Diagonal Coronary Artery"),
    "OM1": _sct(91754001, "1st Marginal Coronary Artery"),
    "OM2": _sct(91755000, "2nd Marginal Coronary Artery"),
    "ramus": _sct(244252004, "Intermediate Artery (Ramus)"),
    "R-PDA": _sct(53655008, "Posterior Descending Right Coronary Artery"),
    "R-PLA": _sct(17269004, "Posterolateral branch of right Coronary Artery"),
    "L-PDA": _sct(91760001, "Left Posterior Descending Circumflex Coronary Artery"),
    "L-PLA": _sct(57823005, "Left Posterolateral Circumflex Coronary Artery"),
}
# The SCCT segments that are only part of a vessel. No code fits 13, the mid and distal LCx, so it has the whole's.
SEGMENTS = {
    1: _sct(91083009, "Proximal Right Coronary Artery"),
    2: _sct(450960006, "Mid Right Coronary Artery"),
    3: _sct(41879009, "Distal Right Coronary Artery"),
    6: _sct(68787002, "Proximal Left Anterior Descending Coronary Artery"),
    7: _sct(91748002, "Mid Left Anterior Descending Coronary Artery"),
    8: _sct(36672000, "Distal Left Anterior Descending Coronary Artery"),
    11: _sct(52433000, "Proximal Circumflex Coronary Artery"),
}

FFR = _sct(371842003, "Fractional flow reserve")
STENOSIS = _sct(415582006, "Stenosis")
DIAMETER_STENOSIS = _sct(408715008, "Lumen Diameter Stenosis")
LESION_LENGTH = _sct(408716009, "Stenotic Lesion Length")
LUMEN_DIAMETER = _sct(397413000, "Vessel lumen diameter")
CORONARY_CTA = _sct(419545005, "CT angiography of coronary arteries")
MINIMUM = _sct(255605001, "Minimum")
SEVERITY = _sct(246112005, "Severity")
GRADES = {"mild": _sct(255604002, "Mild"), "moderate": _sct(6736007, "Moderate"), "severe": _sct(24484000, "Severe")}
DECISIONS = {
    "positive": _sct(10828004, "Positive"),
    "negative": _sct(260385009, "Negative"),
    "indeterminate": _sct(82334004, "Indeterminate"),
}
GREY_ZONE = own("GREYZONE", "Positive, in the grey zone")
FFR_LOW, FFR_HIGH = (
    own("FFRLOW", "FFR, low end of the 90% interval"),
    own("FFRHIGH", "FFR, high end of the 90% interval"),
)
CHANCE = own("FFRCHANCE", "Chance that FFR is 0.80 or less")
MM, PERCENT, RATIO = codes.UCUM.Millimeter, Code("%", "UCUM", "Percent"), Code("{ratio}", "UCUM", "ratio")


def site_of(artery: str, place: Place | None) -> Code:
    """As exact as we are sure of."""
    if place is None or place.unsure:
        return VESSELS[artery]
    return SEGMENTS.get(place.segment_number or 0) or VESSELS.get(place.branch, VESSELS[artery])

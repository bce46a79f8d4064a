"""Colours for the report and for Slicer. Those of the findings are in `kinds`."""

from ..settings import GREY_ZONE_FFR, POSITIVE_FFR, Artery

ARTERY_COLOURS: dict[Artery, str] = {"LM": "#F0E442", "LAD": "#56B4E9", "LCx": "#009E73", "RCA": "#CC79A7"}
PREDICTION_COLOUR = "#333333"
REFERENCE_COLOUR = "#A9D3EE"
UNPERFUSED_COLOUR = "#9A9A9A"
UNREAD_COLOUR = "#D8D8D8"
ZONE_COLOUR = "#FFEFB8"
OUTLINE_COLOUR = "#FFC20A"
CT_OUTLINE_COLOUR, CT_COLOUR = "#00E5FF", "#008FA8"  # on the CT, and on white
DECISION_COLOURS = {"positive": "#B2182B", "negative": "#2C5AA0", "indeterminate": "#555555"}
FFR_STOPS = (
    (0.5, "#67001F"),
    (GREY_ZONE_FFR, "#D73027"),
    (POSITIVE_FFR, "#FDAE61"),
    (0.85, "#ABD9E9"),
    (1.0, "#2C5AA0"),
)
"""Warm at and below the threshold, cool above it."""


def ct_window(blood_hu: float) -> tuple[float, float]:
    """Black and white. White lies well above the blood, so that calcium stands out from it at any keV."""
    return -250, max(650, round(1.5 * blood_hu, -1))


def rgb(colour: str) -> tuple[float, float, float]:
    """From 0 to 1."""
    red, green, blue = (channel / 255 for channel in bytes.fromhex(colour[1:]))
    return red, green, blue

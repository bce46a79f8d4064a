"""The words for a result, the same in the terminal, the report and Slicer."""

from .decisions import ffr_table, flow_note, format_region_ffr, format_territory
from .headline import cautions, headline, names_note
from .numbers import UNDEFINED, ffr_name, format_ffr, format_metric

__all__ = [
    "DISCLAIMER",
    "UNDEFINED",
    "cautions",
    "ffr_name",
    "ffr_table",
    "flow_note",
    "format_ffr",
    "format_metric",
    "format_region_ffr",
    "format_territory",
    "headline",
    "names_note",
]

DISCLAIMER = "Research software, not a medical device. Its FFR is not validated against invasive FFR."

"""The words for a result, the same in the terminal, the report and Slicer."""

from .decisions import ffr_table, flow_note, format_territory
from .headline import headline, names_note
from .numbers import UNDEFINED, format_ffr, format_metric

__all__ = [
    "DISCLAIMER",
    "UNDEFINED",
    "ffr_table",
    "flow_note",
    "format_ffr",
    "format_metric",
    "format_territory",
    "headline",
    "names_note",
]

DISCLAIMER = "Research software, not a medical device. Its FFR is not validated against invasive FFR."

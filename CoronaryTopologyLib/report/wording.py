"""The words for a result, the same in the terminal, the report and Slicer."""

from .decisions import ffr_table, flow_note, format_territory
from .headline import headline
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
]

DISCLAIMER = "Research software, not a medical device. Its FFR is not validated against invasive FFR."

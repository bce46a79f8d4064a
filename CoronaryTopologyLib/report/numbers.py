"""Numbers as text."""

from ..decision.doubts import ffr_text
from ..metrics.table import METRICS
from ..settings import FlowModel, Position

UNDEFINED = "–"


def ffr_name(model: FlowModel) -> str:
    """The calibrated model's must not pass for the patient's."""
    return "Calibrated FFR" if model == "calibrated" else "FFR"


def format_ffr(ffr: float | None) -> str:
    return UNDEFINED if ffr is None else ffr_text(ffr)


def format_stenosis(share: float) -> str:
    """Rounded as it is for its grade."""
    return f"{round(share, 2):.0%}"


def format_position(position: Position) -> str:
    """As `--stent` and the other options take it."""
    return ",".join(str(round(each)) for each in position)


def format_metric(key: str, value: float | None) -> str:
    if value is None:
        return UNDEFINED
    if isinstance(value, int):
        return str(value)
    if METRICS[key].unit == "mm":
        return f"{value:.2f} mm"
    digits = 5 if key in ("specificity", "mi") else 3
    # Nearly perfect must not read as perfect.
    shown = min(value, 1 - 10**-digits) if value < 1 else value
    return f"{shown:.{digits}f} {METRICS[key].unit}".strip()

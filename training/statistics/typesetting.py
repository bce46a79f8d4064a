"""A table's cells as people read them, in HTML and in LaTeX."""

from typing import Any

from CoronaryTopologyLib.cohort.comparison.latex import escaped

from .answer import LABELS, Listing

HEADINGS = {
    **LABELS,
    **{"ci_low": "95% from", "ci_high": "95% to", "p": "p", "p_holm": "p, Holm", "d_z": "d_z"},
    **{"sd": "SD", "vif": "VIF", "bcs_from": "BCS from", "bcs_to": "BCS to", "delta": "δ", "stub_length": "l"},
}
FINE_COLUMNS = ("difference", "change", "mean")  # tables of these small values get a fourth decimal
SMALLEST_P = 0.0001


def headings(table: Listing) -> list[str]:
    return [HEADINGS.get(key, key[0].upper() + key[1:].replace("_", " ")) for key in table.records[0]]


def cells(table: Listing) -> list[list[str]]:
    fine = any(key in FINE_COLUMNS for key in table.records[0])
    return [[_cell(key, value, 4 if fine else 3) for key, value in record.items()] for record in table.records]


def numeric_columns(table: Listing) -> list[bool]:
    return [key in LABELS or not isinstance(value, str | bool) for key, value in table.records[0].items()]


def latex(table: Listing) -> str:
    """A tabular that needs the booktabs package."""
    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in (headings(table), *cells(table)))
    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    lines = [
        f"% {' '.join(table.caption.split())}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
    ]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _cell(key: str, value: Any, digits: int) -> str:
    if value is None or value == "":
        return "–"
    if isinstance(value, str):
        return LABELS.get(value, value) if key == "metric" else value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or key == "betti0":
        return f"{value:,g}" if key == "betti0" else f"{value:,}"
    if key in ("p", "p_holm"):
        return f"< {SMALLEST_P}" if value < SMALLEST_P else f"{value:.4f}"
    return (f"{value:.{digits}f}" if abs(value) < 1e5 else f"{value:.3g}").replace("-", "−")

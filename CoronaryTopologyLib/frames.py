"""DataFrames for notebooks. Nothing else in the library needs pandas."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .errors import require_extra

if TYPE_CHECKING:
    from pandas import DataFrame


def data_frame(data: list[dict[str, Any]] | dict[str, Any], columns: Sequence[str] | None = None) -> "DataFrame":
    """From rows, or from columns."""
    require_extra("stats", "pandas")
    import pandas

    return pandas.DataFrame(data, columns=columns)

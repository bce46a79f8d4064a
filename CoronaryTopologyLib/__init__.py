"""Find where a segmented coronary tree is broken, and what that does to FFR.

Research software, not a medical device. `__all__` is the public API; every other name may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .settings import Dismissal, Settings, Stretch

if TYPE_CHECKING:
    from .cohort.comparison.comparing import compare
    from .evaluation.case import evaluate
    from .evaluation.chosen_scores import score
    from .evaluation.result import Result
    from .evaluation.result_json import read_result
    from .mending.case import Repair, repair
    from .mending.tracing import Trace, trace
    from .report.export import write_result
    from .volumes.image import Image
    from .volumes.mask import Mask
    from .volumes.reading import read_cta, read_mask

__version__ = "0.3.0"
__all__ = [
    "Dismissal",
    "Image",
    "InputError",
    "Mask",
    "Repair",
    "Result",
    "Settings",
    "Stretch",
    "Trace",
    "compare",
    "evaluate",
    "read_cta",
    "read_mask",
    "read_result",
    "repair",
    "score",
    "trace",
    "write_result",
]

# Loaded on first use, so that `--help` and the Slicer module start without numpy or any pip package.
_HOMES = {
    "Image": ".volumes.image",
    "Mask": ".volumes.mask",
    "Repair": ".mending.case",
    "Result": ".evaluation.result",
    "Trace": ".mending.tracing",
    "compare": ".cohort.comparison.comparing",
    "evaluate": ".evaluation.case",
    "read_cta": ".volumes.reading",
    "read_mask": ".volumes.reading",
    "read_result": ".evaluation.result_json",
    "repair": ".mending.case",
    "score": ".evaluation.chosen_scores",
    "trace": ".mending.tracing",
    "write_result": ".report.export",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)

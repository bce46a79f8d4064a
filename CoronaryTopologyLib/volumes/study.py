"""One patient's scan as it arrives, and the CTA in it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .cta import checked_cta
from .dicom.containers import may_hold_series
from .image import Image
from .limits import within_memory
from .reading import read_cta

if TYPE_CHECKING:
    from .dicom.series import Series


@dataclass(frozen=True, eq=False)
class Study:
    path: Path
    series: str | None = None
    """As `read_cta` takes it."""
    dicom: "Series | None" = None
    """That series, if it has been found already."""
    why: str | None = None
    """Sentences, if we chose it."""

    @classmethod
    def at(cls, path: Path, series: str | None = None) -> "Study":
        """With no `series`, the coronary one of a DICOM study is chosen."""
        from .dicom.choosing import choose_series
        from .dicom.series import find_series

        if not may_hold_series(path):
            return cls(path)
        found, why = (find_series(path, series), None) if series else choose_series(path)
        return cls(path, series or found.key, found, why)

    @cached_property
    def cta(self) -> Image:
        if self.dicom is None:
            return read_cta(self.path, series=self.series)
        with within_memory(str(self.path)):
            return checked_cta(Image.of(self.dicom.volume()))

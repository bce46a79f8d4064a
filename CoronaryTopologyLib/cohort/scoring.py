"""How a cohort's masks are read and scored."""

from dataclasses import dataclass

from ..settings import Settings


@dataclass(frozen=True, kw_only=True)
class Scoring:
    settings: Settings = Settings()  # noqa: RUF009 (Settings is frozen)
    labels: tuple[int, ...] = ()
    """The predictions' labels that count as vessel; by default all."""
    segment: str | None = None
    reference_labels: tuple[int, ...] = ()
    reference_segment: str | None = None
    myocardium_labels: tuple[int, ...] = ()
    myocardium_segment: str | None = None
    sweep: bool = False
    """Also compute BCS for each δ and l of `cases_table.SWEEP`."""
    report: bool = False
    """Write each case's report.html."""
    whole: bool = False
    """Keep each result with its centrelines, its solver models and its territory map."""

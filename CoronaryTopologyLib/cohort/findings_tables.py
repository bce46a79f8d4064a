"""The formats of vessels.csv and lesions.csv, and the cells that they share with cases.csv."""

from collections.abc import Iterator
from math import dist

from ..evaluation.result import Result
from ..findings.values import Mismatch
from ..flow.values import Flow, Lesion, Territory, TreeFlow
from ..tables import Cell

FFR_COLUMNS = ("min_ffr", "min_ffr_low", "min_ffr_high", "probability_positive")
CT_COLUMNS = (*(f"ct_{column}" for column in FFR_COLUMNS), "mismatches", "unseen_mm")
VESSEL_COLUMNS = (
    *("artery", "perfusion", "decision", "decision_reason", *FFR_COLUMNS, "doubt_codes"),
    *("unperfused_mm", "breaks", "lesions", "worst_stenosis", *CT_COLUMNS, "review"),
)
LESION_COLUMNS = (
    *("artery", "branch", "segment", "segment_number", "from_ostium_mm", "r_mm", "a_mm", "s_mm", "seen_in"),
    *("diameter_stenosis", "grade", "length_mm", "min_diameter_mm", "min_area_mm2", "ffr", "ffr_drop"),
    *("ct_diameter_stenosis", "ct_min_diameter_mm", "ct_ffr", "mismatch"),
    *("decision", *FFR_COLUMNS, "doubt_codes", "review"),
)
SAME_PLACE_MM = 3.0  # beyond half the longer one's length


def case_values(result: Result, flow: Flow) -> dict[str, Cell]:
    """Here and below, `flow` is the physiological model's."""
    own = flow.prediction
    causes = dict(zip(own.doubts, own.doubt_codes, strict=True))
    cause = causes.get(str(own.decision_reason), "no_ffr") if own.decision == "indeterminate" else None
    values = _decided(own) | {"cause": cause, "lesions": len(own.lesions), "dominance": own.dominance}
    values["ct_checked"] = flow.ct is not None
    return values | (_on_ct(result, flow.ct, None) if flow.ct else {})


def vessel_rows(result: Result, flow: Flow) -> Iterator[dict[str, Cell]]:
    for artery, territory in flow.prediction.territories.items():
        stenoses = [each.diameter_stenosis for each in flow.prediction.lesions if each.territory == artery]
        on_ct = flow.ct.territories.get(artery) if flow.ct else None
        yield {
            **{"artery": artery, "perfusion": territory.status, "unperfused_mm": territory.unperfused_mm},
            **{"lesions": len(stenoses), "worst_stenosis": max(stenoses, default=None)},
            "breaks": sum(each.territory == artery for each in result.breaks),
            **_decided(territory),
            **(_on_ct(result, on_ct, artery) if on_ct else {}),
        }


def lesion_rows(result: Result, flow: Flow) -> Iterator[dict[str, Cell]]:
    """The mask's lesions, each with the CT's at its place; then those that the CT alone shows."""
    unmatched = list(flow.ct.lesions if flow.ct else ())
    for lesion in flow.prediction.lesions:
        on_ct = next((each for each in unmatched if are_together(lesion, each)), None)
        if on_ct:
            unmatched.remove(on_ct)
        yield _lesion_row(result, flow, lesion, on_ct, "both" if on_ct else "mask")
    for lesion in unmatched:
        yield _lesion_row(result, flow, lesion, lesion, "ct")


def _lesion_row(result: Result, flow: Flow, lesion: Lesion, on_ct: Lesion | None, seen_in: str) -> dict[str, Cell]:
    row: dict[str, Cell] = {"artery": lesion.territory, "seen_in": seen_in}
    row |= dict(zip(("r_mm", "a_mm", "s_mm"), lesion.position_ras_mm, strict=True))
    row |= {key: getattr(each, key) for each in (lesion.place, lesion) for key in LESION_COLUMNS if hasattr(each, key)}
    if on_ct:
        row |= {f"ct_{key}": getattr(on_ct, key) for key in ("diameter_stenosis", "min_diameter_mm", "ffr")}
    row["mismatch"] = " ".join(
        dict.fromkeys(each.kind.replace(" ", "_") for each in result.mismatches if are_together(lesion, each))
    )
    return row | _decided(flow.prediction.territories[lesion.territory])


def are_together(lesion: Lesion, other: Lesion | Mismatch) -> bool:
    reach_mm = max(lesion.length_mm, other.length_mm) / 2 + SAME_PLACE_MM
    return lesion.territory == other.territory and dist(lesion.position_ras_mm, other.position_ras_mm) <= reach_mm


def _decided(flow: TreeFlow | Territory) -> dict[str, Cell]:
    codes = " ".join(dict.fromkeys(flow.doubt_codes))
    return {"decision": flow.decision, "decision_reason": flow.decision_reason, "doubt_codes": codes, **_ffr(flow)}


def _ffr(flow: TreeFlow | Territory) -> dict[str, Cell]:
    cells = flow.min_ffr, *(flow.min_ffr_range or (None, None)), flow.probability_positive
    return dict(zip(FFR_COLUMNS, cells, strict=True))


def _on_ct(result: Result, flow: TreeFlow | Territory, artery: str | None) -> dict[str, Cell]:
    return {
        **{f"ct_{column}": cell for column, cell in _ffr(flow).items()},
        "mismatches": sum(artery in (None, each.territory) for each in result.mismatches),
        "unseen_mm": round(sum(each.length_mm for each in result.unseen if artery in (None, each.territory)), 1),
    }

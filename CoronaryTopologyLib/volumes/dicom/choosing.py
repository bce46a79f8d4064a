"""Which series of a study is the coronary CTA, and which of its phases is the stillest."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..cta import LEAST_BLOOD_POOL_ML, SAMPLE_MM, blood_pool_ml
from .phases import percent_of
from .series import Series, series_and_refusals

THICKEST_MM = 1.05
SHORTEST_MM = 60.0
DIASTOLE, STILLEST = (60, 85), 75  # percent of the heartbeat
WEAKEST_SHARE = 0.1  # of the study's largest pool; in a scan without contrast, marrow passes for a small one
NOT_ANGIOGRAPHY = re.compile(r"calcium|ca[ _-]?sc|smartscore|non[ _-]?con|\bnativ|\bvnc\b", re.IGNORECASE)
REFORMATTED = re.compile("MPR|MIP|REFORMAT|SECONDARY")


def choose_series(path: Path) -> tuple[Series, str]:
    """With a sentence that says why. Raises `InputError`, which lists them, if it cannot tell."""
    found, refusals = series_and_refusals([path])
    if len({each.slices[0].study for each in found}) > 1:
        raise _cannot_tell(f"{path} holds several studies", found, refusals)
    left, reasons = _with_contrast(found), ["has contrast in the blood"]
    if not left:
        raise _cannot_tell(f"No series of {path} shows contrast in the blood", found, refusals)

    preferences: dict[str, Callable[[Series], bool]] = {
        "is long enough for a heart": lambda each: len(each.slices) * _slice_mm(each) >= SHORTEST_MM,
        "has thin slices": lambda each: _slice_mm(each) <= THICKEST_MM,
        "is no reformat": lambda each: not REFORMATTED.search(each.slices[0].tags["ImageType"].upper()),
        "is in diastole": _is_diastolic,
    }
    for reason, holds in preferences.items():
        if kept := list(filter(holds, left)):
            reasons += [reason] * (len(kept) < len(left))
            left = kept
    if len(left) > 1 and not _is_diastolic(left[0]) and not _are_one_phase(left):
        raise _cannot_tell(f"Nothing says that a phase of {path} is in diastole", found, refusals)

    ranks: dict[str, Callable[[Series], tuple[float, ...]]] = {
        f"is nearest to {STILLEST}% of the heartbeat": _from_stillest,
        "has the finest voxels": lambda each: (round(each.grid.voxel_mm3, 4),),
    }
    for reason, rank in ranks.items():
        kept = [each for each in left if rank(each) == min(map(rank, left))]
        reasons += [reason] * (len(kept) < len(left))
        left = kept
    if len(left) > 1 and not _are_one_phase(left):
        raise _cannot_tell(f"Several series of {path} could be the coronary CTA", found, refusals)
    reasons += [f"is the first of {len(left)} reconstructions of that phase"] * (len(left) > 1)
    chosen = min(left, key=lambda each: (_number(each).zfill(12), each.key))
    return chosen, _why(chosen, reasons, len(found), len(refusals))


def _with_contrast(found: list[Series]) -> list[Series]:
    """One phase stands for its series."""
    named = [each for each in found if not NOT_ANGIOGRAPHY.search(each.slices[0].tags["SeriesDescription"])]
    scans = [each for each in named if each.slices[0].tags["Modality"] in ("CT", "")]
    pools_ml = {uid: _pool_ml(each) for uid, each in {_uid(each): each for each in scans}.items()}
    least_ml = max(LEAST_BLOOD_POOL_ML, WEAKEST_SHARE * max(pools_ml.values(), default=0))
    return [each for each in scans if pools_ml[_uid(each)] >= least_ml]


def _pool_ml(series: Series) -> float:
    step = max(1, round(SAMPLE_MM / _slice_mm(series)))
    planes = [each.pixels() for each in series.slices[::step]]
    if any(each.ndim != 2 for each in planes):  # rendered in colour
        return 0.0
    return blood_pool_ml(np.transpose(planes), series.grid.spacing_mm * [1, 1, step])


def _is_diastolic(series: Series) -> bool:
    """Some scanners time a phase in ms, and say in words which it is."""
    if (percent := percent_of(series.slices)) is not None:
        return DIASTOLE[0] <= percent <= DIASTOLE[1]
    return "diast" in series.slices[0].tags["SeriesDescription"].lower()


def _from_stillest(series: Series) -> tuple[float, float]:
    percent = percent_of(series.slices)
    return (100, 0) if percent is None else (abs(percent - STILLEST), percent)


def _are_one_phase(left: list[Series]) -> bool:
    """As reconstructions with several kernels or slices are."""
    percents = {percent_of(each.slices) for each in left}
    frames = {each.slices[0].tags["FrameOfReferenceUID"] for each in left}
    return len(percents) == len(frames) == 1 and None not in percents and len(set(map(_uid, left))) == len(left)


def _why(chosen: Series, reasons: list[str], count: int, unreadable: int) -> str:
    among = f" of {count} scans" if count > 1 else ""
    listed = " and ".join(filter(None, [", ".join(reasons[:-1]), reasons[-1]]))
    sentences = [f"Chose {chosen.name}{among}, because it {listed}."]
    if not _is_diastolic(chosen):
        percent = percent_of(chosen.slices)
        sentences.append(
            "Its phase is not recorded." if percent is None else f"At {percent:g}%, it is not in diastole."
        )
    if _slice_mm(chosen) > THICKEST_MM:
        sentences.append(f"Its slices are {_slice_mm(chosen):.2g} mm apart, which is coarse for coronary arteries.")
    if unreadable:
        sentences.append(f"{unreadable} more series could not be read as a volume.")
    return " ".join(sentences)


def _cannot_tell(cause: str, found: list[Series], refusals: list[InputError]) -> InputError:
    numbers = {_uid(each): _number(each) for each in found}
    lines = []
    for each in found:
        is_own = _number(each) and list(numbers.values()).count(_number(each)) == 1
        typed = each.key.replace(_uid(each), _number(each), 1) if is_own else each.key
        description = each.slices[0].tags["SeriesDescription"]
        lines.append(f"{typed}  {description} ({len(each.slices)} slices, {_slice_mm(each):.2g} mm apart)")
    lines += [f"Not readable: {each}" for each in refusals]
    return InputError(f"{cause}. Pick one with --series:" + "".join(f"\n  {line}" for line in lines))


def _slice_mm(series: Series) -> float:
    return float(series.grid.spacing_mm[2])


def _uid(series: Series) -> str:
    return series.slices[0].tags["SeriesInstanceUID"]


def _number(series: Series) -> str:
    return series.slices[0].tags["SeriesNumber"]

"""Which of a file's named segments are wanted, when the user has picked none."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

Key = TypeVar("Key")
Picker = Callable[[Mapping[int, str]], dict[int, str]]
"""From all segments' names to those wanted. Empty if none is."""

LUMEN = re.compile(r"lumen|lumin")
WHOLE_TREE = re.compile(r"^coronar(ies|y arteries)$")
MUSCLE = re.compile(r"\bmyo|muscle")
ROUND_THE_LUMEN = re.compile(r"plaque|calci|athero|wall|thromb|stent|\b(fat|cac|ncp|pcat)\b|adipos")
NEIGHBOUR = re.compile(r"pulmonar|lung|\bveins?\b|venous|\bvena\b|coronary sinus|\b(bone|ribs?)\b|background")
CHAMBER = re.compile(r"ventric|atri(um|a)|auric|appendage|chamber|blood pool|cardium|septum|^heart$|\b([lr][va]|laa)\b")
BRANCH = re.compile(r"arter|branch|marginal|posterior (left )?ventricular")
DENIED = re.compile(r"\b(without|excluding|minus|no)\b.*")


def arteries_among(names: Mapping[Key, str]) -> dict[Key, str]:
    """Those named as lumen; or else the one named as the whole tree; or else all that may be arteries."""
    vessels = {key: name for key, name in names.items() if not _is_other_tissue(_words(name))}
    lumens = {key: name for key, name in _matching(vessels, LUMEN).items() if "aort" not in _words(name)}
    return lumens or _matching(vessels, WHOLE_TREE) or vessels


def muscle_among(names: Mapping[Key, str]) -> dict[Key, str]:
    return _matching(names, MUSCLE) or dict(names)


def _is_other_tissue(words: str) -> bool:
    """Branches are named after the chambers that they feed."""
    is_chamber = CHAMBER.search(words) and not BRANCH.search(words)
    return bool(is_chamber or MUSCLE.search(words) or ROUND_THE_LUMEN.search(words) or NEIGHBOUR.search(words))


def _matching(names: Mapping[Key, str], pattern: re.Pattern[str]) -> dict[Key, str]:
    return {key: name for key, name in names.items() if pattern.search(_words(name))}


def _words(name: str) -> str:
    """Less what it is said not to hold, as in "Lumen without plaque"."""
    return DENIED.sub("", " ".join(re.findall(r"[^\W_]+", name.casefold()))).strip()


def left_out_note(name: str, names: Mapping[Key, str], taken: Mapping[Key, str]) -> str:
    others = [each for key, each in names.items() if key not in taken]
    listed = ", ".join(others) if len(others) <= 8 else f"{len(others)} others"
    return f"Of the segments of {name}, {', '.join(taken.values())} is taken by its name. Left out: {listed}."

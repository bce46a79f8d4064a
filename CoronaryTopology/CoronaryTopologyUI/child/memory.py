"""What the worker keeps from one task to the next: the last input of each role, and how masks were thinned."""

import gc
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Kept = TypeVar("Kept")
THINNED: dict[Any, Any] = {}
_BY_ROLE: dict[str, tuple[Hashable, Any]] = {}


def recalled(role: str, key: Hashable, make: Callable[[], Kept]) -> Kept:
    """What `make` gave the last time, unless `key` has changed since."""
    if role not in _BY_ROLE or _BY_ROLE[role][0] != key:
        _BY_ROLE.pop(role, None)  # so that the old and the new are not held at once
        _BY_ROLE[role] = key, make()
    return _BY_ROLE[role][1]


def latest(role: str) -> Any:
    return _BY_ROLE[role][1] if role in _BY_ROLE else None


def forget() -> None:
    _BY_ROLE.clear()
    THINNED.clear()
    gc.collect()

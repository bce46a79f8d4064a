"""How long work reports back."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the fraction done and the name of the step. Raising from it cancels the work."""


def silent(fraction: float, step: str) -> None:
    """The progress callback for callers who want none."""

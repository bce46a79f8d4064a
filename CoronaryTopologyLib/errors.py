"""The one error that means a user's mistake."""

from importlib.util import find_spec


class InputError(Exception):
    """A problem that the user can fix. The message names the file, the cause and the remedy."""


def refuse_newer_format(name: object, stored: int, known: int) -> None:
    if stored > known:
        raise InputError(f"{name} has format {stored}, from a newer CoronaryTopology. Upgrade to read it.")


def require_extra(extra: str, *modules: str) -> None:
    """Say which extra to install, unless all of `modules` are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"This needs {', '.join(missing)}, from the [{extra}] extra. "
            f'In the CoronaryTopology checkout, run: pip install ".[{extra}]"'
        )

"""result.json, format 1."""

import json
from dataclasses import fields, is_dataclass
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from ..errors import InputError
from .result import Result

FORMAT = 1
BULKY_KEYS = ("centrelines", "solver_models")


def to_json(result: Result) -> str:
    """Indented for reading, but for the thousands of numbers at the end."""

    def entry(key: str, value: Any) -> str:
        indent = None if key in BULKY_KEYS else 2
        text = json.dumps(value, default=_stored_fields, indent=indent, allow_nan=False)
        return f'  "{key}": ' + text.replace("\n", "\n  ")

    entries = {"format": FORMAT, **_stored_fields(result)}
    return "{\n" + ",\n".join(entry(key, value) for key, value in entries.items()) + "\n}\n"


def from_json(text: str | bytes, name: str) -> Result:
    try:
        document = json.loads(text)
        if document["format"] > FORMAT:
            raise InputError(
                f"{name} has format {document['format']}, from a newer CoronaryTopology. Upgrade to read it."
            )
        return _built(Result, document)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{name} is damaged or is not a result.json ({error!r}). Evaluate the case again.") from error


def read_result(path: str | PathLike[str]) -> Result:
    """Read a result.json."""
    try:
        return from_json(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _stored_fields(value: Any) -> dict[str, Any]:
    return {each.name: getattr(value, each.name) for each in fields(value) if each.metadata.get("stored", True)}


def _built(kind: Any, value: Any) -> Any:
    """Plain JSON values as the annotated type. A key that a file lacks takes its field's default."""
    origin, arguments = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if origin in (Union, UnionType):
        return _built(next(each for each in arguments if each is not NoneType), value)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{each.name: _built(each.type, value[each.name]) for each in fields(kind) if each.name in value})
    if origin is dict:
        return {key: _built(arguments[1], item) for key, item in value.items()}
    if origin is list or (origin is tuple and arguments[-1] is Ellipsis):
        return origin(_built(arguments[0], item) for item in value)
    if origin is tuple:
        return tuple(_built(*pair) for pair in zip(arguments, value, strict=True))
    return value

"""result.json, format 2."""

import json
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NoReturn, Union, cast, get_args, get_origin

from ..errors import InputError, refuse_newer_format
from .migration import from_format_1
from .result import Result

FORMAT = 2
"""2 makes `min_ffr_range` a 90% interval, and `doubts` all the doubts."""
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
        refuse_newer_format(name, document["format"], FORMAT)
        result = _builder(Result)(document)
        return from_format_1(result) if document["format"] == 1 else result
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{name} is damaged or is not a result.json ({error!r}). Evaluate the case again.") from error


def read_result(path: str | PathLike[str]) -> Result:
    """Read a result.json."""
    try:
        return from_json(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _stored_fields(value: Any) -> dict[str, Any]:
    return {each.name: getattr(value, each.name) for each in fields(value) if each.metadata.get("stored", True)}


@cache
def _builder(kind: Any) -> Callable[[Any], Any]:
    """What turns plain JSON values into the annotated type, and raises TypeError for any others."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return lambda value: value
    if origin in (Union, UnionType):
        build = _builder(next(each for each in arguments if each is not NoneType))
        return lambda value: None if value is None else build(value)
    if isinstance(kind, type) and is_dataclass(kind):  # a key that a file lacks takes its field's default
        builders = {each.name: _builder(cast(Hashable, each.type)) for each in fields(kind)}
        return lambda value: kind(**{key: builders[key](item) for key, item in value.items() if key in builders})
    if origin is dict:
        build_key, build = map(_builder, arguments)
        return lambda value: {build_key(key): build(item) for key, item in value.items()}
    if origin is list or (origin is tuple and arguments[-1] is Ellipsis):
        build = _builder(arguments[0])
        return lambda value: origin(map(build, value if type(value) is list else _refuse(value)))
    if origin is tuple:
        each_builder = [_builder(each) for each in arguments]
        return lambda value: tuple([build(item) for build, item in zip(each_builder, value, strict=True)])
    if origin is Literal:
        return lambda value: value if value in arguments else _refuse(value)
    allowed = (float, int) if kind is float else (kind,)
    return lambda value: value if type(value) in allowed else _refuse(value)


def _refuse(value: Any) -> NoReturn:
    raise TypeError(f"{json.dumps(value)[:40]} is not what its key should hold")

"""The options that several commands share. Those of `Settings` are made from its table."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ..errors import InputError
from ..report.console import friendly_errors
from ..settings import INPUTS, SETTINGS, Dismissal, Position, Setting, Settings, Stretch

Command = Callable[..., None]

LabelOption = Annotated[
    list[int] | None,
    typer.Option(help="A label to read; repeat for more. By default all but 0.", rich_help_panel=INPUTS),
]
SegmentOption = Annotated[
    str | None, typer.Option(help="The name of the segment to read from a .seg.nrrd.", rich_help_panel=INPUTS)
]
CtaOption = Annotated[Path | None, typer.Option(help="The CTA, a file or a DICOM folder, to check the mask against.")]
SeriesOption = Annotated[
    str | None, typer.Option(help="Which DICOM series to read, if the folder has several.", rich_help_panel=INPUTS)
]
TYPED_AS = {
    "position": (str | None, "R,A,S"),
    "positions": (list[str] | None, "R,A,S"),
    "named positions": (list[str] | None, "NAME=R,A,S"),
    "stretches": (list[str] | None, "R,A,S:LENGTH:DIAMETER"),
    "dismissals": (list[str] | None, "KIND:R,A,S:REASON"),
}


def with_settings(offers: Callable[[Setting], bool] = lambda setting: True) -> Callable[[Command], Command]:
    """Replaces a command's `settings` parameter by an option for each setting that it `offers`."""
    offered = [each for each in fields(Settings) if offers(SETTINGS[each.name])]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            with friendly_errors():
                typed = {each.name: given.pop(each.name) for each in offered}
                values = {name: _parsed(SETTINGS[name], value) for name, value in typed.items() if value is not None}
                settings = Settings(**values)
            command(**given, settings=settings)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "settings"]
        parameters = [*own, *map(_option, offered)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def for_any_case(setting: Setting) -> bool:
    return not setting.of_one_case


def parse_position(text: str) -> Position:
    try:
        right, anterior, superior = map(float, text.split(","))
    except ValueError:
        raise InputError(f"{text!r} is not a position. Write R,A,S in mm, as in -26.1,174.8,124.5.") from None
    return right, anterior, superior


def _option(field: Field) -> inspect.Parameter:
    setting = SETTINGS[field.name]
    kind, metavar = TYPED_AS.get(setting.form, (field.type, None))
    option = typer.Option(
        *filter(None, [setting.flag]), help=setting.help, metavar=metavar, rich_help_panel=setting.group
    )
    default = None if metavar else field.default
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


def _parsed(setting: Setting, typed: Any) -> Any:
    match setting.form:
        case "position":
            return parse_position(typed) if typed else None
        case "positions":
            return tuple(map(parse_position, typed))
        case "named positions":
            return tuple(_named_position(setting, each) for each in typed)
        case "stretches":
            return tuple(map(_stretch, typed))
        case "dismissals":
            return tuple(map(_dismissal, typed))
    return typed


def _stretch(text: str) -> Stretch:
    end, *sizes = text.split(":")
    try:
        length_mm, diameter_mm = map(float, sizes)
    except ValueError:
        raise InputError(f"{text!r} is not R,A,S:LENGTH:DIAMETER in mm, as in -26.1,174.8,124.5:18:3.") from None
    return Stretch(parse_position(end), length_mm, diameter_mm)


def _dismissal(text: str) -> Dismissal:
    if text.count(":") < 2:
        raise InputError(f"{text!r} is not KIND:R,A,S:REASON, as in lesion:-26.1,174.8,124.5:motion.")
    kind, position, reason = text.split(":", 2)
    return Dismissal(cast(Any, kind.strip().lower()), parse_position(position), reason)


def _named_position(setting: Setting, text: str) -> tuple[str, Position]:
    typed, _, position = text.partition("=")
    name = next((each for each in setting.choices if each.lower() == typed.strip().lower()), None)
    if name is None:
        raise InputError(
            f"{text!r} names no {setting.label.lower()}. "
            f"Write NAME=R,A,S, where NAME is one of {', '.join(setting.choices)}."
        )
    return name, parse_position(position)

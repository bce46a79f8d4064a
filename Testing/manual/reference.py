"""The reference's tables, from the code. A page asks for one with `<!-- generated: NAME -->` and `<!-- end -->`."""

import ast
import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import import_module
from itertools import pairwise
from textwrap import dedent
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer

import CoronaryTopologyLib as library
from CoronaryTopologyLib.cli.main import app
from CoronaryTopologyLib.cli.options import TYPED_AS
from CoronaryTopologyLib.cohort.comparison.values import MethodComparison
from CoronaryTopologyLib.decision.doubts import DOUBTS
from CoronaryTopologyLib.mending.findings import Change, Guess, Join, Refinement
from CoronaryTopologyLib.metrics.table import METRICS, Metrics
from CoronaryTopologyLib.settings import SETTINGS, Position
from Testing.benchmarks.tables import markdown
from Testing.shared_data import ROOT

PAGES = sorted((ROOT / "docs" / "reference").glob("*.md"))
TRAINING = ("fit", "study", "nnunet", "stats", "perturb", "published")
PUBLIC_MEMBERS = {
    library.Mask: ("from_array", "array", "affine", "spacing_mm", "save"),
    library.Image: ("from_array",),
    library.Result: ("findings_frame", "centreline_frame", "figures"),
    MethodComparison: ("scores_frame", "pairs_frame", "cases_frame", "figures", "latex"),
}
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def renewed(page):
    return _BLOCK.sub(lambda at: f"{at[1]}\n{TABLES[at[2]]()}\n\n{at[3]}", page.read_text(encoding="utf-8"))


@cache
def commands():
    """By how each is typed."""
    found = {f"coronary-topology {name}": each for name, each in typer.main.get_command(app).commands.items()}
    for name in TRAINING:
        module = import_module(f"training.{name}" + ".__main__" * (name == "nnunet"))
        found[f"python -m training.{name}"] = typer.main.get_command(module.app)
    return found


def _commands():
    sections = []
    for typed, command in commands().items():
        own = [each for each in command.params if each.name not in SETTINGS or "training" in typed]
        hints = {name: each.annotation for name, each in inspect.signature(command.callback).parameters.items()}
        rows = [(_typed(each), _cell(each.help), _values(each, hints[each.name])) for each in own]
        settings = ", ".join(f"`{each.opts[0]}`" for each in command.params if each not in own)
        parts = [f"## {typed.split()[-1]}", inspect.cleandoc(command.help)]
        parts += [f"`{typed}`", markdown(("Argument", "Meaning", "Default, or choices"), *rows)]
        sections += [*parts, *[f"[Settings](settings.md): {settings}."] * bool(settings)]
    return "\n\n".join(sections)


def _typed(parameter):
    if parameter.param_type_name == "argument":
        return f"`{parameter.metavar or parameter.name.upper()}`"
    return ", ".join(f"`{flag}`" for flag in (*parameter.opts, *parameter.secondary_opts))


def _values(parameter, hint):
    default = parameter.default
    shown = "" if default is None or default is False else "on" if default is True else f"`{default}`"
    others = [f"`{each}`" for each in _choices(hint) if each != default]
    return "; ".join(filter(None, ["required" if parameter.required else shown, ", ".join(others)]))


def _choices(hint):
    return get_args(hint) if get_origin(hint) is Literal else [each for at in get_args(hint) for each in _choices(at)]


def _settings():
    sections = []
    for group in dict.fromkeys(each.group for each in SETTINGS.values()):
        rows = [_setting(name, each) for name, each in SETTINGS.items() if each.group == group]
        sections += [f"## {group}", markdown(("Option", "In Python", "Meaning", "Values", "Default"), *rows)]
    return "\n\n".join(sections)


def _setting(name, setting):
    values = ", ".join(setting.choices)
    if setting.form == "number":
        values = "{:g} to {:g}".format(*setting.limits)
    elif setting.form in TYPED_AS:
        values = f"`{TYPED_AS[setting.form][1]}` {values}".strip()
    flag = setting.flag or f"--{name.replace('_', '-')}"
    return f"`{flag}`", f"`{name}`", setting.help, values, getattr(library.Settings(), name) or ""


def _metrics():
    rows = [(f"`{key}`", each.heading, each.better or "", each.meaning) for key, each in METRICS.items()]
    return markdown(("Key", "Name", "Better", "Meaning"), *rows)


def _doubts():
    effects = {"voids": "rules out both", "hides": "rules out negative", "note": "a note"}
    words = {"artery": "ARTERY", "vessel": "the ARTERY", "mask": "X", "ct": "Y"}

    def sentence(kind):
        return re.sub(r"\{(\w+)(:.*?)?\}", lambda at: "N" if at[2] else words.get(at[1], at[1].upper()), kind.sentence)

    rows = [(f"`{code}`", each.scope, effects[each.gravity], sentence(each)) for code, each in DOUBTS.items()]
    return markdown(("Code", "Bears on", "Effect", "It says"), *rows)


def _functions():
    found = [each for name in library.__all__ if inspect.isfunction(each := getattr(library, name))]
    return "\n\n".join(f"### {each.__name__}\n\n`{_call(each)}`\n\n{inspect.getdoc(each)}" for each in found)


def _members():
    rows = []
    for owner, names in PUBLIC_MEMBERS.items():
        for name in names:
            member = getattr(owner, name)
            call = _call(member) if inspect.isroutine(member) and callable(member) else name
            rows.append((f"`{owner.__name__}.{call}`", _cell(inspect.getdoc(member))))
    return markdown(("Name", "Gives"), *rows)


def _call(function):
    """Its signature as the source has it, without the types."""
    arguments = _source(function).args
    arguments.args = [each for each in arguments.args if each.arg not in ("self", "cls")]
    for each in (*arguments.args, *arguments.kwonlyargs):
        each.annotation = None
    return f"{function.__name__}({ast.unparse(arguments)})"


def _source(thing):
    return ast.parse(dedent(inspect.getsource(thing))).body[0]


def _records(*records):
    sections = []
    for record in records:
        hints, notes = get_type_hints(record), _field_notes(record)
        stored = [each.name for each in fields(record) if each.metadata.get("stored", True)]
        rows = [(f"`{name}`", _kind(hints[name], records), notes.get(name, "")) for name in stored]
        written = ast.get_docstring(_source(record))
        sections += [f"### {record.__name__}", *filter(None, [written]), markdown(("Key", "Holds", "Notes"), *rows)]
    return "\n\n".join(sections)


def _field_notes(record):
    pairs = pairwise(_source(record).body)
    documented = (each for each in pairs if isinstance(each[0], ast.AnnAssign) and isinstance(each[1], ast.Expr))
    return {field.target.id: _cell(note.value.value) for field, note in documented}


def _kind(hint, linked):
    origin, parts = get_origin(hint), [each for each in get_args(hint) if each not in (..., type(None))]
    if hint == Position:
        return "position"
    if origin is Literal:
        return ", ".join(f"`{each}`" for each in parts)
    if origin is dict:
        return f"{_kind(parts[1], linked)}, by name"
    if origin in (list, tuple):
        return f"{'list' if len(parts) == 1 else 'pair'} of {_kind(parts[0], linked)}"
    if origin:
        return _kind(parts[0], linked)
    if hint in (library.Settings, Metrics):
        return f"[{hint.__name__}]({hint.__name__.lower()}.md)"
    plain = {float: "number", int: "integer", str: "text", bool: "true or false", Any: "JSON"}
    return f"[{hint.__name__}](#{hint.__name__.lower()})" if hint in linked else plain.get(hint, hint.__name__)


def _within(hint):
    """The records that a type holds, itself first."""
    if hint in (library.Settings, Metrics):
        return []
    if not is_dataclass(hint):
        return [each for part in get_args(hint) for each in _within(part)]
    return [hint, *(each for part in get_type_hints(hint).values() for each in _within(part))]


def _cell(text):
    return " ".join((text or "").split()).replace("|", r"\|")


TABLES = {
    "commands": _commands,
    "settings": _settings,
    "metrics": _metrics,
    "doubts": _doubts,
    "functions": _functions,
    "members": _members,
    "values": lambda: _records(
        library.Repair, Join, Refinement, Change, library.Trace, Guess, library.Stretch, library.Dismissal
    ),
    "result": lambda: _records(*dict.fromkeys(_within(library.Result))),
}

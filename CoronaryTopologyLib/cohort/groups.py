"""Subgroups of a cohort, from a table that describes its cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..tables import UNDEFINED, Row, column_name, read_table
from .files import composed, listing, natural_order
from .pairing import CASE_ALIASES, name_key

MOST_SUBGROUPS = 8
NOT_GIVEN = "not given"
IDENTIFIERS = {"names", "initials", "id", "mrn", "accession", "birth", "dob"}

_NUMBERED = re.compile(r"\D*(\d+)\D*")


@dataclass(frozen=True)
class Groups:
    labels: dict[str, dict[str, str]]
    """By column, and then by case. Every case has one."""
    notes: tuple[str, ...] = ()

    def subgroups(self, column: str) -> dict[str, set[str]]:
        cases = defaultdict(set)
        for case, label in self.labels[column].items():
            cases[label].add(case)
        return {label: cases[label] for label in sorted(cases, key=lambda at: (at == NOT_GIVEN, natural_order(at)))}


def read_groups(path: Path, cases: Sequence[str], by: Sequence[str] = ()) -> Groups:
    """With no `by`, every column that has few enough values among these cases, and does not tell patients apart."""
    wanted = list(map(column_name, by))
    table = read_table(path, ("case", *wanted), (), CASE_ALIASES)
    rows, notes = _rows_of(cases, table.rows), list(table.notes)
    if not (named := [row["case"] for row in table.rows if row["case"]]):
        raise InputError(f"The column case of {path} is empty. Name each row's case in it.")
    if not rows:
        raise InputError(
            f"{path} describes none of the cases. It names {listing(named)}, "
            f"and the masks are {listing(list(cases))}. Name them alike."
        )
    if lacking := [case for case in cases if case not in rows]:
        notes.append(f"Cases that {path.name} does not describe: {len(lacking):,} ({listing(lacking)}).")
    if renamed := [case for case in rows if composed(rows[case][0]["case"]) != case]:
        example = f"{rows[renamed[0]][0]['case']} is {renamed[0]}"
        notes.append(f"Cases found in {path.name} by their number alone: {len(renamed):,} ({example}).")
    labels = {}
    for column in wanted or [each for each in table.columns if each != "case"]:
        given = _labels(rows, column)
        if not wanted and _tells_patients_apart(column, table.rows):
            notes.append(f"The column {column} may tell patients apart, so it is left out; --group-by takes it anyway.")
        elif not wanted and not 0 < len(set(given.values())) <= MOST_SUBGROUPS:
            notes.append(f"The column {column} has no values, or too many, for subgroups; --group-by takes it anyway.")
        else:
            labels[column] = {case: given.get(case, NOT_GIVEN) for case in cases}
    if not labels:
        raise InputError(
            f"{path} has no column with up to {MOST_SUBGROUPS} values that cases share. Name one with --group-by."
        )
    return Groups(labels, tuple(notes))


def _tells_patients_apart(column: str, rows: Sequence[Row]) -> bool:
    """Most values belong to one case or two, as a patient may have two scans. Its heading counts too."""
    words = column.split("_")
    if column in CASE_ALIASES or IDENTIFIERS.intersection(words) or any(word.endswith("name") for word in words):
        return True
    values = {composed(row["case"]): name_key(row[column]) for row in rows}
    counts = Counter(value for value in values.values() if value not in UNDEFINED - {"none"})
    few = 2 if sum(len(value) > 1 for value in counts) > 2 else 1  # a yes and a no, or grades of one digit, name nobody
    return 2 * sum(count for count in counts.values() if count <= few) > counts.total()


def _rows_of(cases: Sequence[str], rows: Sequence[Row]) -> dict[str, list[Row]]:
    """A spreadsheet drops leading zeros, and nnU-Net adds a prefix: a bare 7 is ImageCAS_007, if no other case is."""
    numbers = {case: name_key(match[1]) for case in cases if (match := _NUMBERED.fullmatch(case))}
    counts = Counter(numbers.values())
    by_number = {number: case for case, number in numbers.items() if counts[number] == 1}
    known, named = set(cases), {composed(row["case"]) for row in rows}
    found = defaultdict(list)
    for row in rows:
        if (name := composed(row["case"])) in known:
            found[name].append(row)
        elif (case := by_number.get(name_key(name))) and case not in named:
            found[case].append(row)
    return dict(found)


def _labels(rows: dict[str, list[Row]], column: str) -> dict[str, str]:
    """`Left` and `left` are one subgroup, as most often spelt, and so are 1 and 1.0."""
    texts = Counter(row[column] for each in rows.values() for row in each)
    spelling = {name_key(text): text for text, _ in reversed(texts.most_common())}
    labels = {}
    for case, (first, *others) in rows.items():
        key = name_key(first[column])
        for row in others:
            if name_key(row[column]) != key:
                raise row.error(column, f"contradicts line {first.line} on case {case}. Keep one of the two")
        if key not in UNDEFINED - {"none"}:  # a case's disease may be none
            labels[case] = key if re.fullmatch(r"-?[\d.]+", key) else spelling[key]
    return labels

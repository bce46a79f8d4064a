"""docs/validation.md, from the outcomes of every check."""

import re
from collections import Counter
from pathlib import Path
from string import Template

from CoronaryTopologyLib.decision.doubts import DOUBTS
from Testing.benchmarks.tables import markdown
from Testing.shared_data import ROOT
from Testing.validation.floors import FIGURES, FLOORS, figures, tally

PAGE = ROOT / "docs" / "validation.md"


def checks_table(outcomes, is_real):
    tallies, rows = tally(outcomes), []
    for what in sorted(tallies, key=list(FLOORS).index):
        floor = FLOORS[what]
        bounds = f"{floor.real if is_real else floor.phantoms:.0%}" + f" to {floor.ceiling:.0%}" * (floor.ceiling < 1)
        rows.append((what, "{} of {}".format(*tallies[what]), bounds))
    rows += [(what, f"{value:.2f}", FIGURES[what].words) for what, value in figures(outcomes).items()]
    return markdown(("Check", "Holds", "Floor"), *rows)


def of_trees(real, phantoms):
    counts = [Counter((each.doubt, bool(each.holds)) for each in outcomes) for outcomes in (real, phantoms)]
    rows = [(f"`{code}`", *(each[code, helps] for each in counts for helps in (True, False))) for code in DOUBTS]
    header = "Doubt", "Real: helps", "Real: harms", "Phantoms: helps", "Phantoms: harms"
    doubts = markdown(header, *(row for row in rows if any(row[1:])))
    return {"real": checks_table(real, True), "phantoms": checks_table(phantoms, False), "doubts": doubts}


def of_flow(tubes, stents):
    return {"tubes": tubes, "stents": stents}


def of_ct(scan, real, phantoms, part="ct"):
    return {
        f"{part}_scan": checks_table(scan, True),
        f"{part}_real": checks_table(real, True),
        f"{part}_phantoms": checks_table(phantoms, False),
    }


def of_gaps(gaps, network):
    readings, joins = "\n\n".join(gaps[:2]), "\n\n".join(gaps[2:4])
    return {"readings": readings, "joins": joins, "after_repair": gaps[4], "network": network[0]}


def write(tables):
    """A section whose tables are not among these stays as the page has it."""
    old, new = (_sections(path) for path in (PAGE, Path(__file__).with_name("template.md")))
    for heading, text in new.items():
        is_measured = set(Template(text).get_identifiers()) <= set(tables)
        new[heading] = Template(text).substitute(tables) if is_measured else old.get(heading, "")
    PAGE.write_text("".join(new.values()), encoding="utf-8")


def _sections(path):
    return {each.partition("\n")[0]: each for each in re.split(r"(?m)^(?=## )", path.read_text(encoding="utf-8"))}

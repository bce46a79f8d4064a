"""docs/validation.md, from the outcomes of every check."""

import re
from collections import Counter
from pathlib import Path
from string import Template

from CoronaryTopologyLib.decision.doubts import DOUBTS
from Testing.benchmarks.tables import markdown
from Testing.shared_data import ROOT
from Testing.validation.floors import FLOORS

PAGE = ROOT / "docs" / "validation.md"


def tally(outcomes):
    """For each check, how many cases it held in and how many there were."""
    held, counts = Counter(each.what for each in outcomes if each.holds), Counter(each.what for each in outcomes)
    return {what: (held[what], count) for what, count in counts.items()}


def checks_table(outcomes, is_real):
    tallies, rows = tally(outcomes), []
    for what in sorted(tallies, key=list(FLOORS).index):
        floor = FLOORS[what]
        bounds = f"{floor.real if is_real else floor.phantoms:.0%}" + f" to {floor.ceiling:.0%}" * (floor.ceiling < 1)
        rows.append((what, "{} of {}".format(*tallies[what]), bounds))
    return markdown(("Check", "Holds", "Floor"), *rows)


def doubts_table(real, phantoms):
    counts = [Counter((each.doubt, bool(each.holds)) for each in outcomes) for outcomes in (real, phantoms)]
    rows = [(f"`{code}`", *(each[code, helps] for each in counts for helps in (True, False))) for code in DOUBTS]
    header = "Doubt", "Real: helps", "Real: harms", "Phantoms: helps", "Phantoms: harms"
    return markdown(header, *(row for row in rows if any(row[1:])))


def page(real, phantoms, tubes, gaps, network):
    flow = (ROOT / "docs" / "flow.md").read_text(encoding="utf-8")
    return Template(Path(__file__).with_name("template.md").read_text(encoding="utf-8")).substitute(
        real=checks_table(real, True),
        phantoms=checks_table(phantoms, False),
        doubts=doubts_table(real, phantoms),
        flow_3d=re.search(r"\*\*(Where FFR is read.*?)\*\*", flow)[1],
        tubes=tubes[0],
        stents=tubes[1],
        readings="\n\n".join(gaps[:2]),
        joins="\n\n".join(gaps[2:4]),
        after_repair=gaps[4],
        network=network[0],
    )

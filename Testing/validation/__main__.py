"""Measure all our accuracy, and write docs/validation.md. Each miss goes to stderr.

Name parts to measure only those, and keep the rest of the page: `python -m Testing.validation ct gaps`.
To develop a rule, give hearts too: `python -m Testing.validation ct 1 2 3 patient-10`. That writes no page.
"""

import sys
import zlib
from collections import Counter

import numpy as np
from joblib import Parallel, delayed

from Testing.benchmarks import gaps, network_gaps, stenoses
from Testing.shared_data import DATA, THIN_HEARTS
from Testing.validation import ct_checks, drawing_checks, flow_checks, lesion_checks, page, tree_checks
from Testing.validation.floors import shortfalls, shortfalls_of_repair
from Testing.validation.hearts import PHANTOM_SEEDS, REAL_TREES, Outcome, is_phantom

CHECKS = {"trees": (tree_checks, lesion_checks, flow_checks), "ct": (ct_checks,), "drawing": (drawing_checks,)}


def outcomes_of(checks, heart):
    """Each check has its own random numbers, so that adding one moves no other's cases."""
    outcomes = []
    for check in checks:
        random = np.random.default_rng(zlib.crc32(f"{heart} {check.__name__}".encode()))
        outcomes += [Outcome(*each) for each in check(heart, random)]
    for each in outcomes:
        if not each.holds:
            print(f"Not so: {each.what}. {each.case}", file=sys.stderr, flush=True)
    return outcomes


def outcomes_of_all(part, hearts):
    def checks(heart):
        return [check for each in CHECKS[part] for check in (each.REAL_CHECKS, each.PHANTOM_CHECKS)[is_phantom(heart)]]

    found = Parallel(n_jobs=-1)(delayed(outcomes_of)(checks(heart), heart) for heart in hearts)
    return [each for outcomes in found for each in outcomes]


def count_gaps(seed):
    return gaps.count_case(gaps.case_of(seed))


def measure_trees():
    real, phantoms = outcomes_of_all("trees", REAL_TREES), outcomes_of_all("trees", PHANTOM_SEEDS)
    return page.of_trees(real, phantoms), shortfalls(real, True) + shortfalls(phantoms, False)


def measure_flow():
    return page.of_flow(*stenoses.tables()), []


def measure_ct():
    scan = outcomes_of(ct_checks.SCAN_CHECKS, "mesenteric")
    real, phantoms = outcomes_of_all("ct", THIN_HEARTS), outcomes_of_all("ct", PHANTOM_SEEDS)
    return page.of_ct(scan, real, phantoms), shortfalls(scan + real, True) + shortfalls(phantoms, False)


def measure_drawing():
    scan, real = outcomes_of(drawing_checks.SCAN_CHECKS, "mesenteric"), outcomes_of_all("drawing", THIN_HEARTS)
    phantoms = outcomes_of_all("drawing", PHANTOM_SEEDS[: drawing_checks.PHANTOMS])
    return page.of_ct(scan, real, phantoms, "drawing"), shortfalls(scan + real, True) + shortfalls(phantoms, False)


def measure_gaps():
    seeds = range(gaps.FIRST_SEED, gaps.FIRST_SEED + gaps.HEARTS)
    counts = sum(Parallel(n_jobs=-1)(delayed(count_gaps)(each) for each in seeds), Counter())
    return page.of_gaps(list(gaps.tables(counts)), list(network_gaps.tables())), shortfalls_of_repair(counts)


PARTS = {
    "trees": measure_trees,
    "flow": measure_flow,
    "ct": measure_ct,
    "drawing": measure_drawing,
    "gaps": measure_gaps,
}


def main(words):
    if not DATA.is_dir():
        sys.exit(f"There is no real test data at {DATA}. Set CORONARY_TEST_DATA.")
    parts = [each for each in words if each in PARTS]
    if hearts := [int(each) if each.isdigit() else each for each in words if each not in PARTS]:
        for part in parts or ["trees"]:
            print(page.checks_table(outcomes_of_all(part, hearts), not is_phantom(hearts[0])))
        return
    short = []
    for part in parts or PARTS:
        tables, under = PARTS[part]()
        page.write(tables)
        short += under
    if short:
        sys.exit("Under its floor:\n" + "\n".join(short))


if __name__ == "__main__":
    main(sys.argv[1:])

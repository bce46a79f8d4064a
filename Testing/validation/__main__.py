"""Measure all our accuracy, and write docs/validation.md. Each miss goes to stderr.

To develop a rule, give hearts: `python -m Testing.validation 1 2 3 patient-10`. That prints, and writes no page.
"""

import sys
import zlib
from collections import Counter

import numpy as np
from joblib import Parallel, delayed

from Testing.benchmarks import gaps, network_gaps, stenoses
from Testing.shared_data import DATA
from Testing.validation import flow_checks, lesion_checks, tree_checks
from Testing.validation.floors import falls_short, shortfalls_of_repair
from Testing.validation.hearts import PHANTOM_SEEDS, REAL_TREES, Outcome, is_phantom
from Testing.validation.page import PAGE, checks_table, page, tally


def outcomes_of(heart):
    """Each check has its own random numbers, so that adding one moves no other's cases."""
    outcomes = []
    for module in (tree_checks, lesion_checks, flow_checks):
        for check in module.PHANTOM_CHECKS if is_phantom(heart) else module.REAL_CHECKS:
            random = np.random.default_rng(zlib.crc32(f"{heart} {check.__name__}".encode()))
            outcomes += [Outcome(*each) for each in check(heart, random)]
    for each in outcomes:
        if not each.holds:
            print(f"Not so: {each.what}. {each.case}", file=sys.stderr, flush=True)
    return outcomes


def count_gaps(seed):
    return gaps.count_case(gaps.case_of(seed))


def listed(tables):
    return list(tables())


def in_parallel(function, items):
    return Parallel(n_jobs=-1)(delayed(function)(each) for each in items)


def outcomes_of_all(hearts):
    return [each for outcomes in in_parallel(outcomes_of, hearts) for each in outcomes]


def main(chosen):
    if not DATA.is_dir():
        sys.exit(f"There is no real test data at {DATA}. Set CORONARY_TEST_DATA.")
    if chosen:
        hearts = [int(each) if each.isdigit() else each for each in chosen]
        print(checks_table(outcomes_of_all(hearts), not is_phantom(hearts[0])))
        return
    real, phantoms = outcomes_of_all(REAL_TREES), outcomes_of_all(PHANTOM_SEEDS)
    counts = sum(in_parallel(count_gaps, range(gaps.FIRST_SEED, gaps.FIRST_SEED + gaps.HEARTS)), Counter())
    tubes, network = in_parallel(listed, (stenoses.tables, network_gaps.tables))
    PAGE.write_text(page(real, phantoms, tubes, list(gaps.tables(counts)), network), encoding="utf-8")
    short = shortfalls_of_repair(counts) + [
        f"{what}, on {'real trees' if outcomes is real else 'phantoms'}"
        for outcomes in (real, phantoms)
        for what, (held, count) in tally(outcomes).items()
        if falls_short(what, held, count, outcomes is real)
    ]
    if short:
        sys.exit("Under its floor:\n" + "\n".join(short))


if __name__ == "__main__":
    main(sys.argv[1:])

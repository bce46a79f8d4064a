"""Every analysis, in the report's order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .adjusted import adjusted
from .answer import Answer, LeftOut
from .cases import Cases
from .independence import hidden_breaks, independence
from .losses import losses, same_branches
from .main_table import main_table
from .perfusion import perfusion
from .quartiles import quartiles
from .sweep import sweep
from .two_cohorts import two_cohorts

# Key in stats.json: the question, and what the paper found on its own data.
QUESTIONS = {
    "main": ("How does each model score?", "recall losses add about 10 points of agreement"),
    "independence": ("Is BCS new information?", "78.7% unexplained; r = 0.45 with Dice and −0.07 with β0"),
    "hidden_breaks": ("Where does a good Dice hide a poor BCS?", ""),
    "quartiles": ("Does BCS track the side of 0.80?", "in severe cases, 80.6% to 90.0%, odds ratio 2.16 [1.23, 4.18]"),
    "gee": ("Does BCS predict the wrong side of 0.80, given the other metrics?", "0.81, p = 0.002"),
    "perfusion": ("Does the perfused fraction predict it better?", ""),
    "losses": ("Do the {} differ?", "Skeleton Recall leaves 2.94 more pieces than soft-BCS"),
    "same_branches": ("Do the {} find the same branches?", "−0.0037 [−0.009, 0.002]"),
    "sweep": ("Does their order by BCS depend on δ and l?", "the order does not change"),
    "two_cohorts": ("What changes in another cohort?", "on ASOCA, Dice falls by 31 to 39 points and BCS does not"),
}
OF_LOSSES = ("main", "losses", "same_branches", "sweep")


@dataclass(frozen=True)
class Section:
    key: str
    question: str
    paper: str
    answer: Answer | None
    left_out: str = ""


def analyse(cases: Cases, other: Cases | None = None) -> list[Section]:
    analyses: dict[str, Callable[[Cases], Answer]] = {
        "main": main_table,
        "independence": independence,
        "hidden_breaks": hidden_breaks,
        "quartiles": quartiles,
        "gee": adjusted,
        "perfusion": perfusion,
        "losses": losses,
        "same_branches": same_branches,
        "sweep": sweep,
        "two_cohorts": partial(two_cohorts, other=other),
    }
    sections = []
    for key, analysis in analyses.items():
        question, paper = QUESTIONS[key]
        if cases.by != "loss" and key in OF_LOSSES:
            paper = ""
        try:
            sections.append(Section(key, question.format(cases.plural), paper, analysis(cases)))
        except LeftOut as reason:
            sections.append(Section(key, question.format(cases.plural), paper, None, str(reason)))
    return sections

"""`compare`: from methods' folders to their tables, for the command and for Python."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from ...errors import InputError
from ...outputs import claimed
from ...progress import Progress, silent
from ...settings import Settings
from ..cases_table import cohort_files
from ..executors import Executor, choose_executor
from ..groups import read_groups
from ..measures import chosen_measures
from ..methods import baselines_of, find_runs, pair_methods
from ..pages.wording import void_predictions
from ..runner import run_cohort
from ..scoring import Scoring
from .export import FILES, write_comparison
from .values import MethodComparison, Question

Location = str | PathLike[str]


def compare(
    methods: Mapping[str, Location | Sequence[Location]] | Location,
    references: Location | None = None,
    out: Location | None = None,
    *,
    metrics: str | Iterable[str] = (),
    baseline: str | None = None,
    intervals: bool = False,
    groups: Location | None = None,
    group_by: Sequence[str] = (),
    common_cases: bool = False,
    jobs: int = 1,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    progress: Progress = silent,
) -> MethodComparison:
    """Compare methods on the same cases, as `coronary-topology compare` does with the options of these names.

    `methods` gives each name its folder, or a list of its seeds' folders; or it is a study's folder, which brings its
    own `references`. With `out`, the command's files are written there, and a later call resumes from them.
    """
    named = methods.items() if isinstance(methods, Mapping) else [("", methods)]
    given = [
        (name, Path(folder).expanduser())
        for name, own in named
        for folder in ([own] if isinstance(own, str | PathLike) else own)
    ]
    question = Question(
        methods=given,
        references=Path(references) if references else None,
        metrics=[metrics] if isinstance(metrics, str) else list(metrics),
        baseline=baseline,
        intervals=intervals,
        groups=Path(groups) if groups else None,
        group_by=[group_by] if isinstance(group_by, str) else group_by,
        common_cases=common_cases,
    )
    with ExitStack() as stack:
        folder = Path(out or stack.enter_context(TemporaryDirectory()))
        return answer(question, folder, Scoring(settings=settings), choose_executor(jobs), progress)


def answer(
    question: Question,
    out: Path,
    scoring: Scoring,
    executor: Executor,
    progress: Progress,
    warn: Callable[[str], None] = lambda note: None,
) -> MethodComparison:
    """`warn` hears each note as soon as it is known."""
    keys, runs = chosen_measures(question.metrics), find_runs(question.methods)
    if question.group_by and not question.groups:
        raise InputError("--group-by names a column of the file given with --groups. Give that too.")
    baselines, folders = baselines_of(runs, question.baseline), [folder for _, folder in question.methods]
    of_studies = [each for name, folder in question.methods if not name and (each := folder / "references").is_dir()]
    if not runs or not (references := question.references or next(iter(of_studies), None)):
        raise InputError("Give one method or more, and the folder of their references with --references.")
    files = cohort_files(out, [question.groups, references, question.myocardium, *folders], FILES)
    pairing = pair_methods(runs, references, question.myocardium, common_only=question.common_cases)
    cases = list(dict.fromkeys(pair.case for pair in pairing.pairs))
    groups = read_groups(question.groups, cases, question.group_by) if question.groups else None
    notes = [*pairing.notes, *(groups.notes if groups else ())]
    for note in notes:
        warn(note)
    with claimed(out):
        outcomes = run_cohort(pairing.pairs, out, scoring, executor=executor, progress=progress)
        for note in (void := void_predictions(outcomes)):
            warn(note)
        found = MethodComparison(outcomes, notes + void, keys, baselines, question.intervals, groups, pairing.left_out)
        write_comparison(found, files)
    return found

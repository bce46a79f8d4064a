"""Which prediction goes with which reference."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

from ..errors import InputError
from ..tables import Cell, Row, read_table
from ..volumes.formats import MASKS_ONLY, volume_ending
from .files import (
    NNUNET_CHANNEL,
    case_name,
    composed,
    find_ctas,
    find_masks,
    find_myocardia,
    listing,
    natural_order,
    no_masks,
)
from .nnunet import find_predictions
from .reviews import Standing

NAMED_COLUMNS = ("method", "backbone", "loss")
PRODUCER_COLUMNS = (*NAMED_COLUMNS, "seed")
ROLES = ("prediction", "reference", "myocardium", "cta")
LIST_COLUMNS = ("case", "reference", "myocardium", "cta", "series", *PRODUCER_COLUMNS)
CASE_ALIASES = dict.fromkeys(("case_id", "patient", "patient_id", "subject", "subject_id", "scan_id", "id"), "case")
PATH_ALIASES = {
    **dict.fromkeys(("pred", "prediction_path", "predictions"), "prediction"),
    **dict.fromkeys(("ref", "label", "gt", "reference_path", "references"), "reference"),
}


@dataclass(frozen=True)
class Producer:
    """What made a prediction. All is empty for a plain folder."""

    backbone: str = ""
    loss: str = ""
    seed: str = ""
    method: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.method, self.backbone, self.loss, self.seed and f"seed {self.seed}")))


@dataclass(frozen=True)
class Pair:
    """One row of a cohort."""

    case: str
    prediction: Path | None
    reference: Path | None = None
    myocardium: Path | None = None
    producer: Producer = Producer()
    problem: str = ""
    """Why this pair cannot be scored, if that is known beforehand."""
    cta: Path | None = None
    series: str | None = None
    """Which of the CTA's DICOM series."""
    notes: tuple[str, ...] = ()
    """Sentences on how its files came about, for its result's warnings."""
    standing: Standing = field(default_factory=Standing, compare=False)
    is_correction: bool = False
    """The prediction is the mask that the standing correction brings."""

    @property
    def inputs(self) -> dict[str, Path]:
        """By role."""
        return {role: path for role in ROLES if (path := getattr(self, role))}

    @property
    def names(self) -> dict[str, Cell]:
        """The cells that tell its row from the others."""
        return {"case": self.case, **asdict(self.producer)}

    def __str__(self) -> str:
        return f"{self.case} ({self.producer})" if self.producer != Producer() else self.case


@dataclass(frozen=True)
class Pairing:
    pairs: tuple[Pair, ...]
    notes: tuple[str, ...] = ()
    left_out: int = 0
    """Cases that have no pair because only some methods predicted them."""


def pair_cases(predictions: Path, references: Path | None, myocardia: Path | None = None) -> Pairing:
    """Pair one mask, a folder of masks, a study's output or a CSV of paths with the references."""
    if not predictions.exists():
        raise InputError(f"{predictions} does not exist. Check the path.")
    if predictions.is_file() and (volume_ending(predictions) or predictions.suffix.lower() in MASKS_ONLY):
        case = case_name(predictions)
        pairing = pair_files({case: predictions}, references, myocardia)
        return Pairing(tuple(pair for pair in pairing.pairs if pair.prediction))
    if predictions.is_file():
        table = read_table(predictions, ("prediction",), LIST_COLUMNS, CASE_ALIASES | PATH_ALIASES)
        pairing = complete(_listed_pairs(predictions, table.rows), [], references, myocardia)
        return replace(pairing, notes=table.notes + pairing.notes)
    producers = study_producers(predictions)
    if producers and references is None and (predictions / "references").is_dir():
        references = predictions / "references"
    pairs, notes = [], []
    for producer, folder in (producers or {Producer(): predictions}).items():
        masks, remarks = find_predictions(folder)
        pairs += [Pair(case, path, producer=producer) for case, path in masks.items()]
        notes += remarks
    if not pairs:
        raise no_masks(predictions)
    pairing = complete(pairs, list(producers), references, myocardia)
    return replace(pairing, notes=(*notes, *pairing.notes))


def with_ctas(pairing: Pairing, ctas: Path | None, series: str | None = None) -> Pairing:
    """Each pair gets its case's CTA from the folder, unless it has one. For one case, `ctas` may be the CTA."""
    cases = list(dict.fromkeys(pair.case for pair in pairing.pairs if pair.prediction))
    found = {} if ctas is None or (ctas.is_file() and len(cases) == 1) else find_ctas(ctas)
    if ctas and len(cases) == 1 and not found:
        found = {cases[0]: ctas}
    pairs = [
        replace(pair, cta=pair.cta or found.get(_spelt_as(pair.case, found)), series=pair.series or series)
        for pair in pairing.pairs
    ]
    if not any(pair.cta for pair in pairs):
        if ctas:
            raise InputError(
                f"No mask has a CTA in {ctas}. The masks' cases are {listing(cases)}, and the CTAs' are "
                f"{listing(list(found)) or 'none'}. Name them alike, or list the files in a CSV."
            )
        if series:
            raise InputError("--series picks a series of each CTA. Give their folder with --cta.")
        return pairing
    without = list(dict.fromkeys(pair.case for pair in pairs if pair.prediction and not pair.cta))
    notes = [f"There is no CTA for case {listing(without)}; those masks are not checked against one."] * bool(without)
    return replace(pairing, pairs=tuple(pairs), notes=(*pairing.notes, *notes))


def pair_files(predictions: Mapping[str, Path], references: Path | None, myocardia: Path | None = None) -> Pairing:
    """Pair masks whose cases are known. For one case, the reference and the myocardium may be files."""
    return complete([Pair(case, path) for case, path in predictions.items()], [], references, myocardia)


def producers_of(rows: Sequence[Row]) -> list[Producer]:
    """Each row's producer. `Baseline` and `baseline` are one name, as most often spelt, and seed 1.0 is seed 1."""
    names = Counter(row[column] for row in rows for column in NAMED_COLUMNS)
    spelling = {name_key(name): name for name, _ in reversed(names.most_common())}
    return [
        Producer(seed=name_key(row["seed"]), **{column: spelling[name_key(row[column])] for column in NAMED_COLUMNS})
        for row in rows
    ]


def name_key(text: str) -> str:
    """The same for two ways to type one name or one number."""
    text = normalize("NFKC", text).casefold().rstrip(".")
    try:
        return f"{float(text.replace(',', '.')):.15g}"
    except ValueError:
        return text


def study_producers(folder: Path) -> dict[Producer, Path]:
    root = folder / "predictions" if (folder / "predictions").is_dir() else folder
    return {
        Producer(path.parent.parent.name, path.parent.name, path.name.removeprefix("seed-")): path
        for path in root.glob("*/*/seed-*")
        if path.is_dir()
    }


def _listed_pairs(path: Path, rows: Sequence[Row]) -> list[Pair]:
    lines: dict[tuple[str, Producer], int] = {}
    pairs = []
    for row, producer in zip(rows, producers_of(rows), strict=True):
        prediction, reference = row.path("prediction"), row.path("reference")
        named_by = reference or prediction
        case = composed(row["case"]) or (case_name(named_by) if named_by else "")
        if not case:
            raise InputError(f"{path}, line {row.line} names neither a case nor a file. Fill it in or remove it.")
        pair = Pair(case, prediction, reference, row.path("myocardium"), producer)
        pair = replace(pair, cta=row.path("cta"), series=row["series"] or None)
        if (first := lines.setdefault((case, pair.producer), row.line)) != row.line:
            raise InputError(
                f"The pairing is ambiguous in {path}: lines {first} and {row.line} are both case {pair}. "
                "Remove one, or tell them apart in the columns method, backbone, loss and seed."
            )
        pairs.append(pair)
    return pairs


def complete(pairs: list[Pair], producers: list[Producer], references: Path | None, myocardia: Path | None) -> Pairing:
    """Add the files found in the folders, and a row for each reference that a producer has not predicted."""
    cases = sorted({pair.case for pair in pairs}, key=natural_order)
    found = _lookup(references, cases, myocardium=False)
    if references and not found:
        raise no_masks(references)
    hearts = _lookup(myocardia, cases, myocardium=True)
    pairs = [_with_files(pair, found, hearts) for pair in pairs]
    if references and not any(pair.reference for pair in pairs):
        raise InputError(
            f"No prediction has a reference in {references}. The predictions' cases are {listing(cases)}, and the "
            f"references' are {listing(list(found))}. Name them alike, or list the files in a CSV."
        )
    if any(pair.reference for pair in pairs):
        pairs = [
            pair if pair.reference else replace(pair, problem=f"Case {pair.case} has no reference.") for pair in pairs
        ]
    seen = {(pair.producer, pair.case) for pair in pairs}
    for producer in {*producers, *(pair.producer for pair in pairs)}:
        pairs += [
            Pair(case, None, path, producer=producer) for case, path in found.items() if (producer, case) not in seen
        ]
    pairs.sort(key=lambda pair: (natural_order(str(pair.producer)), natural_order(pair.case)))
    without = list(dict.fromkeys(pair.case for pair in pairs if pair.prediction and not pair.myocardium))
    note = f"There is no myocardium for case {listing(without)}; those rows have no regions."
    return Pairing(tuple(pairs), (note,) if myocardia and without else ())


def _lookup(source: Path | None, cases: list[str], *, myocardium: bool) -> dict[str, Path]:
    if source is None:
        return {}
    if source.is_file() and len(cases) == 1:
        return {cases[0]: source}
    return find_myocardia(source) if myocardium else find_masks(source)


def _spelt_as(case: str, files: Mapping[str, Path]) -> str:
    """One folder alone may not tell whether _0000 is part of a case's name."""
    spellings = case, case + NNUNET_CHANNEL, case.removesuffix(NNUNET_CHANNEL)
    return next((each for each in spellings if each in files), case)


def _with_files(pair: Pair, references: Mapping[str, Path], myocardia: Mapping[str, Path]) -> Pair:
    case = _spelt_as(pair.case, references)
    reference, myocardium = pair.reference or references.get(case), pair.myocardium or myocardia.get(case)
    return replace(pair, case=case, reference=reference, myocardium=myocardium)

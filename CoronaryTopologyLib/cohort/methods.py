"""The methods of a comparison: their seeds, their pairing with one set of references, and their baselines."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from ..errors import InputError
from .files import listing, natural_order, no_masks
from .nnunet import find_predictions
from .pairing import Pair, Pairing, Producer, complete, study_producers

SEED_FOLDER = re.compile(r"seed[-_ ]?(\d+)", re.IGNORECASE)


def method_of(producer: Producer) -> str:
    """The name that its seeds share."""
    return str(replace(producer, seed=""))


def find_runs(given: Iterable[tuple[str, Path]]) -> dict[Producer, Path]:
    """Each seed of each method, with its folder. A name that comes again is another seed. A study needs no name."""
    seeds: dict[Producer, list[tuple[str, Path]]] = {}
    for typed, folder in given:
        name = normalize("NFC", " ".join(typed.split()))
        study = study_producers(folder)
        if not name and not study:
            raise InputError(
                f"{str(folder)!r} is not NAME=DIR, nor a study. Name each method, as in nnU-Net=results/fold_0."
            )
        several = len({each.backbone for each in study}) > 1
        for each in sorted(study, key=_baselines_first):
            method = Producer(each.backbone * several, each.loss, method=name)
            seeds.setdefault(method, []).append((each.seed, study[each]))
        if not study:
            seeds.setdefault(Producer(method=name), []).extend(_seeds_in(folder))
    names = [str(each).casefold() for each in seeds]
    if twin := next((each for each in seeds if names.count(str(each).casefold()) > 1), None):
        raise InputError(f"{twin} needs a name that no other method has, in any letter case.")
    return {run: folder for method, own in seeds.items() for run, folder in _numbered(method, own).items()}


def _baselines_first(producer: Producer) -> tuple:
    return natural_order(producer.backbone), producer.loss != "baseline", producer.loss, natural_order(producer.seed)


def _seeds_in(folder: Path) -> list[tuple[str, Path]]:
    """Its subfolders that are named as seeds, or else itself."""
    inside = sorted(folder.glob("*/"), key=lambda each: natural_order(each.name))
    return [(match[1], each) for each in inside if (match := SEED_FOLDER.fullmatch(each.name))] or [("", folder)]


def _numbered(method: Producer, seeds: list[tuple[str, Path]]) -> dict[Producer, Path]:
    """Folders that do not name their seeds apart are numbered in their order."""
    labels, folders = zip(*seeds, strict=True)
    if len({each.resolve() for each in folders}) < len(folders):
        raise InputError(f"{method} is given one folder twice. Give each of its seeds once.")
    if len(seeds) > 1 and len(set(filter(None, labels))) < len(seeds):
        labels = tuple(map(str, range(len(seeds))))
    return {replace(method, seed=label): folder for label, folder in zip(labels, folders, strict=True)}


def baselines_of(runs: Iterable[Producer], name: str | None) -> dict[str, str]:
    """What each other method is tested against. In a study, a loss's name stands for each backbone's own."""
    if name is None:
        return {}
    methods = list(dict.fromkeys(replace(each, seed="") for each in runs))
    wanted = normalize("NFC", " ".join(name.split())).casefold()
    if one := next((each for each in methods if str(each).casefold() == wanted), None):
        return {str(each): str(one) for each in methods if each != one}
    own = {replace(each, loss=""): each for each in methods if each.loss and each.loss.casefold() == wanted}
    if not own:
        raise InputError(f"The baseline {name!r} is none of the methods: {'; '.join(map(str, methods))}.")
    pairs = ((each, own.get(replace(each, loss=""), each)) for each in methods)
    return {str(each): str(baseline) for each, baseline in pairs if each != baseline}


def pair_methods(
    runs: Mapping[Producer, Path], references: Path, myocardia: Path | None = None, *, common_only: bool = False
) -> Pairing:
    """A pair for each run and each case that any of them predicted; or, with `common_only`, that all did."""
    pairs, notes = [], []
    for run, folder in runs.items():
        masks, remarks = find_predictions(folder)
        if not masks:
            raise no_masks(folder)
        pairs += [Pair(case, path, producer=run) for case, path in masks.items()]
        notes += remarks
    pairing = complete(pairs, [], references, myocardia)
    for run, folder in runs.items():
        own = [pair for pair in pairing.pairs if pair.producer == run and pair.prediction]
        if not any(pair.reference for pair in own):
            raise InputError(
                f"No prediction in {folder} has a reference in {references}. Its cases are "
                f"{listing([pair.case for pair in own])}. Name them as the references are named."
            )
    predicted = {pair.case for pair in pairing.pairs if pair.prediction}
    if unused := len({pair.case for pair in pairing.pairs} - predicted):
        notes.append(f"References that no method predicted, left out: {unused:,}.")
    pairs = [pair for pair in pairing.pairs if pair.case in predicted]
    if partial := dict.fromkeys(pair.case for pair in pairs if common_only and not pair.prediction):
        pairs = [pair for pair in pairs if pair.case not in partial]
        if not pairs:
            raise InputError("No case has a prediction from every method. Check the folders.")
        notes.append(f"Cases that only some methods predicted, left out: {len(partial):,} ({listing(list(partial))}).")
    order = list(runs)
    pairs.sort(key=lambda pair: order.index(pair.producer))
    return Pairing(tuple(pairs), (*notes, *pairing.notes), len(partial))

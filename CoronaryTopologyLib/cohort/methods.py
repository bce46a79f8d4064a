"""Pairing several methods' folders with one set of references."""

from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError
from .files import listing, no_masks
from .nnunet import find_predictions
from .pairing import Pair, Pairing, Producer, complete


def pair_methods(
    folders: Mapping[str, Path], references: Path, myocardia: Path | None = None, *, common_only: bool = False
) -> Pairing:
    """A pair for each method and each case that any of them predicted; or, with `common_only`, that all did."""
    pairs, notes = [], []
    for method, folder in folders.items():
        masks, remarks = find_predictions(folder)
        if not masks:
            raise no_masks(folder)
        pairs += [Pair(case, path, producer=Producer(method=method)) for case, path in masks.items()]
        notes += remarks
    pairing = complete(pairs, [], references, myocardia)
    for method, folder in folders.items():
        own = [pair for pair in pairing.pairs if pair.producer.method == method and pair.prediction]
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
    pairs.sort(key=lambda pair: list(folders).index(pair.producer.method))
    return Pairing(tuple(pairs), (*notes, *pairing.notes), len(partial))

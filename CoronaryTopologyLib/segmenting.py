"""From a CTA's file to its mask's, without doing finished work again. Torch is imported only when there is work."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from .cohort.files import composed, find_images, listing, natural_order
from .cohort.store import RECORD, content_digest, keep, read_record
from .errors import InputError, require_extra
from .outputs import SET_ASIDE, FileSet, Signature, checksum, clear_abandoned, withdraw, writing
from .progress import Progress, silent
from .segmentation.archives import parent, read_bytes
from .segmentation.models import describe_model
from .volumes.formats import is_unreadable_mask, volume_ending
from .volumes.study import Study
from .volumes.writing import write_image, write_label_map

if TYPE_CHECKING:
    from .segmentation.inference import LoadedModel

RECORDS = ".segmented"
FORMAT = 1  # of a record


@dataclass(frozen=True)
class Segmented:
    volume_ml: float
    notes: tuple[str, ...]
    reused: bool = False


class MaskMaker:
    """`on_long_run` is told, before the first scan, if a CPU will be slow over all `scans_left`."""

    def __init__(
        self,
        model: Path,
        *,
        folds: Collection[str] = (),
        mirror: bool = True,
        fast: bool = False,
        series: str | None = None,
        on_long_run: Callable[[str], None] | None = None,
    ) -> None:
        self.info = describe_model(model, folds)
        require_extra(self.info.extra, *self.info.modules)
        self.folds, self.mirror, self.fast, self.series, self.on_long_run = folds, mirror, fast, series, on_long_run
        self.scans_left = 1
        self._model: LoadedModel | None = None

    @property
    def description(self) -> str:
        return self.info.description + ", with --fast" * self.fast

    def load(self) -> "LoadedModel":
        from .segmentation.inference import LoadedModel

        self._model = self._model or LoadedModel(self.info.path, folds=self.folds, mirror=self.mirror, fast=self.fast)
        return self._model

    def write(self, cta: Path, out: Path, probability: Path | None = None, progress: Progress = silent) -> Segmented:
        """To files that the user named."""
        named = [FileSet(path, inputs=[cta], named_by_user=True) for path in (out, probability) if path]
        return self._write(self._study(cta), named, progress)

    def update(
        self, cta: Path | Study, out: Path, probability: Path | None = None, progress: Progress = silent
    ) -> Segmented:
        """Keeps a mask that this model made of this CTA, and never replaces one that someone edited or put there."""
        if kept := self.kept(cta, out, probability):
            return kept
        study = self._study(cta)
        source, sets = self._source(study), [_case_files(study.path, out, path) for path in (out, probability) if path]
        try:
            done = self._write(study, sets, progress)
        except InputError:
            if _record(out).get("source") != source:
                for each in sets:
                    withdraw(each, keep_copy=True)
            raise
        facts = {"format": FORMAT, "source": source, "volume_ml": done.volume_ml, "notes": done.notes}
        digests = {"mask": content_digest(out), "probability": content_digest(probability)}
        keep(out.parent / RECORDS / out.name, "", facts | digests)
        return done

    def kept(self, cta: Path | Study, out: Path, probability: Path | None = None) -> Segmented | None:
        """What `update` would return without segmenting."""
        clear_abandoned(out.parent / RECORDS / out.name)
        record, study = _record(out), self._study(cta)
        if not record or record["source"] != self._source(study):
            return None
        if probability and record["probability"] != content_digest(probability):
            return None
        if record["mask"] == content_digest(out):
            return Segmented(record["volume_ml"], tuple(record["notes"]), reused=True)
        if not _case_files(study.path, out, out).occupants([out.name]).refusals:
            return None
        edited = f"{out.name} has been edited since it was segmented, and is kept."
        return Segmented(record["volume_ml"], (*record["notes"], edited), reused=True)

    def _write(self, study: Study, sets: list[FileSet], progress: Progress) -> Segmented:
        """`sets` are the mask's and, if it is wanted, the probability's."""
        for each in sets:
            each.check()
        # Staging first finds an unwritable place before the network has run for an hour.
        with writing(*sets) as scratches:
            mask_file, *probability = (scratch / each.main.name for each, scratch in zip(sets, scratches, strict=True))
            progress(0, "Reading the CTA")
            image = study.cta
            progress(0, "Loading the network")
            model = self.load()
            if self.on_long_run and (warning := model.long_run_warning(image, self.scans_left)):
                self.on_long_run(warning)
            self.on_long_run = None
            found = model(image, progress, with_probability=bool(probability))
            write_label_map(found, mask_file)
            if probability and found.mask.probability:
                write_image(found.mask.probability, probability[0], found.mask.provenance)
        return Segmented(len(found.labels) * found.mask.grid.voxel_mm3 / 1000, found.mask.notes)

    def _study(self, cta: Path | Study) -> Study:
        return cta if isinstance(cta, Study) else Study(cta, self.series)

    def _source(self, study: Study) -> str:
        cta = study.path
        files = sorted(each for each in cta.rglob("[!.]*") if each.is_file()) if cta.is_dir() else [cta]
        made_from = *self.recipe, study.series, [content_digest(file) for file in files]
        return sha256(repr(made_from).encode()).hexdigest()

    @cached_property
    def recipe(self) -> tuple[list[str], bool | str]:
        """The model's checksums, and how it is run."""
        files = list(self.info.weights)
        if self.info.kind == "nnunet":
            files += [parent(parent(files[0])) / name for name in ("plans.json", "dataset.json")]
        return [sha256(read_bytes(file)).hexdigest() for file in files], "fast" if self.fast else self.mirror


def find_ctas(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Each case's CTA, and notes. A subfolder with no volume in it is taken for a DICOM series."""
    ctas = find_images(folder)
    volumes = [each for each in (*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")) if volume_ending(each)]
    for each in folder.glob("[!.]*/"):
        if each.name != SET_ASIDE and not any(volume.parent == each for volume in volumes) and any(each.glob("[!.]*")):
            if composed(each.name) in ctas:
                raise InputError(f"{each} and {ctas[composed(each.name)]} are both one case. Keep one of them there.")
            ctas[composed(each.name)] = each
    if not ctas:
        raise InputError(f"{folder} holds no CTAs. If it is one DICOM series, give a mask's file as --out.")
    others = sorted(str(each.relative_to(folder)) for each in set(volumes) - set(ctas.values()))
    notes = [f"By their names these are not CTAs, and are left out: {listing(others)}."] if others else []
    return {case: ctas[case] for case in sorted(ctas, key=natural_order)}, notes


def _record(out: Path) -> dict:
    record = read_record(out.parent / RECORDS / out.name)[1]
    whole = isinstance(record, dict) and {"source", "mask", "probability", "volume_ml", "notes"} <= record.keys()
    return record if whole and record.get("format") == FORMAT else {}


def _case_files(cta: Path, mask: Path, path: Path) -> FileSet:
    """`path` is the mask or its probability. The mask's record holds the checksums of both."""
    recorded = Signature(mask.parent / RECORDS / mask.name / RECORD, checksum(path).encode())
    return FileSet(path, inputs=[cta], signature=recorded, is_damaged=is_unreadable_mask)

"""The repair command."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..report.console import console, friendly_errors, progress_bar, warn
from ..settings import INPUTS, Setting, Settings
from . import options

LISTED_REFUSALS = 8
GUIDES = {"cta": "along the CT", "probability": "along the probability map", "shape": "by shape alone"}
NOTICE = "Research software, not a medical device."


def _bears_on_repair(setting: Setting) -> bool:
    return setting.shapes_anatomy or setting.flag == "--guessed"


@options.with_settings(_bears_on_repair)
def repair(
    mask: Annotated[
        Path, typer.Argument(metavar="MASK", help="A segmentation, a probability map, or a folder of them.")
    ],
    out: Annotated[Path, typer.Option(help="The mended mask; for a folder, a folder. Its record goes beside it.")],
    cta: Annotated[
        Path | None, typer.Option(help="The CTA; for a folder, a folder of them. Without it each width is a guess.")
    ] = None,
    drop_loose: Annotated[bool, typer.Option(help="Also remove the pieces that belong to no artery.")] = False,
    refine: Annotated[
        bool,
        typer.Option(
            help="Also redraw the mask at the CT's lumen, and follow its arteries on. This removes voxels too."
        ),
    ] = False,
    jobs: Annotated[int, typer.Option(help="For a folder: masks mended at once; -1 is one for each core.")] = 1,
    label: options.LabelOption = None,
    segment: options.SegmentOption = None,
    series: Annotated[
        str | None, typer.Option(help="The series to read from a DICOM folder.", rich_help_panel=INPUTS)
    ] = None,
    *,
    settings: Settings,
) -> None:
    """Join a segmentation's loose pieces to their arteries, along the lumen that the CT shows."""
    from ..mending.files import Options, repair_file
    from ..volumes.provenance_files import record_path

    with friendly_errors():
        if refine and cta is None:
            raise InputError("--refine redraws the mask at the lumen that the CT shows. Give --cta too.")
    chosen = Options(
        labels=tuple(label or ()),
        segment=segment,
        series=series,
        drop_loose=drop_loose,
        refine=refine,
        settings=settings,
    )
    if mask.is_dir():
        from ..cohort.executors import choose_executor
        from ..cohort.pages.terminal import print_repairs
        from ..cohort.repairing import TABLE, repair_folder

        with friendly_errors(), progress_bar() as progress:
            if settings != Settings(bridge_mm=settings.bridge_mm):
                raise InputError("A position belongs to one case. Mend that mask on its own.")
            outcomes = repair_folder(mask, cta, out, chosen, choose_executor(jobs), progress)
        print_repairs(outcomes, out / TABLE)
        raise typer.Exit(int(any(each.status != "ok" for each in outcomes)))
    with friendly_errors(), progress_bar() as progress:
        record = repair_file(mask, cta, out, chosen, progress)
    _print_record(record)
    console.print(f"Wrote {out} and {record_path(out)}. {NOTICE}", soft_wrap=True)


def _print_record(record: dict[str, Any]) -> None:
    for warning in record["warnings"]:
        warn(warning)
    made, refused = ([each for each in record["joins"] if each["status"] == kind] for kind in ("joined", "refused"))
    lines = [f"Joins made {GUIDES[record['guide']]}: {len(made)}. Pieces left loose: {len(refused)}."]
    for join in made + refused[:LISTED_REFUSALS]:
        verb = "Joined" if join["status"] == "joined" else "Left"
        artery = f" {'to' if join['status'] == 'joined' else 'by'} the {join['territory']}" if join["territory"] else ""
        place = ", ".join(f"{each:.0f}" for each in join["position_ras_mm"])
        guess = " Its width is a guess." if join["guessed_ras_mm"] else ""
        lines.append(f"  {verb} {join['piece_mm']:.0f} mm{artery} at ({place}): {join['reason']}.{guess}")
    if len(refused) > LISTED_REFUSALS:
        lines.append(f"  The record lists {len(refused) - LISTED_REFUSALS} more.")
    refinement = record["refinement"]
    if dropped := record["dropped_voxels"] - (refinement["removed_voxels"] if refinement else 0):
        lines.append(f"Dropped {dropped:,} voxels that belong to no artery.")
    if refinement:
        lines.append(_refined(refinement))
    for side in ("before", "after"):
        state = record[side]
        lines.append(
            f"{side.title()}: {_decision(state)}, because {state['decision_reason']}. Breaks: {len(state['breaks'])}."
        )
    console.print("\n".join(lines), soft_wrap=True)


def _refined(refinement: dict[str, Any]) -> str:
    lengths_mm: defaultdict[str, float] = defaultdict(float)
    for change in refinement["changes"]:
        lengths_mm[change["kind"]] += change["length_mm"]
    stretches = ", ".join(f"{length_mm:.0f} mm {kind}" for kind, length_mm in lengths_mm.items())
    return (
        f"Redrawn at the CT's lumen: {stretches or 'no width changed by 0.5 mm'}. "
        f"That added {refinement['added_voxels']:,} voxels and removed {refinement['removed_voxels']:,}."
    )


def _decision(state: dict[str, Any]) -> str:
    return state["decision"] + ("" if state["min_ffr"] is None else f" (minimum FFR {state['min_ffr']:.2f})")

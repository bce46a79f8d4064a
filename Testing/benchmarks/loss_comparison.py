"""Whether each topology loss lowers breaks at equal Dice: python -m Testing.benchmarks.loss_comparison FOLDER

One baseline of the small network is fine-tuned with each loss, for the same steps on the same patches, with three
seeds. The hearts are varied phantoms with tight stenoses, veins and calcium. FOLDER keeps what is done.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from CoronaryTopologyLib import Mask, Settings, read_mask
from CoronaryTopologyLib.evaluation.comparison import compare
from CoronaryTopologyLib.evaluation.sides import Sides
from CoronaryTopologyLib.evaluation.traced import TracedMask
from CoronaryTopologyLib.phantom.variants import Variant
from CoronaryTopologyLib.phantom.varied import make_varied_phantom
from CoronaryTopologyLib.phantom.vessels import Stenosis
from CoronaryTopologyLib.segmentation.backbones import build_network
from CoronaryTopologyLib.segmentation.checkpoint import Preprocessing
from CoronaryTopologyLib.segmentation.resampling import foreground
from CoronaryTopologyLib.settings import ARTERIES
from CoronaryTopologyLib.volumes.writing import write_image, write_mask
from Testing.benchmarks.tables import markdown
from training.data.cache import cached
from training.data.cases import LabelledScan
from training.data.patches import Patches, collate
from training.losses.objective import loss_terms
from training.recipe import Recipe

TRAINING_HEARTS, TEST_HEARTS, SEEDS = range(10), range(200, 212), (1, 2, 3)
BASELINE_STEPS, STEPS, BATCH = 600, 150, 4
CONTROL = "no topology term"
WEIGHTS = {"cldice": 0.1, "soft-bcs": 0.1, "skeleton-recall": 0.1, "weakest-link": 0.05}
RIVALS = (CONTROL, *WEIGHTS)
THRESHOLDS = (0, -1, -2, -3)  # of the control's logit: a lower one also trades Dice for breaks, and costs no training


def heart(seed, folder):
    scan = LabelledScan(str(seed), folder / f"{seed}.img.nii", folder / f"{seed}.label.nii.gz")
    if not scan.label.exists():
        rng = np.random.default_rng(seed)
        stenoses = [Stenosis(artery, rng.uniform(0.4, 0.7), rng.uniform(0.1, 0.6)) for artery in ARTERIES[1:]]
        variant = replace(Variant.random(rng), aorta="none")
        phantom = make_varied_phantom(seed, spacing_mm=0.5, stenoses=stenoses, variant=variant)
        write_image(replace(phantom.cta, values=phantom.cta.values.astype(np.int16)), scan.image)
        write_mask(phantom.mask, scan.label)
    return cached(scan, folder / "cache", Preprocessing(), "world")


def trained(start, cases, loss, weight, seed, steps, learning_rate):
    """The learning rate falls to 0, so that the last step's noise does not decide the result."""
    torch.manual_seed(seed)
    network = build_network("small")
    if start:
        network.load_state_dict(start)
    recipe = Recipe.of(data="", backbone="small", loss=loss, topology_weight=weight, cache=Path())
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=recipe.weight_decay)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    patches = Patches(cases, recipe.patch_size, seed)
    for step in range(steps):
        batch = collate([patches[BATCH * step + number] for number in range(BATCH)])
        optimiser.zero_grad()
        loss_terms(recipe, network(batch.image[:, None]), None, batch)["loss"].backward()
        optimiser.step()
        schedule.step()
    return network.eval()


@torch.no_grad()
def scores(network, case, reference, thresholds=(0,)):
    """A row for each threshold of the logit. The network is convolutional, so it takes the whole scan at once."""
    image = np.asarray(case.array("image"), np.float32)
    padded = np.pad(image, [(0, -side % 4) for side in image.shape], "edge")
    background, vessel = network(torch.from_numpy(padded)[None, None])[0].numpy()
    margin = (vessel - background)[tuple(map(slice, image.shape))]
    for threshold in thresholds:
        mask = Mask(case.stored, foreground(margin - threshold, case.grid, case.stored.las))
        found = compare(Sides(TracedMask(mask), reference), Settings())
        yield {key: getattr(found.metrics, key) for key in ("dice", "bcs", "perfused_fraction", "betti0")} | {
            "breaks": len(found.breaks),
            "gaps": sum(each.kind == "gap" for each in found.breaks),
            "false_joins": len(found.false_joins),
        }


def measured(folder):
    """For each loss, a row of scores by seed, test heart and threshold."""
    cases, tests = ([heart(seed, folder) for seed in seeds] for seeds in (TRAINING_HEARTS, TEST_HEARTS))
    references = [TracedMask(read_mask(each.case.label)) for each in tests]
    if not (folder / "baseline.pt").exists():
        torch.save(trained(None, cases, "baseline", 0, 0, BASELINE_STEPS, 1e-2).state_dict(), folder / "baseline.pt")
    start = torch.load(folder / "baseline.pt", weights_only=True)
    for name in RIVALS:
        for seed in SEEDS:
            if not (path := folder / f"{name}-{seed}.json").exists():
                loss, weight, thresholds = (
                    ("soft-bcs", 0, THRESHOLDS) if name == CONTROL else (name, WEIGHTS[name], (0,))
                )
                network = trained(start, cases, loss, weight, seed, STEPS, 3e-3)
                rows = [list(scores(network, *each, thresholds)) for each in zip(tests, references, strict=True)]
                path.write_text(json.dumps(rows))
    return {name: [json.loads((folder / f"{name}-{seed}.json").read_text()) for seed in SEEDS] for name in RIVALS}


def table(results):
    digits = {"dice": 3, "breaks": 1, "perfused_fraction": 2, "bcs": 2, "betti0": 0, "false_joins": 2}
    rows = [("Loss", *digits, "breaks by seed")]
    for name, seeds in results.items():
        for at, threshold in enumerate(THRESHOLDS if name == CONTROL else (0,)):
            means = {key: np.mean([[case[at][key] for case in seed] for seed in seeds], axis=1) for key in digits}
            cells = (f"{means[key].mean():.{count}f}" for key, count in digits.items())
            by_seed = ", ".join(f"{each:.1f}" for each in means["breaks"])
            rows.append((f"{name}, logit over {threshold}" if threshold else name, *cells, by_seed))
    return markdown(*rows)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(table(measured(Path(sys.argv[1]))))

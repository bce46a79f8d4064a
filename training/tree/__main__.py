"""Fit the search's weights on spoilt phantoms: python -m training.tree. It takes about five minutes on one core."""

import json

from CoronaryTopologyLib.centreline.tracing import trace
from CoronaryTopologyLib.topology.shape import Shape
from CoronaryTopologyLib.tree.gaps import Gaps
from CoronaryTopologyLib.tree.starts import Starts
from CoronaryTopologyLib.tree.weights import WEIGHTS_FILE, weights

from .choices import gap_choices, ostium_choices
from .damage import examples_of
from .fitting import fit

SEEDS, EXAMPLES_PER_HEART = range(300), 3  # `make validate` reports on other seeds


def main() -> None:
    examples = [each for seed in SEEDS for each in examples_of(seed, EXAMPLES_PER_HEART)]
    traced = [(each, Gaps.of(trace(Shape(each.mask)))) for each in examples]
    # The ostia's evidence takes in the gaps' odds, so those are fitted first.
    weights()["gaps"] = fit([choice for each, gaps in traced for choice in gap_choices(each, gaps)])
    weights()["ostia"] = fit([choice for each, gaps in traced for choice in ostium_choices(each, Starts(gaps))])
    WEIGHTS_FILE.write_text(json.dumps(weights(), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

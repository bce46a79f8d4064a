import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.flow import kirchhoff, svzerod
from CoronaryTopologyLib.flow.network import Network
from CoronaryTopologyLib.topology.forest import Forest

# The other two have two inlets, or end in unequal pressures.
FITTING_CASES = ("R_R", "R_steadyPressure", "bifurcationR_R1", "bifurcationR_R1_blockNames", "stenosis_R")


def network_of(parent, resistance, expansion, outlet, **extra):
    count = len(parent)
    forest = Forest(np.array(parent), np.arange(count))
    return Network(forest, *map(np.array, (resistance, expansion, outlet)), ["LAD"] * count, np.ones(count), **extra)


@pytest.mark.parametrize("name", FITTING_CASES)
def test_the_built_in_solver_reproduces_svzerodsolvers_cases(name, data):
    model = json.loads((data / "svzerod" / f"steadyFlow_{name}.json").read_text())
    expected = json.loads((data / "svzerod" / f"result_steadyFlow_{name}.json").read_text())
    last_row = {vessel: row for row, vessel in expected["name"].items()}
    rows = [last_row[vessel["vessel_name"]] for vessel in model["vessels"]]
    conditions = {each["bc_name"]: each["bc_values"] for each in model["boundary_conditions"]}
    outlets = [conditions.get(each.get("boundary_conditions", {}).get("outlet"), {}) for each in model["vessels"]]
    (distal_pressure,) = {each["P"][0] if "P" in each else each["Pd"] for each in outlets if each}
    values = [each["zero_d_element_values"] for each in model["vessels"]]
    network = network_of(
        [-1] + [0] * (len(rows) - 1),
        [each["R_poiseuille"] for each in values],
        [each.get("stenosis_coefficient", 0.0) for each in values],
        [each.get("R", 0.0) for each in outlets],
        inlet_pressure=expected["pressure_in"][rows[0]] - distal_pressure,
    )
    assert kirchhoff.solve(network) == pytest.approx([expected["flow_in"][row] for row in rows], rel=1e-6)


def random_network(seed, count):
    random = np.random.default_rng(seed)
    parent = [int(random.integers(-1, segment)) for segment in range(count)]
    is_leaf = ~np.isin(np.arange(count), parent)
    expansion = 10 ** random.uniform(1, 6, count) * (random.random(count) < 0.3)
    return network_of(parent, 10 ** random.uniform(1, 5, count), expansion, is_leaf * 10 ** random.uniform(3, 6, count))


@given(st.integers(0, 10**6), st.integers(1, 60))
def test_any_network_keeps_both_of_kirchhoffs_laws(seed, count):
    network = random_network(seed, count)
    flow, parent, leaves = kirchhoff.solve(network), network.forest.parent, network.outlet_resistance > 0
    assert np.bincount(parent[parent >= 0], flow[parent >= 0], count)[~leaves] == pytest.approx(flow[~leaves])
    drop = (network.resistance + network.outlet_resistance + network.expansion * flow) * flow
    for leaf in np.flatnonzero(leaves):
        assert drop[network.forest.path_to(leaf)].sum() == pytest.approx(network.inlet_pressure)


@given(st.integers(0, 10**6), st.integers(1, 30))
def test_samples_that_are_solved_at_once_get_what_each_gets_alone(seed, count):
    network, names = random_network(seed, count), ("resistance", "expansion", "outlet_resistance")
    factors = 10 ** np.random.default_rng(seed).uniform(-2, 2, (3, count, 4))
    columns = {name: getattr(network, name)[:, None] * each for name, each in zip(names, factors, strict=True)}
    for sample, flow in enumerate(kirchhoff.solve(replace(network, **columns)).T):
        alone = replace(network, **{name: each[:, sample] for name, each in columns.items()})
        assert flow == pytest.approx(kirchhoff.solve(alone))


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 40]))
@settings(max_examples=5)
def test_the_solvers_agree_on_any_network(seed, count):
    network = random_network(seed, count)
    assert svzerod.solve(svzerod.model_of(network)) == pytest.approx(kirchhoff.solve(network), rel=1e-6)


def test_svzerod_solves_one_vessel_and_an_ostium_at_a_fork():
    one = replace(network_of([-1], [100.0], [0.0], [300.0]), inlet_pressure=800.0)
    fork = replace(network_of([-1, 0, 0], [0.0, 100, 100], [0.0] * 3, [0.0, 300, 700]), inlet_pressure=800.0)
    assert svzerod.solve(svzerod.model_of(one)) == pytest.approx([2])
    assert svzerod.solve(svzerod.model_of(fork)) == pytest.approx([3, 2, 1])


def test_a_crash_of_svzerod_is_a_clear_error():
    model = svzerod.model_of(network_of([-1], [100.0], [0.0], [300.0]))
    del model["vessels"][0]["boundary_conditions"]["outlet"]
    with pytest.raises(InputError, match=r"svZeroDSolver crashed .* Use the built-in solver"):
        svzerod.solve(model)

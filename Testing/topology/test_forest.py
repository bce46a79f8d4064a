import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from CoronaryTopologyLib.topology.forest import Forest


@given(st.integers(0, 10**6), st.integers(1, 80))
def test_the_quick_sweeps_equal_a_walk_to_the_root(seed, count):
    random = np.random.default_rng(seed)
    parent = np.array([-1] + [random.integers(max(node - 3, 0), node) for node in range(1, count)])
    forest, pairs, marked = (
        Forest(parent, np.arange(count)),
        random.integers(count, size=(20, 2)),
        random.random(count) < 0.1,
    )
    shared = [max(set(forest.path_to(one)) & set(forest.path_to(other))) for one, other in pairs]
    assert forest.common_ancestors(pairs).tolist() == shared
    values, paths = random.integers(100, size=count), [forest.path_to(node) for node in range(count)]
    assert forest.from_root(values).tolist() == [values[path].sum() for path in paths]
    below = np.array([np.isin(np.arange(count), path) for path in paths]).T
    assert forest.from_tips(values).tolist() == (below @ values).tolist()
    assert forest.from_tips(values, np.maximum).tolist() == (below * values).max(axis=1).tolist()
    assert forest.at_or_below(marked).tolist() == [marked[forest.path_to(node)].any() for node in range(count)]

"""Random small volumes for property tests."""

import numpy as np
from hypothesis import strategies as st
from scipy import ndimage


def blob(seed, smoothness, share, shape=(18, 16, 20)):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), smoothness)
    return field > np.quantile(field, 1 - share)


blobs = st.builds(blob, st.integers(0, 10**6), st.floats(0.2, 2.5), st.floats(0.02, 0.8))

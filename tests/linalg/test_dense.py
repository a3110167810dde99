"""Small dense algebra against SciPy's."""

import numpy as np
import pytest
from scipy.linalg import orth

from ajive_cli.linalg.dense import column_space


@pytest.mark.parametrize("n", [40, 2400])
def test_the_column_space_of_groups_and_of_columns_that_may_depend_on_them(n):
    rng = np.random.default_rng(n)
    for _ in range(30):
        count = rng.integers(0, 12)
        groups = (rng.integers(-1, max(count, 1), (n, 1)) == np.arange(count)) * (rng.random(count) < 0.9)
        groups = groups * rng.lognormal(0, 1, (n, 1))
        free = rng.standard_normal((n, rng.integers(0, 3))) * 10.0 ** rng.integers(-5, 2)
        nested = np.hstack([groups, free]) @ rng.standard_normal((count + free.shape[1], rng.integers(0, 3)))
        matrix = np.hstack([groups, nested, free, np.zeros((n, 1))])
        basis, expected = column_space(matrix), orth(matrix, 1e-10)
        assert basis.shape == expected.shape
        assert np.abs(basis.T @ basis - np.eye(basis.shape[1])).max(initial=0) < 1e-12
        assert np.abs(basis @ (basis.T @ expected) - expected).max(initial=0) < 1e-7

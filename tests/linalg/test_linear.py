import numpy as np
import pytest
from scipy import sparse

from ajive_cli.linalg.blocks import Allowance
from ajive_cli.linalg.matrix import FEATURES, SAMPLES, Matrix
from ajive_cli.linalg.source import InMemory
from ajive_cli.linalg.tile import ScaleColumns, ScaleRows, ShiftAndScale, Subtract


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("seed", range(12))
def test_products_through_any_steps_are_those_of_the_matrix_written_out(form, seed):
    rng = np.random.default_rng(seed)
    (n, d), rows = (40, rng.choice([15, 70])), rng.permutation(50)[:40]
    values = rng.standard_normal((50, d)) * (rng.random((50, d)) < 0.3)
    allowance = Allowance(block_cells=rng.choice([100, 10**6]), spare=10**6)
    matrix, plain = Matrix.of(InMemory(form(values)), rows, allowance), values[rows]
    for kind in rng.integers(5, size=6):
        left, right, factors = rng.standard_normal((n, 2)), rng.standard_normal((d, 2)), rng.lognormal(size=n)
        matrix, plain = [
            (matrix.then(Subtract(left, right)), plain - left @ right.T),
            (matrix.then(ScaleRows(factors)), plain * factors[:, None]),
            (matrix.then(ScaleColumns(right[:, 1])), plain * right[:, 1]),
            (matrix.then(ShiftAndScale(right[:, 0], None)), plain - right[:, 0]),
            (matrix.cached(for_products=True), plain),
        ][kind]
        over_samples, over_features = rng.standard_normal((n, 3)), rng.standard_normal((d, 5))
        for found, expected in (
            (matrix.row_squares(), (plain**2).sum(axis=1)),
            (matrix.times(over_features), plain @ over_features),
            (matrix.transposed_times(over_samples), plain.T @ over_samples),
            (matrix.gram_times(over_samples, SAMPLES), plain @ plain.T @ over_samples),
            (matrix.gram_times(over_features, FEATURES), plain.T @ plain @ over_features),
        ):
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12 * np.abs(expected).max())

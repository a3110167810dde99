from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

from ajive_cli.linalg.matrix import FEATURES, SAMPLES, Matrix
from ajive_cli.linalg.source import InMemory
from ajive_cli.linalg.tile import Tile


def sparse_values(rng, shape, density, dtype=np.float64):
    return (rng.integers(1, 9, shape) * (rng.random(shape) < density)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_a_tile_gives_the_dense_product_and_changes_neither_factor(dtype, index):
    """In small whole numbers, which no order of summing rounds."""
    rng = np.random.default_rng(0)
    shapes = [(1, 1), (1, 40), (40, 1), (9, 9), (300, 70), (0, 5), (5, 0)]
    cases = [sparse_values(rng, shape, density, dtype) for shape in shapes for density in (0, 0.01, 0.3, 1)]
    for dense in [*cases, 3 * np.eye(20, dtype=dtype)]:
        values = sparse.csr_array(dense)
        values.indices, values.indptr = values.indices.astype(index), values.indptr.astype(index)
        for width in (0, 1, 2, 3, 7, 16, 37):
            vectors = rng.integers(-9, 9, (dense.shape[1], 2 * width)).astype(dtype)
            for given in vectors[:, ::2], np.asfortranarray(vectors), vectors.astype(float), vectors.astype(int):
                found = Tile(slice(None), slice(None), values).times(given)
                np.testing.assert_array_equal(found, dense.astype(float) @ given, strict=True)
        assert np.array_equal(values.toarray(), dense)


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize("density", [0.1, 1])
def test_rows_in_another_order_give_the_dense_products_in_every_thread(form, density):
    rng = np.random.default_rng(1)
    dense, rows = sparse_values(rng, (200, 90), density), rng.permutation(200)[:170]
    matrix, taken = Matrix.of(InMemory(sparse.csr_array(dense).asformat(form)), rows), dense[rows]

    def check(width):
        left, right = np.arange(170.0 * width).reshape(170, -1), np.arange(90.0 * width).reshape(90, -1)
        assert np.array_equal(matrix.times(right), taken @ right)
        assert np.array_equal(matrix.transposed_times(left), taken.T @ left)
        assert np.array_equal(matrix.gram_times(left, SAMPLES), taken @ taken.T @ left)
        assert np.array_equal(matrix.gram_times(right, FEATURES), taken.T @ taken @ right)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(1, 40), timeout=60))

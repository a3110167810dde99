"""What one solve leaves to the next gives what the data itself would."""

from dataclasses import field

import numpy as np
import pytest
from models import distance
from scipy import sparse

from ajive_cli.linalg.blocks import Allowance
from ajive_cli.linalg.decompose import decompose
from ajive_cli.linalg.krylov import lanczos
from ajive_cli.linalg.matrix import FEATURES, SAMPLES, Matrix
from ajive_cli.linalg.source import InMemory
from ajive_cli.linalg.tile import ShiftAndScale

SPECTRA = {
    "of low rank": np.r_[[5.0] * 40, np.zeros(860)],
    "tied": np.r_[[5.0] * 40, np.ones(860)],
    "falling": 0.8 ** np.arange(900),
    "flat under one spike": np.r_[90, np.linspace(2, 1, 899)],
}


class Counting(InMemory):
    reads: list = field(default_factory=list)

    def read(self, rows, columns):
        self.reads.append(rows)
        return super().read(rows, columns)


@pytest.mark.parametrize("name", SPECTRA)
def test_what_was_explored_holds_for_the_operator_and_for_one_that_lost_a_part(name):
    gram, rng = np.diag(SPECTRA[name] ** 2), np.random.default_rng(0)
    explored = lanczos(gram.__matmul__, 900, lambda _: 12).explored
    lost = np.column_stack([rng.standard_normal((900, 3)) / 30, explored.basis[:, 2], np.zeros(900)])
    for own, operator in (explored, gram), (explored.minus(lost, lost), gram - lost @ lost.T):
        columns = np.hstack([own.basis, own.pending])
        assert np.abs(columns.T @ columns - np.eye(columns.shape[1])).max() < 1e-12
        assert np.abs(own.image() - operator @ own.basis).max() < 1e-12 * gram.max()


@pytest.mark.parametrize("shape", [(2600, 2550), (2550, 2600), (40_000, 120)])
def test_going_on_from_a_solve_gives_the_svd_of_what_is_left(shape):
    rng = np.random.default_rng(1)
    values = sparse.random_array(shape, density=0.02, rng=rng, data_sampler=rng.standard_normal)
    values = (values * np.arange(1, shape[1] + 1) ** -0.3).tocsr()
    matrix = Matrix.of(source := Counting(values))
    first = decompose(matrix, lambda _: 8)
    matrix = matrix.knowing(explored=first.explored, products=first.products)
    shared = np.linalg.qr(first.basis[:, [0, 3]] + 0.5 * rng.standard_normal((shape[0], 2)) / shape[0] ** 0.5)[0]
    rest = matrix.without(matrix.part_along(shared))
    second = decompose(rest, lambda _: 6, start=rest.known.explored)

    left = sparse.linalg.aslinearoperator(values)
    left -= sparse.linalg.aslinearoperator(shared) @ sparse.linalg.aslinearoperator(shared.T @ values)
    vectors, spectrum, _ = sparse.linalg.svds(left, 6, tol=1e-12, rng=0)
    assert distance(second.basis[:, :6], vectors) < 1e-4
    assert second.spectrum[:6] == pytest.approx(np.sort(spectrum)[::-1], rel=1e-7)

    inside = first.basis[:, :8] @ rng.standard_normal((8, 3))
    source.reads.clear()
    assert np.allclose(matrix.transposed_times(inside), values.T @ inside, rtol=0, atol=1e-11)
    assert bool(source.reads) == (shape[0] < shape[1])
    mixed = np.column_stack([shared[:, 0], inside, inside[:, 0] + 1e-8 * shared[:, 1]])
    assert np.allclose(matrix.transposed_times(mixed), values.T @ mixed, rtol=0, atol=1e-11)


@pytest.mark.parametrize(("form", "shape"), [(sparse.csc_array, (700, 3000)), (sparse.csr_array, (3000, 700))])
def test_products_have_the_same_digits_whether_or_not_the_tiles_were_kept(form, shape):
    """Timing may decide that. It has no say in whether they become panels, as they would in the other forms."""
    rng = np.random.default_rng(2)
    values = form(sparse.random_array(shape, density=0.3, rng=rng, dtype=np.float32))
    streamed = Matrix.of(InMemory(values), allowance=Allowance(spare=10**9)).in_single_precision()
    kept, vectors = streamed.cached(for_products=True), rng.standard_normal((shape[1], 5))
    assert np.allclose(kept.times(vectors), values @ vectors, atol=1e-3) and kept.cache.tiles
    assert np.array_equal(kept.gram_times(vectors, FEATURES), streamed.gram_times(vectors, FEATURES))


@pytest.mark.parametrize(("form", "shape"), [(sparse.csr_array, (60, 400)), (sparse.csc_array, (400, 60))])
@pytest.mark.parametrize("spare", [10**7, 20_000])
def test_a_file_cut_along_its_short_side_is_read_once_if_it_fits_and_gives_its_memory_back(form, shape, spare):
    rng = np.random.default_rng(3)
    values, allowance = sparse.random_array(shape, density=0.2, rng=rng), Allowance(block_cells=900, spare=spare)
    rows, columns = rng.permutation(shape[0])[5:], np.sort(rng.permutation(shape[1])[7:])
    plain = values.toarray()[rows][:, columns]
    means, plain = plain.mean(axis=0), plain - plain.mean(axis=0)
    matrix = Matrix.of(source := Counting(form(values)), rows, allowance).with_columns(columns)
    matrix = matrix.then(ShiftAndScale(means, None)).cached(for_products=True)

    def reads_for_products():
        source.reads.clear()
        for axis, own in enumerate((plain, plain.T)):
            vectors = rng.standard_normal((len(own), 4))
            assert np.allclose(matrix.gram_times(vectors, axis), own @ own.T @ vectors, rtol=0, atol=1e-11)
        return len(source.reads)

    fits = spare > 12 * values.nnz
    assert (len(matrix.cache.panels) > 2, reads_for_products() == 0) == (fits, fits)
    allowance.spare -= spare + 1
    matrix.cache.trim()
    assert allowance.spare == -1 and reads_for_products()


def test_the_gram_product_of_what_a_solve_explored_takes_no_pass():
    rng = np.random.default_rng(4)
    values = rng.standard_normal((200, 900)) * np.arange(1, 901) ** -0.3
    explored = lanczos(lambda vectors: values @ (values.T @ vectors), 200, lambda _: 8).explored
    matrix = Matrix.of(source := Counting(values)).knowing(explored=explored)
    inside = explored.basis[:, :8] @ rng.standard_normal((8, 3))
    for vectors, reads in (inside, False), (inside + 1e-8 * rng.standard_normal(inside.shape), True):
        assert np.allclose(matrix.gram_times(vectors, SAMPLES), values @ (values.T @ vectors), rtol=0, atol=1e-10)
        assert bool(source.reads) == reads

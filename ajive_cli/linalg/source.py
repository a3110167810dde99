"""Where a matrix's numbers lie: the little that the algebra needs to know about storage."""

from typing import Any, Protocol, TypeAlias

import numpy as np

from ajive_cli.frozen import Frozen

Array: TypeAlias = np.ndarray[Any, Any]
#: A NumPy array, or a SciPy CSR or CSC array with sorted indices. SciPy is imported only for data that is sparse.
Values: TypeAlias = Any


class Layout(Frozen):
    """How a source is stored, so that it can be read in blocks that suit it."""

    shape: tuple[int, int]
    #: Number of stored values of a sparse source; None for a dense one.
    nonzeros: int | None = None
    #: The smallest rectangle that can be read at its own cost: a compressed chunk, a whole CSR row.
    grain: tuple[int, int] = (1, 1)
    #: Bytes held in this process; 0 for a source that stays on disk.
    resident: int = 0

    @property
    def sparse(self) -> bool:
        return self.nonzeros is not None


class Source(Protocol):
    """A numeric matrix that gives rectangles of itself. It pickles, so it holds no open handle."""

    @property
    def layout(self) -> Layout: ...

    def read(self, rows: slice, columns: slice) -> Values:
        """The rectangle in its stored type, with NaN for missing cells. Callers must not change it."""


class InMemory(Frozen):
    values: Values

    @property
    def layout(self) -> Layout:
        values = self.values
        if isinstance(values, np.ndarray):
            return Layout((values.shape[0], values.shape[1]), resident=values.nbytes)
        resident = values.data.nbytes + values.indices.nbytes
        return Layout(values.shape, values.nnz, sparse_grain(values.format, values.shape), resident)

    def read(self, rows: slice, columns: slice) -> Values:
        return self.values[rows, columns]


class Transposed(Frozen):
    source: Source

    @property
    def layout(self) -> Layout:
        inner = self.source.layout
        return Layout(inner.shape[::-1], inner.nonzeros, inner.grain[::-1], inner.resident)

    def read(self, rows: slice, columns: slice) -> Values:
        return self.source.read(columns, rows).T


def sparse_grain(form: str, shape: tuple[int, int]) -> tuple[int, int]:
    """A CSR matrix comes in whole rows, a CSC matrix in whole columns."""
    return (1, shape[1]) if form == "csr" else (shape[0], 1)

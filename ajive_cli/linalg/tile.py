"""One rectangle of a matrix, dense or sparse, and the few things that the algebra does with it."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.source import Array, Values

#: Stored values in a row or column, from which SciPy's loop over them runs at its full speed.
_LEAST_IN_LINE = 30


class Tile(Frozen):
    """``values − left · rightᵀ`` at `rows` and `columns` of a matrix.

    Only a sparse tile has the second term: centring it explicitly would fill it.
    """

    rows: Array | slice
    columns: slice
    values: Values
    left: Array | None = None
    right: Array | None = None

    @property
    def sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def stored(self) -> Array:
        """The values that take up memory: all of a dense tile's, the nonzeros of a sparse one."""
        return self.values.data if self.sparse else self.values

    def extremes(self, past_gaps: bool = False) -> tuple[float, float]:
        """The least and the greatest of the stored values and 0. NaN if there is a gap, unless `past_gaps`."""
        picks = (np.fmin, np.fmax) if past_gaps else (np.minimum, np.maximum)
        least, greatest = (float(pick.reduce(self.stored, axis=None, initial=0)) for pick in picks)
        return least, greatest

    def in_precision(self, dtype: type) -> "Tile":
        if self.stored.dtype == dtype:
            return self
        tile = self.storing(self.stored.astype(dtype))
        return tile if self.left is None or self.right is None else tile.minus(self.left, self.right)

    def for_products(self) -> "Tile":
        """The same values, indexed along the shorter side: the vectors that are reached at random then stay in the
        CPU's cache, which saves a fifth. Sums keep their order, so no digit changes.
        """
        if not self.sparse or self.stored.size < _LEAST_IN_LINE * max(self.values.shape):
            return self
        rows, columns = self.values.shape
        return replace(self, values=self.values.asformat("csc" if rows < columns else "csr"))

    def like_stored(self, array: Array) -> Array:
        """So that arithmetic on a tile in single precision stays in it."""
        return array.astype(np.float32, copy=False) if self.stored.dtype == np.float32 else array

    def holding(self, values: Values) -> "Tile":
        return Tile(self.rows, self.columns, values)

    def storing(self, stored: Array) -> "Tile":
        """The same pattern with other `stored` values."""
        if not self.sparse:
            return self.holding(stored)
        values = self.values
        return self.holding(type(values)((stored, values.indices, values.indptr), shape=values.shape))

    def spread(self, vector: Array, axis: int) -> Array:
        """One number a row (axis 0) or a column (axis 1), laid out to broadcast against `stored`."""
        if not self.sparse:
            return vector if axis == 1 else vector[:, None]
        if (self.values.format == "csr") == (axis == 0):
            return np.repeat(vector, np.diff(self.values.indptr))
        return vector.take(self.values.indices)

    def subtracted(self) -> Array | float:
        """``left · rightᵀ``, laid out like `stored`."""
        if self.left is None or self.right is None:
            return 0.0
        terms = zip(self.left.T, self.right.T, strict=True)
        return np.sum([self.spread(left, 0) * self.spread(right, 1) for left, right in terms], axis=0)

    def minus(self, left: Array, right: Array) -> "Tile":
        left, right = self.like_stored(left), self.like_stored(right)
        if not self.sparse:
            product = np.dot(left, right.T)
            return self.holding(np.subtract(self.values, product, out=product))
        if self.left is not None and self.right is not None:
            left, right = np.hstack([self.left, left]), np.hstack([self.right, right])
        return replace(self, left=left, right=right)

    def centred(self, means: Array, precision: type | None = None) -> "Tile":
        """A dense tile is rounded to `precision` afterwards, in the same sweep."""
        if self.sparse:
            return self.minus(np.ones((self.values.shape[0], 1)), means[:, None])
        return self.holding(
            np.subtract(self.values, self.like_stored(means), out=np.empty_like(self.values, precision))
        )

    def divided(self, scales: Array) -> "Tile":
        divided = self.storing(self.stored / self.spread(scales, axis=1))
        return replace(divided, left=self.left, right=None if self.right is None else self.right / scales[:, None])

    def dense(self) -> Array:
        values = self.values.toarray() if self.sparse else self.values
        return values if self.right is None else values - self.left @ self.right.T

    def row_squares(self) -> Array:
        """Each row's sum of squares."""
        if not self.sparse:
            return np.einsum("ij,ij->i", self.values, self.values).astype(float)
        squares = self.storing(self.stored**2).times(np.ones(self.values.shape[1]))
        if self.left is None or self.right is None:
            return squares
        right = self.right.astype(float)
        cross_terms = self.left @ (right.T @ right) - 2 * self.holding(self.values).times(right)
        return squares + (self.left * cross_terms).sum(axis=1)

    def transposed(self) -> "Tile":
        """Its `columns` are an array where these `rows` are."""
        return Tile(self.columns, cast(slice, self.rows), self.values.T, self.right, self.left)

    def times(self, vectors: Array) -> Array:
        vectors = self.like_stored(vectors)
        several = vectors.size > len(vectors)
        if several and self.sparse and self.values.format == "csr" and self.stored.size:
            from ajive_cli.linalg import graphblas

            product = graphblas.product(self.values, vectors)
        else:
            product = self.values @ vectors
        if self.left is not None and self.right is not None:
            product -= np.dot(self.left, self.right.T @ vectors)  # For one column, `@` would do without BLAS.
        return product.astype(float, copy=False)


#: What is done to each tile between the source and the algebra. A step pickles, and changes no tile in place.
Step = Callable[[Tile], Tile]


class Subtract(Frozen):
    """Take ``left · rightᵀ`` from a matrix."""

    left: Array
    right: Array

    def __call__(self, tile: Tile) -> Tile:
        return tile.minus(self.left[tile.rows], self.right[tile.columns])


class ShiftAndScale(Frozen):
    """(x − centre) / scale for each column; None stands for nothing to do."""

    centre: Array | None
    scale: Array | None

    def __call__(self, tile: Tile) -> Tile:
        if self.centre is not None:
            tile = tile.centred(self.centre[tile.columns])
        return tile if self.scale is None else tile.divided(self.scale[tile.columns])


class ScaleRows(Frozen):
    factors: Array

    def __call__(self, tile: Tile) -> Tile:
        factors = tile.like_stored(self.factors[tile.rows])
        scaled = tile.storing(tile.stored * tile.spread(factors, axis=0))
        return replace(scaled, left=None if tile.left is None else tile.left * factors[:, None], right=tile.right)


class ScaleColumns(Frozen):
    factors: Array

    def __call__(self, tile: Tile) -> Tile:
        return ScaleRows(self.factors)(tile.transposed()).transposed()


class KeepColumns(Frozen):
    #: Ascending.
    kept: Array

    def __call__(self, tile: Tile) -> Tile:
        start, stop = np.searchsorted(self.kept, [tile.columns.start, tile.columns.stop]).tolist()
        if stop - start == tile.values.shape[1]:
            return replace(tile, columns=slice(start, stop))
        local = self.kept[start:stop] - tile.columns.start
        values = tile.values[:, local] if tile.sparse else tile.values.take(local, axis=1)
        return Tile(tile.rows, slice(start, stop), values, tile.left, None if tile.right is None else tile.right[local])

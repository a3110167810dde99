"""The one interface through which the algebra sees data: blocks and products."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.blocks import Allowance, Block, Cache, cuts, natural_axis, through
from ajive_cli.linalg.known import Known, Product
from ajive_cli.linalg.linear import Side, linear_from, sides
from ajive_cli.linalg.source import Array, Layout, Source
from ajive_cli.linalg.tile import KeepColumns, Step, Subtract, Tile
from ajive_cli.runtime import workers

R = TypeVar("R")
SAMPLES, FEATURES = 0, 1
_GLIMPSED = 4
#: By precision: how far rounding may put a vector outside a span that it lies in.
_IN_SPAN: dict[type, float] = {np.float32: 1e-5, np.float64: 1e-11}


class Matrix(Frozen, eq=False):
    """Chosen rows of a source, passed through steps. Nothing is computed until a pass is made."""

    source: Source
    layout: Layout
    shape: tuple[int, int]
    #: The source's row for each row of the matrix; None for all, in order.
    rows: Array | None = None
    steps: tuple[Step, ...] = ()
    allowance: Allowance = field(default_factory=Allowance)
    cache: Cache | None = None
    #: The axis that every pass must cut, for a step that needs whole rows or whole columns.
    cut: int | None = None
    #: Whether a step makes sparse tiles dense, so that they must be sized by their cells.
    fills: bool = False
    #: Of its tiles. Products come back as doubles either way.
    precision: type = np.float64
    known: Known = field(default_factory=Known)

    @classmethod
    def of(cls, source: Source, rows: Array | None = None, allowance: Allowance | None = None) -> "Matrix":
        layout = source.layout
        n, d = layout.shape
        if rows is not None and len(rows) == n and (rows[1:] > rows[:-1]).all():
            rows = None
        return cls(source, layout, (n if rows is None else len(rows), d), rows, (), allowance or Allowance())

    @property
    def cells(self) -> int:
        """About how many stored values one pass reads."""
        return self.layout.nonzeros or self.layout.shape[0] * self.layout.shape[1]

    @property
    def short_axis(self) -> int:
        return SAMPLES if self.shape[0] <= self.shape[1] else FEATURES

    def then(self, step: Step) -> "Matrix":
        return replace(self, steps=(*self.steps, step), known=Known())

    def knowing(self, **found: Any) -> "Matrix":
        return replace(self, known=replace(self.known, **found))

    def minus(self, left: Array, right: Array) -> "Matrix":
        """Less ``left · rightᵀ``. Two such steps in a row with one `left` become one, which halves their cost."""
        uncached = self.steps[self.cache.steps if self.cache else 0 :]
        if uncached and isinstance(last := uncached[-1], Subtract) and last.left is left:
            return replace(self, steps=self.steps[:-1]).then(Subtract(left, last.right + right))
        return self.then(Subtract(left, right))

    def without(self, part: Product) -> "Matrix":
        """Less its part along some orthonormal vectors over the samples. What was known of it is brought up to date."""
        basis, along = part.vectors, part.images
        gram, explored = self.known.feature_gram, self.known.explored
        if explored and self.short_axis == FEATURES:
            explored = explored.minus(along, along)
        elif explored:
            # With P = I − QQᵀ, PGP = G − QYᵀ − YQᵀ.
            half = self.times(along) - basis @ (along.T @ along) / 2
            explored = explored.minus(np.hstack([basis, half]), np.hstack([half, basis]))
        rest = self.then(Subtract(basis, along))
        return rest.knowing(feature_gram=None if gram is None else gram - along @ along.T, explored=explored)

    def part_along(self, basis: Array) -> Product:
        return Product(basis, self.transposed_times(basis))

    def afresh(self) -> "Matrix":
        """For values so small that the rounding in what is known would hide them."""
        return replace(self, known=Known())

    def with_columns(self, kept: Array) -> "Matrix":
        if len(kept) == self.shape[1]:
            return self
        return replace(self.then(KeepColumns(kept)), shape=(self.shape[0], len(kept)))

    def filled(self) -> "Matrix":
        """For steps that make each tile dense."""
        return replace(self, fills=True)

    def cached(self, for_products: bool = False) -> "Matrix":
        """For many passes: keep the tiles in memory, as far as the budget allows.

        If the matrix that this one came from kept its tiles, it loses them to this one.
        """
        count = self._linear_from if for_products else len(self.steps)
        if self.cache and self.cache.steps == count:
            return self
        matrix = replace(self, cache=(cache := Cache(count, self.allowance, self.cache, for_products)))
        if for_products and self.layout.sparse and not self.fills and self._usual_cut == self.short_axis:
            matrix._factored[0]._regroup(cache)
        return matrix

    def in_single_precision(self) -> "Matrix":
        """Only tiles that were kept as they were read serve either precision."""
        return replace(self, precision=np.float32, cache=None if self.cache and self.cache.steps else self.cache)

    def map(self, function: Callable[[Tile], R], cut: int | None = None, dense: bool = False) -> Iterator[R]:
        """One pass. Tiles divide the axis `cut` and span the other; with `dense`, they are sized to be filled."""
        if cut is None and not dense and self._panels:
            late = self.steps[self._linear_from :]
            return workers.current().map(lambda panel: function(through(late, panel, self.precision)), self._panels)
        blocks = self._blocks(self._usual_cut if cut is None else cut, dense)
        return workers.current().map_blocks(partial(Block.apply, function=function), blocks)

    def dense(self) -> Array:
        """The whole matrix at once, for small ones."""
        return self._blocks_at(FEATURES, [slice(0, self.layout.shape[1])])[0].apply(Tile.dense)

    def glimpse(self) -> Array:
        """The stored values of a few of the source's rows or columns, whichever are cheaper to read."""
        window = [slice(0, extent) for extent in self.layout.shape]
        window[natural_axis(self.layout)] = slice(0, min(_GLIMPSED, self.layout.shape[natural_axis(self.layout)]))
        return Tile(window[0], window[1], self.source.read(*window)).stored

    def times(self, vectors: Array) -> Array:
        """A · vectors"""
        return self._product(vectors, SAMPLES)

    def transposed_times(self, vectors: Array) -> Array:
        """Aᵀ · vectors"""
        if not self.known.products:
            return self._product(vectors, FEATURES)
        product, *others = self.known.products
        inside, images = product.answers(vectors, _IN_SPAN[self.precision])
        if not inside.all():
            images[:, ~inside] = self.knowing(products=others).transposed_times(vectors[:, ~inside])
        return images

    def row_squares(self) -> Array:
        """Each sample's sum of squares."""
        return _gather(self.map(_row_squares), self.shape[0], 1)[:, 0]

    def gram(self, axis: int) -> Array:
        """AAᵀ for SAMPLES, AᵀA for FEATURES."""
        if axis == FEATURES and self.known.feature_gram is not None:
            return self.known.feature_gram
        return total(self.map(partial(tile_gram, axis=axis), cut=1 - axis, dense=True))

    def gram_times(self, vectors: Array, axis: int) -> Array:
        """``gram(axis) · vectors`` without the Gram matrix, in one pass where the layout allows."""
        if axis == FEATURES and self.known.feature_gram is not None:
            return self.known.feature_gram @ vectors
        if axis == self.short_axis and (explored := self.known.explored):
            inside, images = Product(explored.basis, explored.image()).answers(vectors, _IN_SPAN[self.precision])
            if inside.all():
                return images
        if self._divides(axis):
            if axis == SAMPLES:
                return self.times(self.transposed_times(vectors))
            return self.transposed_times(self.times(vectors))
        base, ends = self._factored
        summed = total(base.map(partial(_gram_times, *ends[axis].entered(vectors), ends[1 - axis], axis)))
        return ends[axis].finished(summed[: len(vectors)], summed[len(vectors) :])

    def _product(self, vectors: Array, axis: int) -> Array:
        """The one whose outcome lies along `axis`."""
        base, ends = self._factored
        vectors, coefficients = ends[1 - axis].entered(vectors)
        parts = base.map(partial(_times if axis == SAMPLES else _transposed_times, vectors))
        return ends[axis].finished(_gather(parts, self.shape[axis], vectors.shape[1]), coefficients)

    @property
    def _linear_from(self) -> int:
        return max(linear_from(self.steps), self.cache.steps if self.cache else 0)

    @cached_property
    def _factored(self) -> tuple["Matrix", tuple[Side, Side]]:
        """Without its last, linear steps; and those."""
        count = self._linear_from
        return replace(self, steps=self.steps[:count]), sides(self.steps[count:], self.shape)

    def _regroup(self, cache: Cache) -> None:
        """Into panels, if all the tiles can be kept."""
        if not cache.has_room_for(self.cells * (np.int32().itemsize + self.precision().itemsize)):
            return
        strips, long = len(list(self.map(_nothing))), 1 - self.short_axis
        if len(cache.tiles) == strips:
            cache.regroup(long, cuts(Layout(self.shape, self.cells), long, False, self.allowance.block_cells))

    @property
    def _panels(self) -> list[Tile]:
        return self.cache.panels if self.cache and self.cache.steps == self._linear_from else []

    def _divides(self, axis: int) -> bool:
        """Whether the tiles of a usual pass do."""
        if self._panels:
            return axis != self.short_axis and len(self._panels) > 1
        return axis == self._usual_cut and len(self._blocks(axis, dense=False)) > 1

    @property
    def _usual_cut(self) -> int:
        return natural_axis(self.layout) if self.cut is None else self.cut

    def _blocks(self, axis: int, dense: bool) -> list[Block]:
        return self._blocks_at(axis, cuts(self.layout, axis, dense or self.fills, self.allowance.block_cells))

    def _blocks_at(self, axis: int, ranges: list[slice]) -> list[Block]:
        block = partial(Block, self.source, steps=self.steps, cache=self.cache, precision=self.precision)
        all_rows, all_columns = (slice(0, extent) for extent in self.layout.shape)
        if axis == FEATURES or len(ranges) == 1:
            parts = ranges if axis == FEATURES else [all_columns]
            return [block((all_rows, part), self.rows, slice(0, self.shape[0]), part) for part in parts]
        if self.rows is None:
            return [block((part, all_columns), None, part, all_columns) for part in ranges]
        order = np.argsort(self.rows, kind="stable")
        stored = self.rows[order]
        blocks = []
        for part in ranges:
            first, last = np.searchsorted(stored, [part.start, part.stop])
            take = None if last - first == part.stop - part.start else stored[first:last] - part.start
            if last > first:
                blocks.append(block((part, all_columns), take, order[first:last], all_columns))
        return blocks


def total(parts: Iterable[Array]) -> Array:
    """The sum of freshly made arrays, accumulated in the first, as doubles."""
    rest = iter(parts)
    first = next(rest).astype(float, copy=False)
    for part in rest:
        first += part
    return first


def tile_gram(tile: Tile, axis: int) -> Array:
    values = tile.dense()
    return values @ values.T if axis == SAMPLES else values.T @ values


def _nothing(tile: Tile) -> None:
    pass


def _times(vectors: Array, tile: Tile) -> tuple[Array | slice, Array]:
    return tile.rows, tile.times(vectors[tile.columns])


def _transposed_times(vectors: Array, tile: Tile) -> tuple[Array | slice, Array]:
    return tile.columns, tile.transposed().times(vectors[tile.rows])


def _row_squares(tile: Tile) -> tuple[Array | slice, Array]:
    return tile.rows, tile.row_squares()[:, None]


def _gram_times(vectors: Array, coefficients: Array, far: Side, axis: int, tile: Tile) -> Array:
    """The product, and below it the coefficients that it is to be finished with."""
    outer, far = (tile, far.part(tile.columns)) if axis == SAMPLES else (tile.transposed(), far.part(tile.rows))
    halfway, coefficients = far.entered(far.finished(outer.transposed().times(vectors), coefficients))
    return np.vstack([outer.times(halfway), coefficients])


def _gather(parts: Iterable[tuple[Array | slice, Array]], length: int, width: int) -> Array:
    product = np.zeros((length, width))
    for place, part in parts:
        product[place] += part
    return product

"""Cutting a source into blocks that suit its layout and the memory budget."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.panels import panels_from
from ajive_cli.linalg.source import Array, InMemory, Layout, Source
from ajive_cli.linalg.tile import Step, Tile

R = TypeVar("R")
#: The edges of a block's window.
_Key = tuple[int, ...]

#: Stored values in a block: few enough to stay in the CPU's cache between the steps.
_DENSE_CELLS = 1_000_000
#: Each sparse block has products as long as the matrix's side, so it is larger: as doubles, just under what
#: `keep_freed_blocks` keeps.
_SPARSE_CELLS, _SPARSE_LINES = (250_000, 3_500_000), 60
#: So many keep the threads busy.
_BLOCKS = 12
#: A block's Gram matrix is worth its allocation only if the block is so long, and a part of a row its system call.
_LEAST_GRAM_LENGTH, _LEAST_WIDTH, _MOST_DENSE_CELLS = 1024, 4096, 2_600_000
_EVERYTHING = slice(None)


@dataclass
class Allowance:
    """What the matrices of one run may use, between them, beyond their results."""

    #: Most stored values in one block.
    block_cells: int = 16_000_000
    #: Bytes left for keeping blocks in memory between passes.
    spare: int = 0
    #: Of those, the bytes that go only to blocks that take longer to read than to multiply.
    reserved: int = 0

    def grant(self, size: int, slow: bool) -> bool:
        granted = size <= self.spare - (0 if slow else self.reserved)
        self.spare -= size * granted
        return granted


@dataclass
class Cache:
    """The tiles of a matrix after its first `steps` steps, as far as the allowance goes. After 0, they are as read."""

    steps: int
    allowance: Allowance
    #: One of fewer steps, whose tiles this one takes over as it is filled.
    earlier: "Cache | None" = None
    #: Whether no later step depends on the order of a sparse tile's values.
    for_products: bool = False
    tiles: dict[_Key, Tile] = field(default_factory=dict)
    #: The whole matrix cut along its long side, where `regroup` has made that of the tiles.
    panels: list[Tile] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(map(_size, [*self.tiles.values(), *self.panels]))

    def has_room_for(self, size: int) -> bool:
        return size <= self.allowance.spare + (self.earlier.size if self.earlier else 0)

    def release(self, key: _Key) -> Tile | None:
        if tile := self.tiles.pop(key, None):
            self.allowance.spare += _size(tile)
        return tile

    def regroup(self, axis: int, ranges: list[slice]) -> None:
        """For when it holds all the tiles."""
        self.allowance.spare += self.size
        self.panels = panels_from([self.tiles.pop(key) for key in sorted(self.tiles)], axis, ranges)
        self.allowance.spare -= self.size

    def trim(self) -> None:
        """Give memory back while the allowance is overdrawn. Panels are of use only together."""
        while self.allowance.spare < 0 and self.tiles:
            self.release(next(reversed(self.tiles)))
        if self.allowance.spare < 0:
            self.allowance.spare += self.size
            self.panels = []

    def __del__(self) -> None:
        self.allowance.spare += self.size


class Block(Frozen):
    """All that is needed to make one tile, in this process or another."""

    source: Source
    window: tuple[slice, slice]
    #: The window's rows that are wanted, in order; None for all.
    take: Array | None
    rows: Array | slice
    columns: slice
    steps: tuple[Step, ...]
    cache: Cache | None
    precision: type

    def apply(self, function: Callable[[Tile], R]) -> R:
        if self.cache is None:
            return function(through(self.steps, self._read(), self.precision))
        key = tuple(edge for part in self.window for edge in (part.start, part.stop))
        late = self.steps[self.cache.steps :]
        if key in self.cache.tiles:
            return function(through(late, self.cache.tiles[key], self.precision))
        started, earlier = time.thread_time(), self.cache.earlier
        done, tile = (earlier.steps, tile) if earlier and (tile := earlier.release(key)) else (0, self._read())
        if early := self.steps[done : self.cache.steps]:
            tile = through(early, tile, self.precision)
        reading = time.thread_time() - started
        result = function(through(late, tile, self.precision))
        if self.cache.allowance.grant(_size(tile), slow=done > 0 or 2 * reading > time.thread_time() - started):
            self.cache.tiles[key] = tile.for_products() if self.cache.for_products else tile
        return result

    def _read(self) -> Tile:
        values = self.source.read(*self.window)
        if isinstance(values, np.ndarray):  # One that came over a network may not be aligned, and BLAS would skip it.
            values = np.require(values, requirements="A")
        elif self.take is not None:  # Rows that are taken from CSC leave its indices unsorted.
            values = values.tocsr()
        return Tile(self.rows, self.columns, values if self.take is None else values[self.take])

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets no cache, and of data in memory only this block's part."""
        block = replace(self, cache=None)
        if self.source.layout.resident:
            block = replace(block, source=InMemory(self.source.read(*self.window)), window=(_EVERYTHING,) * 2)
        return vars(block)


def through(steps: tuple[Step, ...], tile: Tile, precision: type) -> Tile:
    for step in steps:
        tile = step(tile.in_precision(precision))
    return tile.in_precision(precision)


def natural_axis(layout: Layout) -> int:
    """The axis to cut when any will do: the one that splits the fewest stored chunks, else the longer."""
    pieces = [-(-extent // grain) for extent, grain in zip(layout.shape, layout.grain, strict=True)]
    return int(pieces[1] >= pieces[0])


def cuts(layout: Layout, axis: int, dense: bool, most_cells: int) -> list[slice]:
    """Ranges along `axis`, each a whole number of stored chunks unless the budget forbids."""
    extent, across = layout.shape[axis], layout.shape[1 - axis]
    if layout.nonzeros is not None and not dense:
        line = layout.nonzeros / extent + 1
        length = np.ceil(np.clip(max(line * extent / _BLOCKS, _SPARSE_LINES * across), *_SPARSE_CELLS) / line)
    else:
        least = max(min(across, _LEAST_GRAM_LENGTH) * dense, min(_LEAST_WIDTH, extent // _BLOCKS) * axis)
        line, length = across, max(_DENSE_CELLS / across, min(least, _MOST_DENSE_CELLS / across))
    grain = layout.grain[axis]
    step = max(1, min(max(1, int(length // grain)) * grain, int(most_cells // line)))
    if step < extent and step % grain == 0:
        # An even number of equal blocks leaves no thread idle at the end.
        step = math.ceil(extent / (2 * math.ceil(extent / step / 2)) / grain) * grain
    return [slice(start, min(start + step, extent)) for start in range(0, extent, step)]


def largest_block(layout: Layout) -> int:
    """About the most values in a block, where the budget does not bind."""
    usual = _SPARSE_CELLS[1] if layout.sparse else _MOST_DENSE_CELLS
    line = layout.grain[axis := natural_axis(layout)] * layout.shape[1 - axis]
    return min(layout.shape[0] * layout.shape[1], usual if layout.sparse else max(usual, line, min(layout.shape)))


def _size(tile: Tile) -> int:
    parts = tile.stored, tile.values.indices if tile.sparse else None, tile.left, tile.right
    return sum(part.nbytes for part in parts if part is not None)

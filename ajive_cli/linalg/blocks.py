"""Cutting a source into blocks that suit its layout and the memory budget."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from ajive_cli.linalg.source import Array, InMemory, Layout, Source
from ajive_cli.linalg.tile import Step, Tile

R = TypeVar("R")

#: Stored values in a block: few enough to stay in the CPU's cache between the steps.
_DENSE_CELLS = 1_000_000
_SPARSE_CELLS = 2_000_000
#: A block's Gram matrix is worth its allocation only if the block is this long.
_LEAST_GRAM_LENGTH, _GRAM_CELLS = 1024, 2_600_000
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
    """The tiles of a matrix after its first `steps` steps, as far as the allowance goes."""

    steps: int
    allowance: Allowance
    tiles: dict[tuple[int, ...], Tile] = field(default_factory=dict)

    def trim(self) -> None:
        """Give memory back while the allowance is overdrawn."""
        while self.allowance.spare < 0 and self.tiles:
            self.allowance.spare += _size(self.tiles.popitem()[1])

    def __del__(self) -> None:
        self.allowance.spare += sum(map(_size, self.tiles.values()))


@dataclass(frozen=True)
class Block:
    """All that is needed to make one tile, in this process or another."""

    source: Source
    window: tuple[slice, slice]
    #: The window's rows that are wanted, in order; None for all.
    take: Array | None
    rows: Array | slice
    columns: slice
    steps: tuple[Step, ...]
    cache: Cache | None

    def apply(self, function: Callable[[Tile], R]) -> R:
        if self.cache is None:
            return function(_through(self.steps, self._read()))
        early, late = self.steps[: self.cache.steps], self.steps[self.cache.steps :]
        key = tuple(edge for part in self.window for edge in (part.start, part.stop))
        if key in self.cache.tiles:
            return function(_through(late, self.cache.tiles[key]))
        started = time.thread_time()
        tile = _through(early, self._read())
        reading = time.thread_time() - started
        result = function(_through(late, tile))
        if self.cache.allowance.grant(_size(tile), slow=2 * reading > time.thread_time() - started):
            self.cache.tiles[key] = tile
        return result

    def _read(self) -> Tile:
        values = self.source.read(*self.window)
        tile = Tile(self.rows, self.columns, values if self.take is None else values[self.take])
        return tile.storing(tile.stored.astype(np.float64, copy=False))

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets no cache, and of data in memory only this block's part."""
        block = replace(self, cache=None)
        if self.source.layout.resident:
            block = replace(block, source=InMemory(self.source.read(*self.window)), window=(_EVERYTHING,) * 2)
        return vars(block)


def natural_axis(layout: Layout) -> int:
    """The axis to cut when any will do: the one that splits the fewest stored chunks, else the longer."""
    pieces = [-(-extent // grain) for extent, grain in zip(layout.shape, layout.grain, strict=True)]
    return int(pieces[1] >= pieces[0])


def cuts(layout: Layout, axis: int, dense: bool, most_cells: int) -> list[slice]:
    """Ranges along `axis`, each a whole number of stored chunks unless the budget forbids."""
    extent, across = layout.shape[axis], layout.shape[1 - axis]
    if layout.nonzeros is not None and not dense:
        line, length = layout.nonzeros / extent + 1, _SPARSE_CELLS / (layout.nonzeros / extent + 1)
    else:
        line, length = across, max(_DENSE_CELLS / across, min(across, _LEAST_GRAM_LENGTH, _GRAM_CELLS / across) * dense)
    grain = layout.grain[axis]
    step = max(1, min(max(1, int(length // grain)) * grain, int(most_cells // line)))
    return [slice(start, min(start + step, extent)) for start in range(0, extent, step)]


def _through(steps: tuple[Step, ...], tile: Tile) -> Tile:
    for step in steps:
        tile = step(tile)
    return tile


def _size(tile: Tile) -> int:
    return tile.stored.nbytes + (tile.values.indices.nbytes if tile.sparse else 0)

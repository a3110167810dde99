"""The memory budget: what a job needs, and what may be spent on speed beyond that."""

from collections.abc import Mapping, Sequence

from ajive_cli.errors import DataError
from ajive_cli.linalg.blocks import Allowance, largest_block
from ajive_cli.linalg.decompose import gives_whole_basis, is_direct
from ajive_cli.linalg.krylov import BEYOND, BLOCK, CYCLE, SPARE
from ajive_cli.linalg.matrix import SAMPLES, Matrix
from ajive_cli.linalg.source import Layout
from ajive_cli.runtime.machine import format_bytes

#: Python and its libraries; and SciPy and GraphBLAS, for sparse views.
_BASE, _SPARSE_LIBRARIES = 70e6, 30e6
#: An id or a name, with its place in the tables that match it.
_LABEL = 200
#: A view's own objects. Beyond a few views, like ones are copied into stacks.
_VIEW, _FEW_VIEWS = 30_000, 10
#: What a signal rank is taken to be until it is known.
USUAL_RANK = 10
#: Bytes that one stored value of a block takes while the steps work on it.
_BLOCK_BYTES = 40
_SMALLEST_BLOCK, _LARGEST_BLOCK = 100_000, 16_000_000
#: Beyond this, blocks stay in memory between passes only if they are slow to read.
_FREELY_CACHED = 1e9
#: Caches leave the rest of the budget free, since memory that they give back may not return to the system.
_CACHED_UP_TO = 0.9


class Budget:
    def __init__(self, limit: int, threads: int) -> None:
        self.limit, self.threads = limit, threads
        self._allowance = Allowance(block_cells=0)
        self._needed, self._aside = _CACHED_UP_TO * limit, 0.0

    def admit(self, layouts: Sequence[Layout]) -> None:
        """Refuse at once views whose labels alone would not fit."""
        if (least := _BASE + sum(map(_held, layouts))) > self.limit:
            raise DataError(
                f"This job needs {format_bytes(least)} of memory just to hold its views' labels and in-memory values, "
                f"and the budget is {format_bytes(self.limit)}. Raise --memory well above that."
            )

    @property
    def for_data(self) -> int:
        return int(max(self.limit - _BASE, self.limit / 4))

    @property
    def block_cells(self) -> int:
        return self._allowance.block_cells or _LARGEST_BLOCK

    def set_aside(self, size: float) -> None:
        """For what a command holds beyond a plain fit. It counts from the next `allow`."""
        self._aside = size

    def allow(self, by_place: Mapping[int, Matrix], all_ranks: Sequence[int]) -> Allowance:
        """Refuse the job if it cannot fit. Call it again when the ranks are known, and caches shrink to suit.

        `by_place` has the views that have data, by their places in `all_ranks`.
        """
        if not by_place:
            return self._allowance
        matrices, ranks = list(by_place.values()), [all_ranks[place] for place in by_place]
        libraries = _BASE + self._aside + _SPARSE_LIBRARIES * any(matrix.layout.sparse for matrix in matrices)
        fixed, in_flight = libraries + _needs(matrices, ranks, self.threads), _BLOCK_BYTES * self.threads
        largest = max(largest_block(matrix.layout) for matrix in matrices)
        smallest = max(_SMALLEST_BLOCK, *(min(matrix.layout.shape) for matrix in matrices))
        if (least := fixed + in_flight * min(largest, smallest)) > self.limit:
            raise DataError(
                f"This job needs about {format_bytes(least)} of memory, and the budget is {format_bytes(self.limit)}. "
                f"Raise --memory to {format_bytes(1.1 * least)}, or lower --threads or --max-rank."
            )
        allowance = self._allowance
        affordable = max(smallest, (self.limit - fixed) / 2 / in_flight)
        allowance.block_cells = allowance.block_cells or int(min(_LARGEST_BLOCK, affordable))
        needed = min(fixed + in_flight * min(allowance.block_cells, largest), self.limit)
        allowance.spare += int(self._needed - needed)
        allowance.reserved, self._needed = int(max(0, _CACHED_UP_TO * self.limit - needed - _FREELY_CACHED)), needed
        for matrix in matrices:
            if matrix.cache:
                matrix.cache.trim()
        return allowance


def _held(layout: Layout) -> int:
    return layout.resident + _LABEL * sum(layout.shape)


def _needs(matrices: Sequence[Matrix], ranks: Sequence[int], threads: int) -> float:
    """What all the views keep to the end, and the most that one step needs on top."""
    # Stage 2 holds several copies of all the signal bases, and more to search the subsets of three views or more.
    copies = 4 if len(matrices) < 3 else 8
    kept, passing = 0.0, [8.0 * copies * max(matrix.shape[0] for matrix in matrices) * sum(ranks)]
    for matrix, rank in zip(matrices, ranks, strict=True):
        (n, d), short = matrix.shape, min(matrix.shape)
        rank = min(rank, short)
        vectors = short if gives_whole_basis(matrix) else min(short, rank + SPARE)
        # A wide view's Gram matrix waits from the first pass until every view has been decomposed.
        gram = n * n * (is_direct(matrix) and matrix.short_axis == SAMPLES)
        gram += d * d * (is_direct(matrix) and not gives_whole_basis(matrix))
        # A truncated one keeps what its solves found out, on the short side and as products.
        known = 0 if gives_whole_basis(matrix) else short * (3 * rank + BEYOND + BLOCK) + n * rank
        stacked = 2 * n * vectors * (len(matrices) > _FEW_VIEWS)
        arrays = n * (vectors + 3 * rank) + d * (8 + 2 * rank)
        kept += _VIEW + _held(matrix.layout) + 8 * (stacked + gram + known + arrays)
        solver = short * short * (4 + threads) if is_direct(matrix) else 2 * short * CYCLE * BLOCK
        passing.append(8 * (solver + 3 * n * vectors + 2 * d * rank))
    return kept + max(passing)

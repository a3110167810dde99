"""The memory budget: what a job needs, and what may be spent on speed beyond that."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ajive_cli.errors import DataError
from ajive_cli.linalg.blocks import Allowance
from ajive_cli.linalg.decompose import COMPLETE_CELLS, is_direct
from ajive_cli.linalg.krylov import BLOCK, CYCLE, SPARE
from ajive_cli.linalg.matrix import SAMPLES, Matrix
from ajive_cli.linalg.source import Layout
from ajive_cli.options import Resources
from ajive_cli.runtime import workers
from ajive_cli.runtime.machine import format_bytes, usable_cpus, usable_memory

_DEFAULT_SHARE = 0.75
#: Python and its libraries.
_BASE = 100e6
#: An id or a name, with its place in the tables that match it.
_LABEL = 200
_USUAL_RANK = 10
#: Bytes that one stored value of a block takes while the steps work on it.
_BLOCK_BYTES = 40
_SMALLEST_BLOCK, _USUAL_BLOCK, _LARGEST_BLOCK = 100_000, 2_500_000, 16_000_000
#: Beyond this, blocks stay in memory between passes only if they are slow to read.
_FREELY_CACHED = 1e9


class Budget:
    def __init__(self, limit: int, threads: int) -> None:
        self.limit, self.threads = limit, threads
        self._allowance = Allowance()
        self._needed = float(limit)

    def admit(self, layouts: Sequence[Layout]) -> None:
        """Refuse at once views whose labels alone would not fit."""
        self._require(_BASE + sum(map(_held, layouts)))

    def allow(self, matrices: Sequence[Matrix], ranks: Sequence[int] | None = None) -> Allowance:
        """Refuse the job if it cannot fit. Call it again when the ranks are known, and caches shrink to suit."""
        fixed = _BASE + _needs(matrices, ranks or [_USUAL_RANK] * len(matrices), self.threads)
        in_flight = _BLOCK_BYTES * self.threads
        largest = max(matrix.cells for matrix in matrices)
        least = fixed + in_flight * min(largest, max(_SMALLEST_BLOCK, *(min(m.layout.shape) for m in matrices)))
        self._require(least)
        allowance = self._allowance
        if ranks is None:
            affordable = max(_SMALLEST_BLOCK, (self.limit - fixed) / 2 / in_flight)
            allowance.block_cells = int(min(_LARGEST_BLOCK, affordable))
        coarse = any(min(matrix.layout.grain) > 1 or not matrix.layout.sparse for matrix in matrices)
        block = min(allowance.block_cells, _LARGEST_BLOCK if coarse else _USUAL_BLOCK, largest)
        needed = min(fixed + in_flight * block, self.limit)
        allowance.spare += int(self._needed - needed)
        allowance.reserved, self._needed = int(max(0, self.limit - needed - _FREELY_CACHED)), needed
        for matrix in matrices:
            if matrix.cache:
                matrix.cache.trim()
        return allowance

    def _require(self, least: float) -> None:
        if least > self.limit:
            raise DataError(
                f"This job needs about {format_bytes(least)} of memory, and the budget is {format_bytes(self.limit)}. "
                f"Raise --memory to {format_bytes(1.1 * least)}, or lower --threads or --max-rank."
            )


@contextmanager
def running(resources: Resources) -> Iterator[Budget]:
    """Start the threads or the cluster that the passes over the data will use."""
    threads = resources.threads or usable_cpus()
    limit = int(_DEFAULT_SHARE * usable_memory()) if resources.memory is None else resources.memory
    with ExitStack() as cleanup:
        if resources.scheduler is None:
            pool = workers.Threads(threads, cleanup)
        else:
            from ajive_cli.runtime.cluster import Cluster

            pool = Cluster(resources.scheduler, threads, cleanup)
        cleanup.enter_context(workers.using(pool))
        yield Budget(limit, threads)


def _held(layout: Layout) -> int:
    return layout.resident + _LABEL * sum(layout.shape)


def _needs(matrices: Sequence[Matrix], ranks: Sequence[int], threads: int) -> float:
    """What all the views keep to the end, and the most that one step needs on top."""
    kept, passing = 0.0, [16.0 * max(matrix.shape[0] for matrix in matrices) * sum(ranks)]
    for matrix, rank in zip(matrices, ranks, strict=True):
        (n, d), short = matrix.shape, min(matrix.shape)
        direct = is_direct(matrix)
        complete = direct and (matrix.short_axis == SAMPLES or n * d <= COMPLETE_CELLS)
        vectors = short if complete else min(short, rank + SPARE)
        kept += _held(matrix.layout) + 8 * (n * (vectors + 3 * rank) + d * (8 + 2 * rank))
        solver = short * short * (5 + threads) if direct else 2 * short * CYCLE * BLOCK
        passing.append(8 * (solver + 3 * n * vectors + 3 * d * rank))
    return kept + max(passing)

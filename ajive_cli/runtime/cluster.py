"""The same passes over the data on dask.distributed."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from ajive_cli.errors import DataError, UsageError
from ajive_cli.runtime import progress
from ajive_cli.runtime.workers import Threads, in_order

T = TypeVar("T")
R = TypeVar("R")

_VIEWS_AT_ONCE = 4
#: So many views are small ones, for which a task's round trip costs more than its arithmetic.
_TOO_MANY_VIEWS = 200
_WAIT_SECONDS = 600


class Cluster(Threads):
    """Blocks go to Dask's workers as paths and slices; their small results are summed here."""

    def __init__(self, address: str, threads: int, cleanup: ExitStack) -> None:
        super().__init__(threads, cleanup)
        try:
            from distributed import Client, LocalCluster
        except ImportError:
            raise UsageError('--scheduler needs the dask extra: pip install ".[dask]" in the source folder.') from None
        if address == "local":
            local = LocalCluster(
                n_workers=threads, threads_per_worker=1, dashboard_address=None, silence_logs=logging.CRITICAL
            )
            address = cleanup.enter_context(local).scheduler_address
        try:
            self._client = cleanup.enter_context(Client(address, timeout=10, set_as_default=False))
            progress.begin("Waiting for a Dask worker")
            self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise DataError(
                f"--scheduler {address}: {error}. Check that `dask scheduler` and a `dask worker` are running."
            ) from None
        self._remote = True

    def map_blocks(self, function: Callable[[T], R], blocks: Sequence[T]) -> Iterator[R]:
        if not self._remote:
            return self.map(function, blocks)
        # partial() keeps Dask from looking for its own keys and collections inside the arguments.
        futures = (self._client.submit(partial(function, block), pure=False) for block in blocks)
        slots = sum(self._client.nthreads().values())
        return progress.counted(in_order(futures, ahead=2 * slots + 1), len(blocks))

    @contextmanager
    def threaded_blas(self) -> Iterator[None]:
        """Several views are decomposed here at once, so each keeps to one thread."""
        yield

    def map_views(self, function: Callable[[T], R], views: Sequence[T], cells: Sequence[int]) -> list[R]:
        if len(views) > _TOO_MANY_VIEWS:
            self._remote = False
            return super().map_views(function, views, cells)
        with ThreadPoolExecutor(min(_VIEWS_AT_ONCE, self.threads)) as drivers:
            futures = (drivers.submit(copy_context().run, function, view) for view in views)
            return list(in_order(futures, ahead=_VIEWS_AT_ONCE))

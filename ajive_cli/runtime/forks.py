"""Work that is all Python's or HDF5's, which threads cannot share, split over copies of this process."""

import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import IO, NoReturn, TypeVar

from ajive_cli.errors import DataError
from ajive_cli.runtime import progress

T = TypeVar("T")
R = TypeVar("R")

_MOST_PROCESSES = 8


def map_forked(function: Callable[[T], R], items: Sequence[T], processes: int) -> list[R]:
    """Like ``list(map(function, items))``. Only results and exceptions are pickled, and side effects stay apart."""
    count = min(processes, len(items), _MOST_PROCESSES) if sys.platform == "linux" else 1
    results: list = [None] * len(items)
    with ExitStack() as cleanup:
        pipes = [_start(function, items[share::count], cleanup) for share in range(1, count)]
        own = items[:: max(count, 1)]
        results[:: max(count, 1)] = list(progress.counted(map(function, own), len(own)))
        for share, pipe in enumerate(pipes, start=1):
            try:
                outcome = pickle.load(pipe)
            except (EOFError, pickle.UnpicklingError):
                raise DataError("A helper process was killed, perhaps for lack of memory. Try --threads 1.") from None
            if isinstance(outcome, BaseException):
                raise outcome
            results[share::count] = outcome
    return results


def _start(function: Callable[[T], R], items: Sequence[T], cleanup: ExitStack) -> IO[bytes]:
    reading, writing = os.pipe()
    parent = os.getpid()
    with warnings.catch_warnings():
        # The other threads are idle or drawing progress, and the child needs none of their locks.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        os.close(reading)
        _serve(function, items, parent, writing)
    os.close(writing)
    cleanup.callback(os.waitpid, child, 0)
    cleanup.callback(os.kill, child, signal.SIGKILL)
    return cleanup.enter_context(os.fdopen(reading, "rb"))


def _serve(function: Callable[[T], R], items: Sequence[T], parent: int, writing: int) -> NoReturn:
    try:
        with os.fdopen(writing, "wb") as pipe, progress.reported_to(None):
            try:
                outcome: object = [function(item) for item in items if os.getppid() == parent]
            except Exception as error:
                outcome = error
            pickle.dump(outcome, pipe)
    finally:
        os._exit(0)

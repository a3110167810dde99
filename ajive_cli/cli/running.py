"""The one place where failures become messages and exit codes."""

import atexit
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from ajive_cli.api.keywords import IN_A_SHELL
from ajive_cli.cli import watchdog
from ajive_cli.cli.terminal import discard, progress_shown, tell
from ajive_cli.errors import AjiveError, Notice, UsageError
from ajive_cli.runtime.machine import share_one_heap, usable_cpus

_BAD_DATA, _BAD_USAGE, _INTERRUPTED = 1, 2, 130


@contextmanager
def guarded(debug: bool, quiet: bool) -> Iterator[None]:
    signal.signal(signal.SIGTERM, _terminate)
    share_one_heap()
    watchdog.start()
    IN_A_SHELL.set(True)
    warnings.showwarning = _show_warning
    try:
        with progress_shown(not quiet):
            yield
        sys.stdout.flush()
    except BrokenPipeError:
        discard(sys.stdout)  # The reader has all that it wanted.
    except (Exception, KeyboardInterrupt) as failure:
        if debug:
            raise
        _fail(failure)


@contextmanager
def quick_exit() -> Iterator[None]:
    """Once the libraries' exit handlers have run, leave without taking every object apart."""
    status = None

    @atexit.register  # The first to be registered runs last.
    def leave() -> None:
        if isinstance(status, int):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    try:
        yield
    except SystemExit as leaving:
        status = leaving.code
        raise


def cap_library_threads(threads: str | None) -> None:
    """These libraries size their pools when they are imported, which has not happened yet."""
    count = int(threads) if threads and threads.isascii() and threads.isdigit() else 0
    os.environ.update(
        dict.fromkeys(("OPENBLAS_NUM_THREADS", "ZARR_THREADING__MAX_WORKERS"), str(count or usable_cpus()))
    )
    # OpenBLAS's idle threads spin for 2²⁸ cycles, from the import on, which is a twentieth of a small fit's time.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")


def _fail(failure: BaseException) -> NoReturn:
    if isinstance(failure, KeyboardInterrupt):
        tell("Interrupted.")
        sys.exit(_INTERRUPTED)
    if isinstance(failure, AjiveError | OSError):
        message = str(failure)
    elif isinstance(failure, MemoryError):
        message = "out of memory. Give --memory what this job may really use, and ajive will keep to it or say why not."
    else:
        message = f"unexpected {type(failure).__name__}: {failure}. Please report this, with the output of --debug."
    tell(f"Error: {message}")
    discard(sys.stdout)
    sys.exit(_BAD_USAGE if isinstance(failure, UsageError) else _BAD_DATA)


def _terminate(number: int, frame: Any) -> NoReturn:
    """Leave by an exception, so that scratch files are removed."""
    sys.exit(128 + number)


def _show_warning(message: Warning | str, category: type[Warning], *where: Any, **ignored: Any) -> None:
    tell(f"{'Note' if category is Notice else 'Warning'}: {message}")

"""The one place where failures become messages and exit codes."""

import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from ajive_cli.cli.terminal import progress_shown
from ajive_cli.errors import AjiveError, Notice, UsageError

_BAD_DATA, _BAD_USAGE, _INTERRUPTED = 1, 2, 130


@contextmanager
def guarded(debug: bool, quiet: bool) -> Iterator[None]:
    signal.signal(signal.SIGTERM, _terminate)
    warnings.showwarning = _show_warning
    try:
        with progress_shown(not quiet):
            yield
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all that it wanted. Python would try to flush once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as failure:
        if debug:
            raise
        _fail(failure)


def cap_library_threads(threads: str | None) -> None:
    """These libraries size their pools when they are imported, which has not happened yet."""
    if threads and threads.isascii() and threads.isdigit() and int(threads) > 0:
        os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "ZARR_THREADING__MAX_WORKERS"), str(int(threads))))


def _fail(failure: BaseException) -> NoReturn:
    if isinstance(failure, KeyboardInterrupt):
        print("Interrupted.", file=sys.stderr)
        sys.exit(_INTERRUPTED)
    if isinstance(failure, AjiveError | OSError):
        message = str(failure)
    elif isinstance(failure, MemoryError):
        message = "out of memory. Give --memory what this job may really use, and ajive will keep to it or say why not."
    else:
        message = f"unexpected {type(failure).__name__}: {failure}. Please report this, with the output of --debug."
    print(f"Error: {message}", file=sys.stderr)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(_BAD_USAGE if isinstance(failure, UsageError) else _BAD_DATA)


def _terminate(number: int, frame: Any) -> NoReturn:
    """Leave by an exception, so that scratch files are removed."""
    sys.exit(128 + number)


def _show_warning(message: Warning | str, category: type[Warning], *where: Any, **ignored: Any) -> None:
    print(f"{'Note' if category is Notice else 'Warning'}: {message}", file=sys.stderr)

"""Starting the command without importing its libraries each time, which would be half of the tests' time.

Each run is a process of its own that goes through `main`, forked from a server that has only imported the libraries.
"""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ajive_cli

_FORKS = multiprocessing.get_context("forkserver")
_OWN = [module.name for module in pkgutil.walk_packages(ajive_cli.__path__, "ajive_cli.")]
_LIBRARIES = ["anndata", "matplotlib.backends.backend_svg", "numpy.ma", "rich.table", "scipy.stats", "xopen", "zarr"]
_FORKS.set_forkserver_preload(["launching", *_LIBRARIES, *(name for name in _OWN if not name.endswith("__main__"))])


def forked(arguments, timeout, preexec_fn=None):
    readers, writers = zip(_FORKS.Pipe(duplex=False), _FORKS.Pipe(duplex=False), strict=True)
    process = _FORKS.Process(target=_main, args=(arguments, dict(os.environ), writers, preexec_fn))
    process.start()
    for writer in writers:
        writer.close()
    with ThreadPoolExecutor() as pool:
        streams = pool.map(_text_of, readers)
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, process.exitcode, *streams)


def _text_of(reader):
    with reader, open(reader.fileno(), closefd=False) as stream:
        return stream.read()


def _main(arguments, environment, writers, preexec_fn):
    from ajive_cli.cli import main

    os.environ.clear()
    os.environ.update(environment)
    for number, writer in enumerate(writers, 1):
        os.dup2(writer.fileno(), number)
        writer.close()
    sys.stdout, sys.stderr = (open(number, "w", closefd=False) for number in (1, 2))  # noqa: SIM115
    if preexec_fn:
        preexec_fn()
    sys.argv = ["ajive", *arguments]
    main()

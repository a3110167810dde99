"""Starting the command without importing its libraries each time, which would be half of the tests' time.

Each run is a process of its own that goes through `main`, forked from a server that has only imported the libraries.
"""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

import ajive_cli

_FORKS = multiprocessing.get_context("forkserver")
_OWN = [module.name for module in pkgutil.walk_packages(ajive_cli.__path__, "ajive_cli.")]
_LIBRARIES = ["anndata", "matplotlib.backends.backend_svg", "numpy.ma", "rich.table", "scipy.stats", "xopen", "zarr"]
_FORKS.set_forkserver_preload(["launching", *_LIBRARIES, *(name for name in _OWN if not name.endswith("__main__"))])


def forked(arguments, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("stdout", "stderr")]
        process = _FORKS.Process(target=_main, args=(arguments, dict(os.environ), streams))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in streams))


def _main(arguments, environment, streams):
    from ajive_cli.cli import main

    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["ajive", *arguments]
    main()

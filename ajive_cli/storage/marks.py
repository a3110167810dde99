"""How ajive knows its own files, which are the only ones that --force replaces: by a mark in each, never by name."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import h5py

#: Says whether ajive wrote this file, as output of one kind.
Mark = Callable[[Path], bool]

_HEAD_BYTES = 2**20


def text_mark(pattern: str) -> Mark:
    """For a file whose start matches `pattern`."""

    def is_marked(path: Path) -> bool:
        with suppress(OSError), path.open("rb") as file:
            return re.match(pattern.encode(), file.read(_HEAD_BYTES), re.DOTALL) is not None
        return False

    return is_marked


def hdf5_mark(holds: Callable[["h5py.File"], bool]) -> Mark:
    def is_marked(path: Path) -> bool:
        import h5py

        with suppress(OSError, KeyError, ValueError, TypeError, RuntimeError), h5py.File(path, "r") as file:
            return bool(holds(file))
        return False

    return is_marked


def format_mark(kind: str) -> Mark:
    """For the versioned files of `own_files`."""
    return hdf5_mark(lambda file: file.attrs.get("format") == kind)

"""What ajive's own HDF5 files have in common: a format name, a version, and text stored as UTF-8."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np
import orjson

from ajive_cli.errors import AjiveError, DataError, locked
from ajive_cli.version import __version__

T = TypeVar("T")

RESULT, SUMMARY, TRUTH = "ajive-result", "ajive-summary", "ajive-truth"
_MADE_BY = {RESULT: "ajive fit", SUMMARY: "ajive summarize", TRUTH: "ajive simulate"}
#: The second is the bytes that HDF5 adds to a string of its own length.
_MANY_LABELS, _STRING_OVERHEAD = 10_000, 32


@contextmanager
def new_hdf5(path: Path, user_block: int | None = None) -> Iterator[h5py.File]:
    # Through a Python file, a full disk is an ordinary OSError rather than a crash when HDF5 closes.
    with path.open("w+b") as stream, h5py.File(stream, "w", userblock_size=user_block) as file:
        yield file


@contextmanager
def created(path: Path, kind: str, version: int) -> Iterator[h5py.File]:
    with new_hdf5(path) as file:
        file.attrs.update(format=kind, format_version=version, ajive_version=__version__)
        yield file


def read(path: str | os.PathLike[str], kind: str, readers: Mapping[int, Callable[[h5py.File], T]]) -> T:
    """Read a file of this kind with the reader for its version. Damage met on the way is named too."""
    remedy = f"Give a file that `{_MADE_BY[kind]}` wrote."
    if not Path(path).is_file():
        raise DataError(f"{path}: no such file. {remedy}")
    try:
        with h5py.File(path, "r") as file:
            if file.attrs.get("format") != kind:
                raise DataError(f"{path} is not an {kind} file. {remedy}")
            if (version := int(file.attrs["format_version"])) > max(readers):
                raise DataError(
                    f"{path} has format version {version}, and ajive {__version__} reads up to {max(readers)}. "
                    "Upgrade ajive."
                )
            return readers[version](file)
    except AjiveError:
        raise
    except BlockingIOError as error:
        raise locked(path) from error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, MemoryError) as error:
        raise DataError(f"{path} is damaged or not an {kind} file ({error}). {remedy}") from error


def write_labels(group: h5py.Group, name: str, labels: Sequence[str]) -> None:
    """Strings of one length are written five times as fast, and take less room unless a few are far the longest."""
    encoded = list(map(str.encode, labels))
    lengths = np.fromiter(map(len, encoded), int, len(encoded))
    even = len(labels) >= _MANY_LABELS and lengths.max() < lengths.mean() + _STRING_OVERHEAD
    group[name] = np.array(encoded, h5py.string_dtype(length=int(lengths.max()) + 1 if even else None))


def read_labels(group: h5py.Group, name: str) -> list[str]:
    return [label.decode() for label in group[name][()].tolist()]


def write_json(group: h5py.Group, name: str, record: dict[str, Any]) -> None:
    group[name] = orjson.dumps(record).decode()


def read_json(group: h5py.Group, name: str) -> dict[str, Any]:
    return orjson.loads(group[name][()])

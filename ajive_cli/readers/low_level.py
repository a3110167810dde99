"""What every HDF5 file is asked, through h5py's low-level interface.

Its objects cost three times what reading a small file does, and a fit may open thousands of such files.
"""

import math
import os
from functools import cache
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5d, h5f, h5g, h5o, h5p, h5s, h5t

from ajive_cli.linalg.source import Array

_CHUNK_CACHE_BYTES = 2**23
_TEXT = h5py.string_dtype()


def open_group(path: str, cache_chunks: bool) -> Any:
    """The root group. The file closes when the last object from it is dropped."""
    return h5py.Group(h5g.open(h5f.open(os.fsencode(path), h5f.ACC_RDONLY, _access(cache_chunks)), b"/"))


@cache
def _access(cache_chunks: bool) -> Any:
    access = h5p.create(h5p.FILE_ACCESS)
    # A sieve buffer reads the gaps between the rows of a column slice, which more than doubles its cost.
    access.set_sieve_buf_size(0)
    access.set_cache(0, 521, _CHUNK_CACHE_BYTES * cache_chunks, 1.0)
    return access


def member_names(root: Any) -> list[str]:
    names: list[bytes] = []
    root.id.links.iterate(names.append)
    return [name.decode() for name in names]


def has_attribute(root: Any, key: str, name: str) -> bool:
    return bool(h5a.exists(root.id, name.encode(), obj_name=key.encode()))


def read_if_small(root: Any, key: str, most_values: int) -> Array | None:
    """A dataset of numbers or text, whole; None for anything else, or anything larger."""
    node = h5o.open(root.id, key.encode())
    if not isinstance(node, h5d.DatasetID) or not (shape := node.shape) or math.prod(shape) > most_values:
        return None
    stored = node.get_type()
    if isinstance(stored, h5t.TypeStringID) and stored.is_variable_str():
        dtype = _TEXT
    elif isinstance(stored, h5t.TypeFloatID | h5t.TypeIntegerID):
        dtype = stored.dtype.newbyteorder("=")
    else:
        return None
    values = np.empty(shape, dtype)
    node.read(h5s.ALL, h5s.ALL, values, _memory_type(dtype))
    return values


@cache
def _memory_type(dtype: Any) -> Any:
    return h5t.py_create(dtype)

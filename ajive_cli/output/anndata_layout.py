"""The few pieces of AnnData's on-disk format that ajive writes. Importing anndata would take longer than a fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import h5py
import numpy as np

from ajive_cli.storage.own_files import write_labels

_VERSIONS = {"anndata": "0.1.0", "MuData": "0.1.0", "dict": "0.1.0"}
_MAPPINGS = ("obsm", "varm", "obsp", "varp", "uns")


def write_groups(group: h5py.Group, kind: str, **mappings: Mapping[str, Any]) -> None:
    """Mark `group` as an "anndata" or a "MuData", and write its obsm, varm, uns and the like."""
    _mark(group, kind)
    for name in dict.fromkeys([*_MAPPINGS, *mappings]):
        write_element(group, name, mappings.get(name, {}))


def write_element(group: h5py.Group, name: str, value: Any) -> None:
    """A mapping, a numeric array, a number, a string or a list of strings. None is left out."""
    if isinstance(value, Mapping):
        _mark(inner := group.create_group(name), "dict")
        for key, item in value.items():
            write_element(inner, key, item)
    elif isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        write_labels(group, name, value)
        _mark(group[name], "string-array")
    elif value is not None:
        group[name] = value
        _mark(group[name], "string" if isinstance(value, str) else "array" if np.ndim(value) else "numeric-scalar")


def write_frame_index(group: h5py.Group, name: str, index: Sequence[str], columns: Sequence[str] = ()) -> h5py.Group:
    """A data frame's index. The caller then writes the `columns` into the group that is returned."""
    _mark(frame := group.create_group(name), "dataframe")
    frame.attrs["_index"] = "_index"
    frame.attrs.create("column-order", np.array(columns, dtype=object), dtype=h5py.string_dtype())
    write_element(frame, "_index", list(index))
    return frame


def write_categorical(frame: h5py.Group, name: str, codes: Any, categories: Sequence[str]) -> None:
    _mark(column := frame.create_group(name), "categorical")
    column.attrs["ordered"] = False
    write_element(column, "codes", np.asarray(codes, dtype=np.int32))
    write_element(column, "categories", list(categories))


def _mark(node: Any, kind: str) -> None:
    node.attrs.update({"encoding-type": kind, "encoding-version": _VERSIONS.get(kind, "0.2.0")})

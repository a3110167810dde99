"""result.h5. docs/formats.md describes the layout."""

import os
from dataclasses import fields
from itertools import islice
from pathlib import Path

import h5py
import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.model.result import FORMAT_VERSION, Result, ViewResult
from ajive_cli.storage import own_files

NAME = "result.h5"
_SHARED_ARRAYS = ("joint_scores", "partial_scores", "principal_angles")
_VIEW_ARRAYS = tuple(field.name for field in fields(ViewResult) if field.name not in ("name", "features"))
_JOINED_AT_ONCE = 100_000


def write_result(path: Path, result: Result) -> None:
    views = list(result.views.values())
    with own_files.created(path, own_files.RESULT, FORMAT_VERSION) as file:
        own_files.write_json(file, "diagnostics", result.diagnostics)
        own_files.write_labels(file, "samples", result.samples)
        for name in _SHARED_ARRAYS:
            file[name] = getattr(result, name)
        own_files.write_labels(file, "views/names", list(result.views))
        own_files.write_labels(file, "views/features/values", [label for view in views for label in view.features])
        file["views/features/shapes"] = np.array([[len(view.features)] for view in views])
        for name in _VIEW_ARRAYS:
            _write_ragged(file.create_group(f"views/{name}"), [getattr(view, name) for view in views])


def read_result(where: str | os.PathLike[str]) -> Result:
    """From a result folder, or from the file itself."""
    path = Path(where) / NAME if Path(where).is_dir() else where
    with own_files.opened(path, own_files.RESULT, FORMAT_VERSION) as file:
        labels = iter(own_files.read_labels(file, "views/features/values"))
        features = [list(islice(labels, count)) for count in file["views/features/shapes"][:, 0].tolist()]
        arrays = [_read_ragged(file[f"views/{name}"]) for name in _VIEW_ARRAYS]
        names = own_files.read_labels(file, "views/names")
        return Result(
            samples=own_files.read_labels(file, "samples"),
            views={view[0]: ViewResult(*view) for view in zip(names, features, *arrays, strict=True)},
            diagnostics=own_files.read_json(file, "diagnostics"),
            **{name: file[name][()] for name in _SHARED_ARRAYS},
        )


def _write_ragged(group: h5py.Group, arrays: list[Array]) -> None:
    """One array a view, end to end: a dataset for each would cost more than the fit when views are thousands."""
    group["shapes"] = np.array([array.shape for array in arrays])
    total = sum(array.size for array in arrays)
    if total <= _JOINED_AT_ONCE * max(1, len(arrays) // 100):
        group["values"] = np.concatenate([array.ravel() for array in arrays])
        return
    values, start = group.create_dataset("values", (total,), arrays[0].dtype), 0
    for array in arrays:
        values[start : start + array.size] = array.ravel()
        start += array.size


def _read_ragged(group: h5py.Group) -> list[Array]:
    shapes = group["shapes"][()]
    parts = np.split(group["values"][()], np.cumsum(shapes.prod(axis=1))[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes.tolist(), strict=True)]

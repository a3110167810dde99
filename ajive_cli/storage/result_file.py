"""result.h5: the writer of today's version, and a reader for each released one. docs/formats.md has the layout."""

import os
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.model.json_form import from_json
from ajive_cli.model.record import Record
from ajive_cli.model.result import Result, StoredRecipe, ViewResult
from ajive_cli.storage import own_files, version_1

NAME = "result.h5"
VERSION = 2

#: Datasets at the root, by the names of the fields of `Result`.
_SHARED_ARRAYS = ("joint_scores", "partial_scores", "principal_angles")
#: Groups under ``views``, by the names of the fields of `ViewResult`, and the version in which each came.
_VIEW_ARRAYS = {
    "rows": 1,
    "joint_loadings": 1,
    "partial_loadings": 1,
    "partial_columns": 1,
    "individual_scores": 1,
    "individual_loadings": 1,
    "variance": 1,
    "spectrum": 1,
    "signal_basis": 1,
    "own_joint_scores": 1,
    "projection": 1,
    "offset": 1,
    "outliers": 1,
    "outlier_limits": 1,
    "loading_errors": 1,
    "variance_errors": 1,
    "sample_weights": 2,
    "covariates": 2,
    "covariate_offsets": 2,
    "left_out_shares": 2,
    "feature_norms": 2,
}
#: What the recipes' steps learnt lies under ``views`` too. These are there even if no step learnt them.
_USUAL_RECIPE_ARRAYS = ("centre", "scale", "transform_weights")
_JOINED_AT_ONCE = 100_000


def write_result(path: Path, result: Result, files: Sequence[str]) -> None:
    """`files` are those that ajive writes beside it, and so may later replace."""
    views = list(result.views.values())
    learnt = sorted({*_USUAL_RECIPE_ARRAYS, *(name for view in views for name in view.recipe.arrays)})
    with own_files.created(path, own_files.RESULT, VERSION) as file:
        own_files.write_json(file, "diagnostics", result.diagnostics)
        own_files.write_json(file, "recipes", {"steps": [view.recipe.steps for view in views], "arrays": learnt})
        own_files.write_labels(file, "files", files)
        own_files.write_labels(file, "samples", result.samples)
        for name in _SHARED_ARRAYS:
            file[name] = getattr(result, name)
        if result.subjects is not None:
            file["subjects"] = result.subjects
        own_files.write_labels(file, "views/names", list(result.views))
        own_files.write_labels(file, "views/features/values", [label for view in views for label in view.features])
        file["views/features/shapes"] = np.array([[len(view.features)] for view in views])
        for name in _VIEW_ARRAYS:
            _write_ragged(file.create_group(f"views/{name}"), [getattr(view, name) for view in views])
        for name in learnt:
            _write_ragged(file.create_group(f"views/{name}"), [view.recipe.array(name) for view in views])


def read_result(where: str | os.PathLike[str]) -> Result:
    """From a result folder, or from the file itself."""
    path = Path(where) / NAME if Path(where).is_dir() else where
    return own_files.read(path, own_files.RESULT, {1: _read_version_1, 2: _read_version_2})


def listed_files(path: Path) -> list[str] | None:
    """The files that were written with this one; None for version 1, which has no such list."""
    readers = {1: lambda _: None, 2: lambda file: own_files.read_labels(file, "files")}
    return own_files.read(path, own_files.RESULT, readers)


def _read_version_1(file: h5py.File) -> Result:
    diagnostics = own_files.read_json(file, "diagnostics")
    recipes = {"steps": version_1.recipe_steps(diagnostics), "arrays": _USUAL_RECIPE_ARRAYS}
    return _read(file, 1, version_1.upgraded_diagnostics(diagnostics), recipes)


def _read_version_2(file: h5py.File) -> Result:
    return _read(file, 2, own_files.read_json(file, "diagnostics"), own_files.read_json(file, "recipes"))


def _read(file: h5py.File, version: int, diagnostics: Mapping[str, Any], recipes: Mapping[str, Any]) -> Result:
    """An array that came after `version` takes its default in `ViewResult`, or the one given here."""
    labels = iter(own_files.read_labels(file, "views/features/values"))
    features = [list(islice(labels, count)) for count in file["views/features/shapes"][:, 0].tolist()]
    arrays = {name: _read_ragged(file[f"views/{name}"]) for name, since in _VIEW_ARRAYS.items() if since <= version}
    learnt = {name: _read_ragged(file[f"views/{name}"]) for name in recipes["arrays"]}
    views = {}
    for place, name in enumerate(own_files.read_labels(file, "views/names")):
        recipe = StoredRecipe(recipes["steps"][place], {key: each[place] for key, each in learnt.items()})
        own = {key: each[place] for key, each in arrays.items()}
        own.setdefault("sample_weights", np.ones(len(own["rows"])))
        views[name] = ViewResult(name=name, features=features[place], recipe=recipe, **own)
    return Result(
        samples=own_files.read_labels(file, "samples"),
        views=views,
        record=from_json(Record, diagnostics),
        subjects=file["subjects"][()] if "subjects" in file else None,
        **{name: file[name][()] for name in _SHARED_ARRAYS},
    )


def _write_ragged(group: h5py.Group, arrays: list[Array]) -> None:
    """One array a view, end to end: a dataset for each would cost more than the fit when views are thousands."""
    dimensions = max(array.ndim for array in arrays)
    group["shapes"] = np.array([array.shape if array.ndim == dimensions else (0,) * dimensions for array in arrays])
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

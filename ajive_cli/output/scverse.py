"""A result as an AnnData or a MuData file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import orjson
import pandas as pd
from anndata.io import write_elem

from ajive_cli.linalg.source import Array
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.result import Result, ViewResult
from ajive_cli.output.csv_text import file_name
from ajive_cli.readers.labels import distinct
from ajive_cli.storage import own_files
from ajive_cli.version import __version__

_USER_BLOCK = 512
#: The mark of an export. anndata and mudata drop it when users save their own work over the file.
_ENCODER = {"encoder": "ajive", "encoder-version": __version__}


def write_h5ad(path: Path, result: Result, covariates: Sequence[Covariate]) -> None:
    """One AnnData: all the samples, and every view's features end to end."""
    obsm, varm, views = _shared_scores(result), {"ajive": _all_joint_loadings(result)}, result.views.values()
    owners = np.repeat(np.arange(len(views)), [len(view.features) for view in views])
    for place, view in enumerate(views):
        suffix = f"_{file_name(view.name)}"
        obsm |= {key + suffix: _placed(a, view.rows, len(result.samples)) for key, a in _own_scores(view).items()}
        own = np.flatnonzero(owners == place)
        varm |= {key + suffix: _placed(a, own, len(owners), 0) for key, a in _own_loadings(view).items()}
    var = labelled_frame(_distinct_features(result), view=_categorical(owners, list(result.views)))
    data = anndata.AnnData(
        obs=_samples(result.samples, covariates), var=var, obsm=obsm, varm=varm, uns={"ajive": _about(result)}
    )
    with own_files.new_hdf5(path) as file:
        write_elem(file, "/", data)
        file.attrs.update(_ENCODER)


def write_h5mu(path: Path, result: Result, covariates: Sequence[Covariate]) -> None:
    """A MuData: the shared scores at the top, and a modality for each view. anndata writes each of its elements."""
    views = {file_name(name): view for name, view in result.views.items()}
    widths, obs = [len(view.features) for view in views.values()], _samples(result.samples, covariates)
    columns = dict(zip(views, np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1]), strict=True))
    elements = {
        "obs": obs,
        "var": labelled_frame([feature for view in views.values() for feature in view.features]),
        "obsm": _shared_scores(result),
        "varm": {"ajive": _all_joint_loadings(result)},
        "obsp": {},
        "varp": {},
        "uns": {"ajive": _about(result)},
        "obsmap": {key: _numbering(view.rows, len(result.samples)) for key, view in views.items()},
        "varmap": {key: _numbering(own, sum(widths)) for key, own in columns.items()},
    }
    with own_files.new_hdf5(path, _USER_BLOCK) as file:
        file.attrs.update({"encoding-type": "MuData", "encoding-version": "0.1.0", "axis": 0, **_ENCODER})
        for key, element in elements.items():
            write_elem(file, key, element)
        file.create_group("mod").attrs["mod-order"] = list(views)
        for key, view in views.items():
            modality = anndata.AnnData(
                obs=obs.iloc[view.rows],
                var=labelled_frame(view.features),
                obsm={"X_ajive": result.joint_scores[view.rows], **_own_scores(view)},
                varm={"ajive": view.joint_loadings, **_own_loadings(view)},
            )
            write_elem(file, f"mod/{key}", modality)
    with path.open("r+b") as stream:
        stream.write(b"MuData (format-version=0.1.0;creator=ajive)")


def labelled_frame(labels: Sequence[str], /, **columns: Any) -> pd.DataFrame:
    """Its index is of plain objects, which every version of anndata reads, and not of pandas' own strings."""
    return pd.DataFrame(columns, pd.Index(labels, dtype=object))


def _categorical(codes: Array, levels: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), pd.Index(levels, dtype=object))


def _samples(samples: Sequence[str], covariates: Sequence[Covariate]) -> pd.DataFrame:
    # HDF5 has meanings of its own for "/" and ".", and AnnData for "_index".
    _, *names = distinct(["_index", *(re.sub(r"/|^\.?$", "_", covariate.name) for covariate in covariates)])
    columns = (one.values if one.levels is None else _categorical(one.values, one.levels) for one in covariates)
    return labelled_frame(samples, **dict(zip(names, columns, strict=True)))


def _about(result: Result) -> dict[str, Any]:
    diagnostics = result.diagnostics
    numbers = ("signal_rank", "individual_rank", "noise_sd", "variance")
    about = {
        **{key: diagnostics[key] for key in ("ajive_version", "method", "joint_rank", "theta", "thresholds", "error")},
        "joint_spectrum": np.array(result.record.joint_spectrum, dtype=float),
        "views": {file_name(view["name"]): {key: view[key] for key in numbers} for view in diagnostics["views"]},
        "diagnostics_json": orjson.dumps(diagnostics).decode(),
    }
    return _without_nulls(about)


def _without_nulls(mapping: dict[str, Any]) -> dict[str, Any]:
    """Older readers of AnnData have no encoding for None."""
    present = {key: value for key, value in mapping.items() if value is not None}
    return {key: _without_nulls(value) if isinstance(value, dict) else value for key, value in present.items()}


def _shared_scores(result: Result) -> dict[str, Array]:
    return _filled({"X_ajive_partial": result.partial_scores}) | {"X_ajive": result.joint_scores}


def _own_scores(view: ViewResult) -> dict[str, Array]:
    return _filled({"X_ajive_individual": view.individual_scores, "X_ajive_own_joint": view.own_joint_scores})


def _own_loadings(view: ViewResult) -> dict[str, Array]:
    return _filled({"ajive_individual": view.individual_loadings, "ajive_partial": view.partial_loadings})


def _filled(arrays: dict[str, Array]) -> dict[str, Array]:
    return {key: array for key, array in arrays.items() if array.shape[1]}


def _all_joint_loadings(result: Result) -> Array:
    return np.vstack([view.joint_loadings for view in result.views.values()])


def _distinct_features(result: Result) -> list[str]:
    """As they are, unless two views have a name in common; then all are ``view:feature``."""
    names = [feature for view in result.views.values() for feature in view.features]
    if len(set(names)) == len(names):
        return names
    return [f"{view.name}:{feature}" for view in result.views.values() for feature in view.features]


def _placed(values: Array, rows: Array, count: int, blank: float = np.nan) -> Array:
    whole = np.full((count, values.shape[1]), blank, dtype=float)
    whole[rows] = values
    return whole


def _numbering(places: Array, count: int) -> Array:
    """MuData's maps: for each of the whole's rows, its number in the modality from 1, or 0."""
    numbers = np.zeros(count, dtype=np.uint32)
    numbers[places] = np.arange(1, len(places) + 1)
    return numbers

"""A result as an AnnData or a MuData file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
from anndata.io import write_elem

from ajive_cli.linalg.source import Array
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.result import Result
from ajive_cli.output.csv_text import file_name
from ajive_cli.output.denoised import as_matrix, denoised, features_with_values
from ajive_cli.output.slots import about, for_view, own_loadings, own_scores, placed, shared_scores
from ajive_cli.readers.labels import distinct
from ajive_cli.storage import own_files
from ajive_cli.version import __version__

_USER_BLOCK = 512
#: The mark of an export. anndata and mudata drop it when users save their own work over the file.
_ENCODER = {"encoder": "ajive", "encoder-version": __version__}


def write_h5ad(path: Path, result: Result, covariates: Sequence[Covariate]) -> None:
    """One AnnData: all the samples, and every view's features end to end."""
    obsm, varm, views = shared_scores(result), {"ajive": _all_joint_loadings(result)}, result.views.values()
    owners, n = np.repeat(np.arange(len(views)), [len(view.features) for view in views]), len(result.samples)
    masks = features_with_values(result)
    has_values = np.concatenate([masks[view.name] for view in views])
    values = np.full((n, has_values.sum()), np.nan, np.float32)
    for place, view in enumerate(views):
        obsm |= {key: placed(array, view.rows, n) for key, array in for_view(own_scores(view), view).items()}
        own = np.flatnonzero(owners == place)
        varm |= {key: placed(array, own, len(owners), 0) for key, array in for_view(own_loadings(view), view).items()}
        columns = slice(*np.searchsorted(owners[has_values], [place, place + 1]))
        values[view.rows, columns] = denoised(result, view.name, masks[view.name])
    var = labelled_frame(_distinct_features(result), view=_categorical(owners, list(result.views)), in_X=has_values)
    data = anndata.AnnData(
        as_matrix(values, has_values),
        _samples(result.samples, covariates),
        var,
        {"ajive": about(result)},
        obsm=obsm,
        varm=varm,
    )
    with own_files.new_hdf5(path) as file:
        write_elem(file, "/", data)
        file.attrs.update(_ENCODER)


def write_h5mu(path: Path, result: Result, covariates: Sequence[Covariate]) -> None:
    """A MuData: the shared scores at the top, and a modality for each view. anndata writes each of its elements."""
    views = {file_name(name): view for name, view in result.views.items()}
    widths, obs = [len(view.features) for view in views.values()], _samples(result.samples, covariates)
    columns = dict(zip(views, np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1]), strict=True))
    shared, masks = shared_scores(result), features_with_values(result)
    elements = {
        "obs": obs,
        "var": labelled_frame([feature for view in views.values() for feature in view.features]),
        "obsm": shared,
        "varm": {"ajive": _all_joint_loadings(result)},
        "obsp": {},
        "varp": {},
        "uns": {"ajive": about(result)},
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
                as_matrix(denoised(result, view.name, masks[view.name]), masks[view.name]),
                obs=obs.iloc[view.rows],
                var=labelled_frame(view.features, in_X=masks[view.name]),
                obsm={slot: scores[view.rows] for slot, scores in shared.items()} | own_scores(view),
                varm={"ajive": view.joint_loadings, **own_loadings(view)},
            )
            write_elem(file["mod"], key, modality)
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


def _all_joint_loadings(result: Result) -> Array:
    return np.vstack([view.joint_loadings for view in result.views.values()])


def _distinct_features(result: Result) -> list[str]:
    """As they are, unless two views have a name in common; then all are ``view:feature``."""
    names = [feature for view in result.views.values() for feature in view.features]
    if len(set(names)) == len(names):
        return names
    return [f"{view.name}:{feature}" for view in result.views.values() for feature in view.features]


def _numbering(places: Array, count: int) -> Array:
    """MuData's maps: for each of the whole's rows, its number in the modality from 1, or 0."""
    numbers = np.zeros(count, dtype=np.uint32)
    numbers[places] = np.arange(1, len(places) + 1)
    return numbers

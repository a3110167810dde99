"""A result in the forms that other tools read."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import orjson

from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Tile
from ajive_cli.model.result import Result, ViewResult, numbered
from ajive_cli.output import csv_text
from ajive_cli.output.anndata_layout import write_categorical, write_element, write_frame_index, write_groups
from ajive_cli.output.folder import json_text
from ajive_cli.output.narrative import headline
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.readers.labels import distinct
from ajive_cli.runtime import progress
from ajive_cli.samples.annotations import Covariate
from ajive_cli.storage import own_files

_USER_BLOCK = 512


def write_h5ad(path: Path, result: Result, covariates: Sequence[Covariate]) -> None:
    """One AnnData: all the samples, and every view's features end to end."""
    obsm, varm, views = _shared_scores(result), {"ajive": _all_joint_loadings(result)}, result.views.values()
    owners = np.repeat(np.arange(len(views)), [len(view.features) for view in views])
    for place, view in enumerate(views):
        suffix = f"_{csv_text.file_name(view.name)}"
        obsm |= {key + suffix: _placed(a, view.rows, len(result.samples)) for key, a in _own_scores(view).items()}
        own = np.flatnonzero(owners == place)
        varm |= {key + suffix: _placed(a, own, len(owners), 0) for key, a in _own_loadings(view).items()}
    with own_files.new_hdf5(path) as file:
        write_groups(file, "anndata", obsm=obsm, varm=varm, uns={"ajive": _about(result)}, layers={})
        _write_samples(file, result.samples, covariates, slice(None))
        frame = write_frame_index(file, "var", _distinct_features(result), ["view"])
        write_categorical(frame, "view", owners, list(result.views))


def write_h5mu(path: Path, result: Result, covariates: Sequence[Covariate]) -> None:
    """A MuData: the shared scores at the top, and a modality for each view."""
    views = {csv_text.file_name(name): view for name, view in result.views.items()}
    widths = [len(view.features) for view in views.values()]
    columns = dict(zip(views, np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1]), strict=True))
    with own_files.new_hdf5(path, _USER_BLOCK) as file:
        write_groups(
            file,
            "MuData",
            obsm=_shared_scores(result),
            varm={"ajive": _all_joint_loadings(result)},
            uns={"ajive": _about(result)},
            obsmap={key: _numbering(view.rows, len(result.samples)) for key, view in views.items()},
            varmap={key: _numbering(own, sum(widths)) for key, own in columns.items()},
        )
        file.attrs.update({"axis": 0, "encoder": "ajive", "encoder-version": result.diagnostics["ajive_version"]})
        _write_samples(file, result.samples, covariates, slice(None))
        write_frame_index(file, "var", [feature for view in views.values() for feature in view.features])
        file.create_group("mod").attrs["mod-order"] = list(views)
        for key, view in views.items():
            group = file.create_group(f"mod/{key}")
            obsm = {"X_ajive": result.joint_scores[view.rows], **_own_scores(view)}
            write_groups(
                group, "anndata", obsm=obsm, varm={"ajive": view.joint_loadings, **_own_loadings(view)}, layers={}
            )
            _write_samples(group, result.samples_of(view.name), covariates, view.rows)
            write_frame_index(group, "var", view.features)
    with path.open("r+b") as stream:
        stream.write(b"MuData (format-version=0.1.0;creator=ajive)")


def write_scores(path: Path, result: Result, covariates: Sequence[Covariate]) -> None:
    """Each view's own version of the joint scores, as one table."""
    views = [view for view in result.views.values() if view.own_joint_scores.shape[1] == result.joint_rank]
    scores = np.vstack([np.zeros((0, result.joint_rank)), *(view.own_joint_scores for view in views)])
    table = {
        "view": [view.name for view in views for _ in view.rows],
        "sample": [sample for view in views for sample in result.samples_of(view.name)],
    }
    csv_text.write(
        path, csv_text.table_text(table | dict(zip(numbered("joint", result.joint_rank), scores.T, strict=True)))
    )


def write_multiqc(path: Path, result: Result, covariates: Sequence[Covariate]) -> None:
    record = result.diagnostics
    section = {
        "id": "ajive",
        "section_name": "AJIVE",
        "description": f"{headline(record)} Each bar shows how a view's variance divides.",
        "plot_type": "bargraph",
        "pconfig": {
            "id": "ajive_variance",
            "title": "AJIVE: variance explained",
            "ylab": "% of variance",
            "cpswitch": False,
        },
        # MultiQC hands names to its plots as markup.
        "data": {
            view["name"].replace("<", "‹").replace(">", "›"): {
                part: 100 * share for part, share in view["variance"].items()
            }
            for view in record["views"]
        },
    }
    path.write_bytes(json_text(section))


def write_matrices(path: Path, result: Result, view: Prepared) -> None:
    """One view's joint, individual and residual matrices, which add up to the centred view."""
    part, name = result.views[view.view.name], view.view.name
    progress.begin(f"Writing the matrices of {name}")
    scores, loadings = result.scores_of(name), part.loadings
    kinds = ("joint", "partial", "individual") if len(part.partial_columns) else ("joint", "individual")
    factors = {kind: (scores[:, part.columns_of(kind)], loadings[:, part.columns_of(kind)]) for kind in kinds}
    # Filling gaps moves the means, so the fit's final centre and scale are not always the first pass's.
    factor, shift = view.recipe.scale / part.scale, (view.recipe.centre - part.centre) / part.scale
    with own_files.new_hdf5(path) as file:
        own_files.write_labels(file, "samples", result.samples_of(name))
        own_files.write_labels(file, "features", part.features)
        datasets = {kind: file.create_dataset(kind, view.matrix.shape, float) for kind in (*factors, "residual")}
        for rows, columns, pieces in view.matrix.map(partial(_pieces, factors, factor, shift), dense=True):
            for kind, values in pieces.items():
                _write_block(datasets[kind], rows, columns, values)


FILE_WRITERS = {"h5mu": write_h5mu, "h5ad": write_h5ad, "scores": write_scores, "multiqc": write_multiqc}


def _pieces(
    factors: dict[str, tuple[Array, Array]], factor: Array, shift: Array, tile: Tile
) -> tuple[Array | slice, slice, dict[str, Array]]:
    pieces = {kind: scores[tile.rows] @ loadings[tile.columns].T for kind, (scores, loadings) in factors.items()}
    residual = tile.dense() * factor[tile.columns]
    for piece in (-shift[tile.columns], *pieces.values()):
        residual -= piece
    return tile.rows, tile.columns, pieces | {"residual": residual}


def _write_block(dataset: h5py.Dataset, rows: Array | slice, columns: slice, values: Array) -> None:
    if isinstance(rows, slice):
        dataset[rows, columns] = values
    else:
        order = np.argsort(rows)
        dataset[rows[order], columns] = values[order]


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


def _write_samples(group: h5py.Group, samples: Sequence[str], covariates: Sequence[Covariate], rows: Any) -> None:
    # HDF5 has meanings of its own for "/" and ".", and AnnData for "_index".
    _, *names = distinct(["_index", *(re.sub(r"/|^\.?$", "_", covariate.name) for covariate in covariates)])
    frame = write_frame_index(group, "obs", samples, names)
    for name, covariate in zip(names, covariates, strict=True):
        if covariate.levels is None:
            write_element(frame, name, covariate.values[rows])
        else:
            write_categorical(frame, name, np.nan_to_num(covariate.values[rows], nan=-1), covariate.levels)


def _about(result: Result) -> dict[str, Any]:
    record = result.diagnostics
    numbers = ("signal_rank", "individual_rank", "noise_sd", "variance")
    return {
        **{key: record[key] for key in ("ajive_version", "method", "joint_rank", "theta", "thresholds", "error")},
        "joint_spectrum": np.array(record["joint_spectrum"], dtype=float),
        "views": {csv_text.file_name(view["name"]): {key: view[key] for key in numbers} for view in record["views"]},
        "diagnostics_json": orjson.dumps(record).decode(),
    }

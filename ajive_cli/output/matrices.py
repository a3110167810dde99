"""A view's joint, individual and residual matrices, written block by block."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Tile
from ajive_cli.model.covariates import design
from ajive_cli.model.result import Result
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.prepare.recipe import Recipe
from ajive_cli.runtime import progress
from ajive_cli.storage import own_files
from ajive_cli.storage.marks import hdf5_mark

MARK = hdf5_mark(lambda file: set(file) - {"partial"} == {"joint", "individual", "residual", "samples", "features"})


def write_matrices(path: Path, result: Result, view: Prepared) -> None:
    """They add up to the prepared view."""
    part, name = result.views[view.view.name], view.view.name
    progress.begin(f"Writing the matrices of {name}")
    scores, loadings = result.scores_of(name), part.loadings
    kinds = ("joint", "partial", "individual") if len(part.partial_columns) else ("joint", "individual")
    factors = {kind: (scores[:, part.columns_of(kind)], loadings[:, part.columns_of(kind)]) for kind in kinds}
    places = np.full(view.raw.shape[1], -1)
    places[view.kept] = np.arange(len(view.kept))
    recipe = Recipe.restored(part.recipe)
    prepared = recipe.apply(view.raw, places)
    if view.covariates:
        prepared = recipe.adjusted(prepared, places, design(view.covariates))
    with own_files.new_hdf5(path) as file:
        own_files.write_labels(file, "samples", result.samples_of(name))
        own_files.write_labels(file, "features", part.features)
        datasets = {kind: file.create_dataset(kind, prepared.shape, float) for kind in (*factors, "residual")}
        for rows, columns, pieces in prepared.map(partial(_pieces, factors), dense=True):
            for kind, values in pieces.items():
                _write_block(datasets[kind], rows, columns, values)


def _pieces(factors: dict[str, tuple[Array, Array]], tile: Tile) -> tuple[Array | slice, slice, dict[str, Array]]:
    pieces = {kind: scores[tile.rows] @ loadings[tile.columns].T for kind, (scores, loadings) in factors.items()}
    residual = tile.dense().copy()
    for piece in pieces.values():
        residual -= piece
    return tile.rows, tile.columns, pieces | {"residual": residual}


def _write_block(dataset: h5py.Dataset, rows: Array | slice, columns: slice, values: Array) -> None:
    if isinstance(rows, slice):
        dataset[rows, columns] = values
    else:
        order = np.argsort(rows)
        dataset[rows[order], columns] = values[order]

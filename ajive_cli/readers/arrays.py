"""An array or a sparse matrix in memory, as a source."""

from typing import Any

import numpy as np

from ajive_cli.errors import DataError, UsageError
from ajive_cli.linalg.source import InMemory, Source


def in_memory(item: Any, place: str) -> Source:
    sparse = hasattr(item, "tocsr")
    if not sparse and not hasattr(item, "__array__") and not isinstance(item, list | tuple):
        raise UsageError(
            f"{place} is of type {type(item).__name__}. Pass a path, an array, a sparse matrix, a "
            "DataFrame, an AnnData or a MuData."
        )
    try:
        values = item if sparse else _dense(item)
    except ValueError as error:
        raise DataError(f"{place} is not a matrix ({error}). Pass samples × features.") from error
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise DataError(
            f"{place} has shape {values.shape} and type {values.dtype}. Pass a matrix of real numbers, "
            "samples × features."
        )
    return InMemory(_compressed(values) if sparse else values)


def _dense(item: Any) -> Any:
    if type(item).__name__ == "MaskedArray":
        return item.astype(float).filled(np.nan)
    values = np.asarray(item)
    return values.astype(float) if values.dtype.kind == "O" else values


def _compressed(matrix: Any) -> Any:
    from scipy import sparse

    values = (sparse.csc_array if matrix.format == "csc" else sparse.csr_array)(matrix)
    if not values.has_canonical_format:
        values = values.copy()
        values.sum_duplicates()
    return values

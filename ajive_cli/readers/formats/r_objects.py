"""R's RDS and RData: matrices, sparse ones too, and data frames, on their own or in lists. No R code is run."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.model.view import View
from ajive_cli.readers.arrays import in_memory
from ajive_cli.readers.file import File, reading
from ajive_cli.readers.frames import frame_in_file
from ajive_cli.readers.views import Labels, make_view

_RDS, _RDATA = (b"X\n\0\0\0", b"A\n2\n", b"A\n3\n"), (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n")


def recognises(file: File) -> bool:
    return file.start.startswith(_RDS + _RDATA)


def read(file: File) -> list[View]:
    key, item = read_object(file)
    format = "RData" if file.start.startswith(_RDATA) else "RDS"
    view, *others = frame_in_file(file, item, format) if hasattr(item, "iloc") else [_matrix_view(file, item, format)]
    if others:
        raise DataError(f"{file.place} holds several views in one long table. Save it from R with write.csv.")
    return [replace(view, key=key or None, name=(file.spec.key or "").replace("/", "_"))]


def read_object(file: File) -> tuple[str, Any]:
    """The matrix or data frame that the key names, or else the only one; and its key."""
    import rdata

    content, extension = file.content(), ".rda" if file.start.startswith(_RDATA) else ".rds"
    with reading(file.place), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of each class that has no counterpart in Python.
        try:
            parsed = rdata.parser.parse_data(content, extension=extension)
            objects = rdata.conversion.convert(parsed, default_encoding=file.spec.hints.encoding or "utf-8")
        except NotImplementedError:
            objects = None
    found = dict(_tables_in("", objects))
    if not found:
        raise DataError(
            f"{file.place} holds no matrix or data frame that can be read without R. From a workspace, a Seurat "
            "object or a SummarizedExperiment, save the matrix on its own, as in saveRDS(assay(x), FILE)."
        )
    key = file.spec.key or (next(iter(found)) if len(found) == 1 else None)
    if key not in found:
        if "" in found:
            file.spec.refuse_key()
        raise file.spec.choose(list(found))
    return key, found[key]


def _tables_in(key: str, item: Any) -> Iterator[tuple[str, Any]]:
    if hasattr(item, "iloc"):
        # R's automatic row names count from 1, and only look like labels.
        counted = item.index.dtype.kind in "iu" and (item.index == np.arange(1, len(item) + 1)).all()
        yield key, item.reset_index(drop=True) if counted else item
    elif _is_sparse(item) or (getattr(item, "ndim", 0) == 2 and item.dtype.kind in "biuf"):
        yield key, item
    elif isinstance(item, dict | list):
        for name, member in item.items() if isinstance(item, dict) else enumerate(item, 1):
            yield from _tables_in(f"{key}/{name}".lstrip("/"), member)


def _is_sparse(item: Any) -> bool:
    return "dgCMatrix" in np.ravel(getattr(item, "class", ())).tolist()


def _matrix_view(file: File, item: Any, format: str) -> View:
    if _is_sparse(item):
        from scipy import sparse

        values = sparse.csc_array((item.x, item.i, item.p), shape=tuple(item.Dim))
        with reading(file.place):
            values.check_format(full_check=True)
        names = list(item.Dimnames.values() if isinstance(item.Dimnames, dict) else item.Dimnames)
    elif hasattr(item, "dims"):
        values, names = item.data, [item.coords[axis].data if axis in item.coords else None for axis in item.dims]
    else:
        values, names = item, [None, None]
    rows, columns = map(_labels, names)
    view = make_view(in_memory(values, file.place), rows, columns, format=format, samples_in=None, path=file.spec.path)
    return replace(view, free_form=not _is_sparse(item))


def _labels(names: Any) -> Labels:
    return None if names is None else ["" if name is None else str(name) for name in names.tolist()]

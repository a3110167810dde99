"""The formats that can be read. A new one is a module with `recognises` and `read`, and a line here."""

from collections.abc import Sequence
from pathlib import Path

from ajive_cli.errors import DataError
from ajive_cli.model.view import Input
from ajive_cli.readers.file import File, open_file
from ajive_cli.readers.formats import (
    adat,
    arrow,
    biom,
    biom_json,
    gct,
    gctx,
    geo,
    h5ad,
    h5mu,
    hdf5,
    labelled,
    loom,
    matrix_market,
    pandas_hdf5,
    qza,
    r_objects,
    summary,
    tenx_hdf5,
    text,
    workbook,
)
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import open_store

#: Layouts of an HDF5 file or a Zarr store: ``recognises(store)`` and ``read(store, spec)``. The first wins.
LAYOUTS = (summary, labelled, h5mu, h5ad, loom, gctx, biom, tenx_hdf5, pandas_hdf5, hdf5)

#: Every other format: ``recognises(file)`` and ``read(file)``. The first wins.
FORMATS = (qza, workbook, matrix_market, arrow, r_objects, biom_json, gct, geo, adat, text)

_HDF5 = b"\x89HDF\r\n\x1a\n"
#: Files that are known by their first bytes only so that the user can be told what to do with them.
_UNREADABLE = {
    b"MATLAB 5.0": "is a MATLAB 5 file, which is not HDF5. Save it in MATLAB with save(FILE, '-v7.3').",
    _HDF5: "is HDF5, which cannot be read compressed or from a pipe. Name the uncompressed file.",
    b"\x93NUMPY": "is a NumPy file. Save it as HDF5 or CSV, or pass the array to ajive_cli.fit.",
}
_NOT_VIEWS = {
    "ajive-result": "is the result of a fit, not a view. Name the files of data that it was made from.",
    "ajive-truth": "is the truth of a simulation, not a view. Pass it with --truth.",
}


def read_file(spec: Spec, memory: int) -> Sequence[Input]:
    with open_file(spec, memory) as file:
        if is_store(file):
            return _read_store(spec, memory)
        for magic, fault in _UNREADABLE.items():
            if file.start.startswith(magic):
                raise DataError(f"{file.place} {fault}")
        return next(format for format in FORMATS if format.recognises(file)).read(file)


def is_store(file: File) -> bool:
    """Whether it is Zarr or HDF5. MuData and MATLAB put a block of their own before HDF5's signature."""
    if file.raw is None:
        return any(Path(file.spec.path, name).exists() for name in ("zarr.json", ".zgroup", ".zarray"))
    signed = any(file.magic.startswith(_HDF5, offset) for offset in (0, 512, 1024, 2048))
    return bool(file.size) and (signed or file.magic.startswith((b"MuData (", b"MATLAB 7.3")))


def _read_store(spec: Spec, memory: int) -> Sequence[Input]:
    with open_store(spec.path, memory) as store:
        if store.format in _NOT_VIEWS:
            raise DataError(f"{spec.path} {_NOT_VIEWS[store.format]}")
        return next(layout for layout in LAYOUTS if layout.recognises(store)).read(store, spec)

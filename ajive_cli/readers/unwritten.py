"""Cells of an HDF5 or Zarr array that hold no value: declared codes, R's NA, and parts that were never written."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ajive_cli.errors import DataError

#: As netCDF, the CF conventions and Bioconductor declare a code.
_DECLARATIONS = ("_FillValue", "missing_value", "missing-value-placeholder")


def missing_codes(place: str, dataset: Any, attributes: set[str]) -> list[float]:
    """The numbers that stand for gaps. Refuses an array in which zeros would."""
    if attributes & {"scale_factor", "add_offset"}:
        raise DataError(f"{place} is packed, with a scale_factor or an add_offset. Write it with its true values.")
    declared = [np.ravel(dataset.attrs[name]) for name in _DECLARATIONS if name in attributes]
    codes = [code for values in declared if values.dtype.kind in "iuf" for code in values.tolist()]
    if dataset.dtype.kind == "i" and (dataset.dtype.itemsize >= 4 or "storage.mode" in attributes):
        codes.append(np.iinfo(dataset.dtype).min)  # R's NA among integers, and among logicals.
    # Zarr rightly leaves out chunks that hold only its fill value.
    if hasattr(dataset, "id") and (fault := _unwritten(dataset)):
        if dataset.fillvalue == 0 and 0 not in codes:
            raise DataError(f"{place} was never written in full: {fault}, and would read as zeros. Write it again.")
        codes.append(dataset.fillvalue.item())
    return [code for code in codes if not math.isnan(code)]


def _unwritten(dataset: Any) -> str:
    if not dataset.id.get_storage_size():
        return _unmapped(dataset) if dataset.is_virtual else "it stores nothing" if dataset.size else ""
    if dataset.id.get_offset() is not None or not dataset.chunks:
        return ""
    needed = math.prod(-(-extent // step) for extent, step in zip(dataset.shape, dataset.chunks, strict=True))
    absent = needed - dataset.id.get_num_chunks()
    return f"{absent:,} of its {needed:,} chunks are absent" if absent > 0 else ""


def _unmapped(dataset: Any) -> str:
    """Of a virtual dataset, whose sources HDF5 seeks beside its file and in the current folder."""
    import h5py

    own, mapped = Path(dataset.file.filename), 0
    for source in dataset.virtual_sources():
        name = own.name if source.file_name == "." else source.file_name
        path = next(
            (path for path in (own.parent / name, Path(name), own.parent / Path(name).name) if path.is_file()), None
        )
        if path is None:
            raise DataError(f"{own} draws its values from {name}, which is not there. Put that file back.")
        with h5py.File(path) as file:
            if source.dset_name not in file:
                raise DataError(f"{own} draws its values from {name}::{source.dset_name}, which is not there.")
        mapped += source.vspace.get_select_npoints()
    return f"{dataset.size - mapped:,} of its cells have no source" if mapped < dataset.size else ""

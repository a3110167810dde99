"""Plain HDF5 or Zarr, as h5py, R's rhdf5 and MATLAB 7.3 write it: a matrix, and labels somewhere near it."""

from dataclasses import replace
from typing import Any

from ajive_cli.linalg.source import Source, Transposed
from ajive_cli.model.orientation import OrientedBy
from ajive_cli.model.view import View
from ajive_cli.readers.file import File
from ajive_cli.readers.formats.nearby_labels import GENERAL_WORDS, find_labels
from ajive_cli.readers.frames import frame_in_file
from ajive_cli.readers.limits import check_memory
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store, attribute, is_array, sparse_form, texts
from ajive_cli.readers.views import make_view


def recognises(store: Store) -> bool:
    return True


def read(store: Store, spec: Spec) -> list[View]:
    nodes = dict(store.walk())
    matrices = [key for key, node in nodes.items() if _is_matrix(node)]
    # MATLAB has no vectors or scalars, only thin matrices, and those are seldom the data.
    keys = [key for key in matrices if min(getattr(nodes[key], "shape", (2,))) > 1] or matrices
    key = spec.key.strip("/") if spec.key else keys[0] if len(keys) == 1 else None
    if key is None or key not in matrices:
        raise spec.choose(keys)
    view = _read_records(store, spec, key) if _is_records(nodes[key]) else _read_matrix(store, key, nodes, keys)
    if len(keys) > 1:
        return [replace(view, path=spec.path, key=key, name=_name(key))]
    return [replace(view, path=spec.path, key=spec.key, name="")]


def _name(key: str) -> str:
    parts = [part for part in key.split("/") if part.lower() not in GENERAL_WORDS]
    return "_".join(parts) or key.replace("/", "_")


def _is_matrix(node: Any) -> bool:
    if not is_array(node):
        return sparse_form(node) is not None
    numeric = len(node.shape or ()) == 2 and node.dtype.kind in "biuf"
    return _is_records(node) or (numeric and attribute(node, "MATLAB_class") not in ("char", "string"))


def _is_records(node: Any) -> bool:
    return is_array(node) and bool(node.dtype.names) and len(node.shape or ()) == 1


def _read_matrix(store: Store, key: str, nodes: dict[str, Any], matrices: list[str]) -> View:
    source: Source = store.matrix(key)
    matlab = bool(attribute(nodes[key], "MATLAB_class"))
    if matlab:
        source = Transposed(source)
    others = {name: node for name, node in nodes.items() if name not in matrices}
    found = find_labels(store, key, source.layout.shape, others, matrices, transposed=matlab)
    if found.from_r and not matlab:
        source, found = Transposed(source), found.transposed()
    format = "MATLAB 7.3" if matlab else "HDF5" if store.is_hdf5 else "Zarr"
    view = make_view(source, found.rows, found.columns, format=format, samples_in=found.samples_in, path=store.path)
    return replace(view, oriented_by=OrientedBy.LABELS, orientation_reason=found.reason) if found.reason else view


def _read_records(store: Store, spec: Spec, key: str) -> View:
    """A compound dataset, which is how rhdf5 stores a data frame."""
    import pandas as pd

    check_memory(f"{store.path}::{key}", 2 * store.root[key].nbytes, store.memory)
    records = store.vector(key)
    fields = {name: records[name] for name in records.dtype.names or ()}
    frame = pd.DataFrame({name: v if v.dtype.kind in "biuf" else texts(v) for name, v in fields.items()})
    return frame_in_file(File(spec, store.memory, None), frame, "HDF5")[0]

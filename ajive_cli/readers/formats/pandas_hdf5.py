"""DataFrames as ``to_hdf`` stores them, fixed or as a table. Nothing in the file is unpickled."""

from dataclasses import replace
from typing import Any

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import InMemory, Source
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.view import View
from ajive_cli.readers.labels import axis_named_by, numbered_from
from ajive_cli.readers.limits import check_memory
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store, attribute, is_array, texts
from ajive_cli.readers.views import make_view


def recognises(store: Store) -> bool:
    return bool(attribute(store.root, "PYTABLES_FORMAT_VERSION")) and bool(_frames(store))


def read(store: Store, spec: Spec) -> list[View]:
    frames = _frames(store)
    key = spec.key.strip("/") if spec.key else frames[0] if len(frames) == 1 else None
    if key not in frames:
        raise spec.choose(frames, "DataFrame")
    group, place = store.root[key], f"{spec.path}::{key}"
    varieties = attribute(group, "axis0_variety"), attribute(group, "axis1_variety")
    if "multi" in varieties or "multi" in attribute(group, "table_type"):
        raise DataError(f"{place} has a MultiIndex. Save it with one level of labels on each axis.")
    rows, source, columns, aside = (_read_table if "table" in group else _read_fixed)(store, key)
    ids = [heading for heading in aside if axis_named_by(heading)]
    if ids and numbered_from(rows) is not None:
        raise DataError(f"{place} has its labels in a column. Save it after .set_index({ids[0]!r}).")
    view = make_view(source, rows, columns, format="pandas HDF5", samples_in=None, path=spec.path, key=key)
    return [
        replace(
            view,
            free_form=True,
            name=key if len(frames) > 1 else "",
            corner=attribute(group["axis1"], "name").removesuffix("N.") if "axis1" in group else "",
            left_out=[LeftOut("column", Omission.ANNOTATION, aside)] if aside else (),
        )
    ]


def _frames(store: Store) -> list[str]:
    kinds = ((key, attribute(node, "pandas_type")) for key, node in store.walk() if not is_array(node))
    return [key for key, kind in kinds if kind in ("frame", "frame_table")]


def _read_fixed(store: Store, key: str) -> tuple[list[str], Source, list[str], list[str]]:
    group, rows = store.root[key], store.labels(f"{key}/axis1")
    stems = [f"{key}/block{number}" for number in range(int(group.attrs["nblocks"]))]
    numeric = [stem for stem in stems if _is_numeric(store.root[f"{stem}_values"])]
    names = {stem: store.labels(f"{stem}_items") for stem in stems}
    aside = [name for stem in stems if stem not in numeric for name in names[stem]]
    if len(numeric) == 1:
        return rows, store.matrix(f"{numeric[0]}_values"), names[numeric[0]], aside
    columns = [name for stem in numeric for name in names[stem]]
    source = _joined(store, key, (len(rows), len(columns)), (store.root[f"{stem}_values"][...] for stem in numeric))
    return rows, source, columns, aside


def _is_numeric(dataset: Any) -> bool:
    """Dates are stored as integers, and marked with their true type."""
    return dataset.dtype.kind in "biuf" and dataset.ndim == 2 and not attribute(dataset, "value_type")


def _read_table(store: Store, key: str) -> tuple[list[str], Source, list[str], list[str]]:
    table = store.root[f"{key}/table"]
    check_memory(f"{store.path}::{key}", 2 * table.nbytes, store.memory)
    records, fields = table[...], table.dtype.names[1:]
    names = {field: _listed(table.attrs[f"{field}_kind"]) for field in fields}
    numeric = [
        field
        for field in fields
        if attribute(table, f"{field}_dtype").startswith(("float", "int", "uint", "bool"))
        and attribute(table, f"{field}_meta") != "category"
    ]
    columns = [name for field in numeric for name in names[field]]
    aside = [name for field in fields if field not in numeric for name in names[field]]
    source = _joined(store, key, (len(records), len(columns)), (records[field] for field in numeric))
    index = records["index"]
    if attribute(table, "index_meta") == "category":
        index = store.vector(f"{key}/meta/index/meta/table")["values"][index]
    return texts(index), source, columns, aside


def _listed(pickled: bytes) -> list[str]:
    """The strings and integers of a pickled list, read without running it."""
    from pickletools import genops

    items = ("UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "STRING", "INT", "LONG", "BININT", "BININT1", "BININT2")
    return [str(value) for operation, value, _ in genops(bytes(pickled)) if operation.name in items]


def _joined(store: Store, key: str, shape: tuple[int, int], blocks: Any) -> Source:
    if not shape[1]:
        raise DataError(f"{store.path}::{key} has no column of numbers. Check that it is the right DataFrame.")
    check_memory(f"{store.path}::{key}", 16 * shape[0] * shape[1], store.memory)
    return InMemory(np.column_stack(list(blocks)))

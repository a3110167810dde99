"""AnnData in HDF5 or Zarr, in every layout from 0.5 on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import Array, InMemory
from ajive_cli.model.view import View
from ajive_cli.readers.spec import Spec, layer_for
from ajive_cli.readers.store import Store, attribute, is_array, is_known, texts
from ajive_cli.readers.views import Labels, make_view


def recognises(store: Store) -> bool:
    if not {"obs", "var"} <= store.names:
        return False
    obs = store.root["obs"]
    return bool(obs.dtype.names if is_array(obs) else attribute(obs, "_index") or attribute(obs, "encoding-type"))


def read(store: Store, spec: Spec) -> list[View]:
    view = read_matrix(store, spec, "", (spec.key or default_key(spec, spec.alias)).strip("/"))
    return [view if spec.key else replace(view, name="")]


def default_key(spec: Spec, *names: str) -> str:
    layer = layer_for(spec.layers, *names)
    return "X" if layer in (None, "X") else f"layers/{layer}"


def read_matrix(store: Store, spec: Spec, base: str, key: str) -> View:
    """The matrix `key` of the AnnData whose members' names start with `base`."""
    available = matrix_keys(store, base)
    key = "raw" if key in ("raw/X", "raw.X") else key
    if key not in available:
        wanted = Spec(None, spec.path, spec.key or base.removeprefix("mod/") + key)
        raise wanted.choose([base.removeprefix("mod/") + choice for choice in available])
    if key.startswith("obsm/"):
        source, features = _obsm(store, base, key.removeprefix("obsm/"))
    else:
        prefix = base + ("" if key != "raw" else "raw." if base + "raw.X" in store.root else "raw/")
        slot, _, layer = key.partition("/")
        source = store.matrix(store.members(base + slot)[layer] if layer else f"{prefix}X")
        features = index(store, prefix + "var")
    own_key = (base.removeprefix("mod/") + ("" if key == "X" else key)).rstrip("/")
    name = own_key.replace("layers/", "").replace("obsm/", "").replace("/", "_")
    view = make_view(
        source,
        index(store, base + "obs"),
        features,
        format="MuData" if base else "AnnData",
        samples_in="rows",
        path=spec.path,
        key=own_key or None,
        name=name if base or key != "raw" else f"{spec.stem}_raw",
    )
    return replace(view, obs=spec.path, own_obs=Spec(None, spec.path, base.removeprefix("mod/").rstrip("/") or None))


def matrix_keys(store: Store, base: str) -> list[str]:
    root = store.root
    keys = ["X"] if base + "X" in root and getattr(root[base + "X"], "shape", True) else []
    for slot in ("layers", "obsm"):
        if base + slot in root:
            node = root[base + slot]
            keys += [
                f"{slot}/{name}" for name in sorted(node.dtype.names if is_array(node) else store.members(base + slot))
            ]
    return keys + (["raw"] if base + "raw/X" in root or base + "raw.X" in root else [])


def _obsm(store: Store, base: str, name: str) -> tuple[Any, Labels]:
    if is_array(obsm := store.root[base + "obsm"]):
        return InMemory(obsm[...][name]), None
    key = store.members(base + "obsm")[name]
    if is_array(store.root[key]) or attribute(store.root[key], "encoding-type") != "dataframe":
        source = store.matrix(key)
        return source, _names_in_uns(store, base, name, source.layout.shape[1])
    columns = {heading: column(store, key, heading) for heading in headings(store, key)}
    words = [heading for heading, values in columns.items() if values.dtype.kind not in "biuf"]
    if words or not columns:
        fault = f"its column {words[0]!r} is not numeric" if words else "it has no columns"
        raise DataError(f"{store.path}::{key} cannot be a view: {fault}. Store its numbers on their own.")
    return InMemory(np.column_stack(list(columns.values()))), list(columns)


def _names_in_uns(store: Store, base: str, name: str, count: int) -> Labels:
    """scvi-tools keeps the names for ``obsm/protein_expression`` in ``uns/protein_names``."""
    members = store.members(f"{base}uns") if f"{base}uns" in store.root else {}
    for stem in (name, name.partition("_")[0]):
        if (key := members.get(f"{stem}_names")) and getattr(store.root[key], "shape", None) == (count,):
            return store.labels(key)
    return None


def index_name(store: Store, frame: str) -> str:
    node = store.root[frame]
    if not is_known(node):
        return store.decoded(frame).index.name or "_index"
    if _is_numbered(node):
        return list(store.members(frame))[node.attrs["df:index"]] if "df:index" in node.attrs else "_index"
    return node.dtype.names[0] if is_array(node) else attribute(node, "_index")


def _is_numbered(node: Any) -> bool:
    return "df:shape" in node.attrs


def _key_of(store: Store, frame: str, name: str) -> str:
    return store.members(frame).get(name, "") if _is_numbered(store.root[frame]) else f"{frame}/{name}"


def index(store: Store, frame: str) -> list[str]:
    return texts(column(store, frame, index_name(store, frame)))


def headings(store: Store, frame: str) -> Sequence[str]:
    """The names of a stored DataFrame's columns, without its index."""
    node = store.root[frame]
    if not is_known(node):
        return list(store.decoded(frame).columns)
    if _is_numbered(node):
        return [name for name in store.members(frame) if name != index_name(store, frame)]
    return node.dtype.names[1:] if is_array(node) else texts(np.ravel(node.attrs.get("column-order", [])))


def column(store: Store, frame: str, name: str) -> Array:
    """A stored DataFrame's column, with NaN where a value is missing."""
    key, root = _key_of(store, frame, name), store.root
    if not key:  # A frame that has no index counts its rows.
        return np.arange(root[frame].attrs["df:shape"][0])
    if not is_known(root[frame]):
        table = store.decoded(frame)
        return _from_pandas(table[name] if name in table.columns else table.index)
    if not is_array(root[frame]) and not is_known(root[key]):
        return _from_pandas(store.decoded(key))
    if is_array(root[frame]):
        values, categories = store.vector(frame)[name], f"uns/{name}_categories"
    elif is_array(root[key]):
        values, categories = store.vector(key), f"{frame}/__categories/{name}"
    elif "codes" in root[key]:
        values, categories = store.vector(f"{key}/codes"), f"{key}/categories"
    else:
        return _masked(store.vector(f"{key}/values"), store.vector(f"{key}/mask"))
    if values.dtype.kind not in "iu" or categories not in root:
        return values
    levels = texts(column(store, *categories.rsplit("/", 1)))
    return np.array([*levels, np.nan], dtype=object)[values]


def is_categorical(store: Store, frame: str, name: str) -> bool:
    places = (f"uns/{name}_categories", f"{frame}/__categories/{name}", f"{_key_of(store, frame, name)}/categories")
    return any(place in store.root for place in (places[:1] if is_array(store.root[frame]) else places[1:]))


def _from_pandas(values: Any) -> Array:
    import pandas as pd

    series = pd.Series(values)
    return series.to_numpy(float if series.dtype.kind in "biuf" else object, na_value=np.nan)


def _masked(values: Array, missing: Array) -> Array:
    if not missing.any():
        return values
    filled = values.astype(float if values.dtype.kind in "iuf" else object)
    filled[missing] = np.nan
    return filled

"""Loom: genes × cells in ``/matrix`` and ``/layers``, with their attributes in two groups."""

from dataclasses import replace
from typing import Any

from ajive_cli.model.view import View
from ajive_cli.readers.labels import heads_labels
from ajive_cli.readers.spec import Spec, layer_for
from ajive_cli.readers.store import Store
from ajive_cli.readers.views import Labels, make_view

#: The format fixes no names; these are the ones that loompy, velocyto, scanpy and Seurat write.
_CELL_IDS = ("cellid", "obs_names", "cell_id", "cell_names", "cellname", "barcode", "barcodes")
_GENE_NAMES = ("gene", "var_names", "gene_names", "gene_name", "genename", "accession")


def recognises(store: Store) -> bool:
    return {"matrix", "row_attrs", "col_attrs"} <= store.names


def read(store: Store, spec: Spec) -> list[View]:
    keys = ["matrix", *(f"layers/{name}" for name in store.root.get("layers", ()))]
    key = spec.key or (f"layers/{layer}" if (layer := layer_for(spec.layers, spec.alias)) else "matrix")
    if key not in keys:
        raise spec.choose(keys)
    labels = _labels(store, "row_attrs", _GENE_NAMES), cell_ids(store)
    name, own_key = (spec.key or "").partition("/")[2], None if key == "matrix" else key
    source = store.matrix(key)
    view = make_view(source, *labels, format="loom", samples_in="columns", path=spec.path, key=own_key, name=name)
    return [replace(view, obs=spec.path, own_obs=Spec(None, spec.path))]


def cell_ids(store: Store) -> Labels:
    return _labels(store, "col_attrs", _CELL_IDS)


def cell_attributes(store: Store) -> dict[str, list[Any]]:
    group = store.root["col_attrs"]
    return {name: store.vector(f"col_attrs/{name}").tolist() for name in group if len(group[name].shape) == 1}


def _labels(store: Store, group: str, names: tuple[str, ...]) -> Labels:
    """Under one of the usual names, or else the text that differs for all: anndata writes its index under any name."""
    attributes = store.root[group]
    present = {name.lower(): name for name in attributes}
    if usual := next((present[name] for name in names if name in present), None):
        return store.labels(f"{group}/{usual}")
    text = [name for name in attributes if attributes[name].dtype.kind in "SOU" and len(attributes[name].shape) == 1]
    candidates = (store.labels(f"{group}/{name}") for name in sorted(text, key=lambda name: not heads_labels(name)))
    return next((labels for labels in candidates if len(set(labels)) == len(labels)), None)

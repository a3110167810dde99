"""Loom: genes × cells in ``/matrix`` and ``/layers``, with their attributes in two groups."""

from ajive_cli.model.view import View
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store
from ajive_cli.readers.views import Labels, make_view

#: The format fixes no names; these are the ones that loompy, velocyto, scanpy and Seurat write.
_CELL_IDS = ("cellid", "obs_names", "cell_id", "cell_names", "cellname", "barcode", "barcodes")
_GENE_NAMES = ("gene", "var_names", "gene_names", "gene_name", "genename", "accession")


def recognises(store: Store) -> bool:
    return {"matrix", "row_attrs", "col_attrs"} <= store.names


def read(store: Store, spec: Spec) -> list[View]:
    keys = ["matrix", *(f"layers/{name}" for name in store.root.get("layers", ()))]
    key = spec.key or "matrix"
    if key not in keys:
        raise spec.choose(keys)
    labels = _labels(store, "row_attrs", _GENE_NAMES), _labels(store, "col_attrs", _CELL_IDS)
    name = key.partition("/")[2]
    source = store.matrix(key)
    return [make_view(source, *labels, format="loom", samples_in="columns", path=spec.path, key=spec.key, name=name)]


def _labels(store: Store, group: str, names: tuple[str, ...]) -> Labels:
    present = {name.lower(): name for name in store.root[group]}
    return next((store.labels(f"{group}/{present[name]}") for name in names if name in present), None)

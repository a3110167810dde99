"""Cell Ranger's HDF5: a CSC matrix of features × barcodes in ``/matrix`` or, before version 3, by genome."""

from ajive_cli.model.view import View
from ajive_cli.readers.formats.feature_types import by_feature_type
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store, is_array
from ajive_cli.readers.views import make_view

_MEMBERS = ("barcodes", "data", "indices", "indptr", "shape")


def recognises(store: Store) -> bool:
    return bool(_groups(store))


def read(store: Store, spec: Spec) -> list[View]:
    groups = _groups(store)
    group = groups[0] if len(groups) == 1 else spec.key
    if group not in groups:
        raise spec.choose(groups, "genome")
    recent = f"{group}/features" in store.root
    view = make_view(
        store.sparse(group, "csc", store.vector(f"{group}/shape")),
        store.labels(f"{group}/features/name" if recent else f"{group}/gene_names"),
        store.labels(f"{group}/barcodes"),
        format="10x HDF5",
        samples_in="columns",
        path=spec.path,
        key=None if recent and len(groups) == 1 else group,
    )
    return by_feature_type(view, store.labels(f"{group}/features/feature_type") if recent else [], spec)


def _groups(store: Store) -> list[str]:
    nodes = ((name, store.root.get(name)) for name in sorted(store.names))
    return [
        name for name, node in nodes if node is not None and not is_array(node) and all(m in node for m in _MEMBERS)
    ]

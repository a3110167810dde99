"""Plain HDF5: any matrix of numbers, with the labels that lie beside it."""

from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store
from ajive_cli.readers.views import make_view
from ajive_cli.view import View


def recognises(store: Store) -> bool:
    return True


def read(store: Store, spec: Spec) -> list[View]:
    keys = sorted(store.names - {"samples", "features"})
    if (spec.key not in store.root) if spec.key else len(keys) != 1:
        raise spec.choose(keys)
    source = store.matrix(spec.key or keys[0])
    labels = [store.labels(name) if name in store.names else None for name in ("samples", "features")]
    return [make_view(source, *labels, format="HDF5", samples_in="rows", path=spec.path, key=spec.key)]

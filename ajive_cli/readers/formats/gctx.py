"""GCTX, the Connectivity Map's HDF5. What it calls columns, the samples, are the stored matrix's rows."""

from ajive_cli.model.view import View
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store
from ajive_cli.readers.views import make_view

_MATRIX = "0/DATA/0/matrix"


def recognises(store: Store) -> bool:
    return "0" in store.names and _MATRIX in store.root


def read(store: Store, spec: Spec) -> list[View]:
    if (spec.key or _MATRIX).strip("/") != _MATRIX:
        spec.refuse_key()
    labels = [[label.strip() for label in store.labels(f"0/META/{axis}/id")] for axis in ("COL", "ROW")]
    return [make_view(store.matrix(_MATRIX), *labels, format="GCTX", samples_in="rows", path=spec.path)]

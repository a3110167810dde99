"""BIOM 2, which is HDF5: the counts twice over, of which the copy by sample is read."""

from ajive_cli.model.view import View
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store
from ajive_cli.readers.views import make_view


def recognises(store: Store) -> bool:
    return {"observation", "sample"} <= store.names and "sample/matrix/indptr" in store.root


def read(store: Store, spec: Spec) -> list[View]:
    spec.refuse_key()
    samples, features = store.labels("sample/ids"), store.labels("observation/ids")
    source = store.sparse("sample/matrix", "csr", (len(samples), len(features)))
    return [make_view(source, samples, features, format="BIOM", samples_in="rows", path=spec.path)]

"""ajive's own HDF5 view: ``X``, samples × features, with string datasets ``samples`` and ``features``."""

from ajive_cli.model.view import View
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store
from ajive_cli.readers.views import make_view


def recognises(store: Store) -> bool:
    return store.names == {"X", "samples", "features"} and "MATLAB_class" not in store.node("X").attrs


def read(store: Store, spec: Spec) -> list[View]:
    if (spec.key or "X").strip("/") != "X":
        raise spec.choose(["X"])
    source, samples, features = store.matrix("X"), store.labels("samples"), store.labels("features")
    if source.layout.shape[::-1] == (len(samples), len(features)) != source.layout.shape:
        # R's rhdf5 stores every matrix transposed.
        return [make_view(source, features, samples, format="HDF5", samples_in="columns", path=spec.path)]
    return [make_view(source, samples, features, format="HDF5", samples_in="rows", path=spec.path)]

"""MuData: a view for each modality."""

import numpy as np

from ajive_cli.model.view import View
from ajive_cli.readers.formats import h5ad
from ajive_cli.readers.objects import naming_bare, shared_features
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store, attribute, is_array, texts


def recognises(store: Store) -> bool:
    return "mod" in store.names and not is_array(store.root["mod"])


def read(store: Store, spec: Spec) -> list[View]:
    names = modalities(store)
    if not spec.key and names:
        if attribute(store.root, "axis") == "1":
            raise shared_features(spec.path)
        bare = [name for name in names if "X" not in h5ad.matrix_keys(store, f"mod/{name}/")]
        held = [name for name in names if name not in bare] or bare
        return naming_bare([h5ad.read_matrix(store, spec, f"mod/{name}/", "X") for name in held], bare)
    name, _, key = (spec.key or "").strip("/").removeprefix("mod/").partition("/")
    if name not in names:
        raise spec.choose(names, "modality")
    return [h5ad.read_matrix(store, spec, f"mod/{name}/", key or "X")]


def modalities(store: Store) -> list[str]:
    group = store.root["mod"]
    present = sorted(group.keys())
    ordered = texts(np.ravel(group.attrs.get("mod-order", [])))
    return ordered if sorted(ordered) == present else present

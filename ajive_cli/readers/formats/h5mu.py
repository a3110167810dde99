"""MuData: a view for each modality."""

from dataclasses import replace

import numpy as np

from ajive_cli.model.view import View
from ajive_cli.readers.formats import h5ad
from ajive_cli.readers.objects import naming_bare, shared_features
from ajive_cli.readers.spec import Spec, no_layer
from ajive_cli.readers.store import Store, attribute, is_array, texts


def recognises(store: Store) -> bool:
    return "mod" in store.names and not is_array(store.root["mod"])


def read(store: Store, spec: Spec) -> list[View]:
    names = modalities(store)
    if not spec.key and names:
        if attribute(store.root, "axis") == "1":
            raise shared_features(spec.path)
        bare = [name for name in names if _is_bare(store, spec, name)]
        held = [name for name in names if name not in bare] or bare
        return naming_bare([_modality(store, spec, name) for name in held], bare)
    name, _, key = (spec.key or "").strip("/").removeprefix("mod/").partition("/")
    if name not in names:
        raise spec.choose(names, "modality")
    return [h5ad.read_matrix(store, spec, f"mod/{name}/", key) if key else _modality(store, spec, name)]


def _modality(store: Store, spec: Spec, name: str) -> View:
    key, held = h5ad.default_key(spec, name, spec.alias), h5ad.matrix_keys(store, f"mod/{name}/")
    if key not in held and "X" in held:
        own = [one.removeprefix("layers/") for one in held if one.startswith("layers/")]
        raise no_layer(f"{spec.path}::{name}", name, key.removeprefix("layers/"), own)
    return replace(h5ad.read_matrix(store, replace(spec, key=None), f"mod/{name}/", key), name=name)


def _is_bare(store: Store, spec: Spec, name: str) -> bool:
    return {"X", h5ad.default_key(spec, name, spec.alias)}.isdisjoint(h5ad.matrix_keys(store, f"mod/{name}/"))


def modalities(store: Store) -> list[str]:
    group = store.root["mod"]
    present = sorted(group.keys())
    ordered = texts(np.ravel(group.attrs.get("mod-order", [])))
    return ordered if sorted(ordered) == present else present

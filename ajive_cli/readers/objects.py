"""Views of data in memory. Objects are known by what they offer, so that no library is imported for them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ajive_cli.errors import DataError
from ajive_cli.model.hints import Hints
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.view import View
from ajive_cli.readers.arrays import in_memory
from ajive_cli.readers.frames import frame_in_memory, texts
from ajive_cli.readers.spec import layer_for, no_layer
from ajive_cli.readers.store import open_store
from ajive_cli.readers.views import make_view


def read_object(item: Any, name: str, hints: Hints, layers: Mapping[str, str] | None, memory: int) -> list[View]:
    if hasattr(item, "mod") and hasattr(item, "obs"):
        if getattr(item, "axis", 0) == 1:
            raise shared_features(f"view {name!r}")
        layer = {modality: layer_for(layers, modality, name) for modality in item.mod}
        bare = [
            modality
            for modality, data in item.mod.items()
            if data.X is None and (layer[modality] or "X") not in data.layers
        ]
        held = [modality for modality in item.mod if modality not in bare] or bare
        views = (_from_anndata(item.mod[modality], modality, layer[modality]) for modality in held)
        return naming_bare([replace(view, obs=item) for view in views], bare)
    if hasattr(item, "obs_names") and hasattr(item, "X"):
        view = replace(_from_anndata(item, name, layer_for(layers, name)), obs=item)
    elif hasattr(item, "iloc"):
        view = frame_in_memory(item, name, hints, memory)
    else:
        view = make_view(in_memory(item, f"view {name!r}"), None, None, format="array", samples_in="rows", name=name)
    return [replace(view, name="")]


def naming_bare(views: list[View], bare: Sequence[str]) -> list[View]:
    """A MuData's views, the first of which tells of the modalities that have no matrix."""
    first, *others = views
    return [replace(first, left_out=[LeftOut("view", Omission.NO_MATRIX, bare)]), *others] if bare else views


def shared_features(place: str) -> DataError:
    return DataError(
        f"{place} is a MuData whose modalities share features (axis=1), not samples, so they are not views "
        "of one cohort. Name each modality that you want on its own."
    )


def _from_anndata(data: Any, name: str, layer: str | None) -> View:
    labels = texts(data.obs_names), texts(data.var_names)
    if layer not in (None, "X"):
        if layer not in data.layers:
            raise no_layer(f"view {name!r}", name, layer, list(filter(None, data.layers)))
        source = in_memory(data.layers[layer], f"view {name!r}")
    elif (node := _backing(data)) is not None:
        with open_store(node.file.filename, memory=0) as store:
            source = store.matrix(node.name.lstrip("/"))
    elif data.X is None:
        raise DataError(f"view {name!r} is an AnnData with no X. Name one of its layers with --layer.")
    else:
        source = in_memory(data.X, f"view {name!r}")
    return replace(make_view(source, *labels, format="AnnData", samples_in="rows", name=name), own_obs=data.obs)


def _backing(data: Any) -> Any:
    """The HDF5 dataset or group behind a backed AnnData's X. In a MuData's file it is its modality's."""
    if not data.isbacked or data.is_view:
        return None
    node = getattr(data.X, "group", data.X)
    return node if hasattr(node, "file") else None

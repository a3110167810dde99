"""A result added to the user's own AnnData or MuData, in memory or in a copy of its file. Nothing else changes."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ajive_cli.errors import DataError, UsageError
from ajive_cli.frozen import Frozen
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result
from ajive_cli.output.slots import about, for_view, own_loadings, own_scores, placed, shared_scores
from ajive_cli.readers import Spec, read_annotations
from ajive_cli.readers.formats import h5ad, h5mu
from ajive_cli.readers.labels import distinct, may_hold_ids
from ajive_cli.readers.store import Store, encoding_of, is_array, open_store
from ajive_cli.runtime.patterns import regex
from ajive_cli.samples.annotations import Roster, matched_rows
from ajive_cli.storage.marks import hdf5_mark
from ajive_cli.version import __version__

#: On the root of a file that this module wrote. anndata and mudata drop it when users save their own work over it.
_MARK_ATTRIBUTE = "ajive-added"
MARK = hdf5_mark(lambda file: _MARK_ATTRIBUTE in file.attrs)
#: The keys that an earlier result may have left, and that a later one need not have.
_EARLIER = regex(r"(X_)?ajive_(individual|own_joint|partial)(_.+)?")

#: By slot, the elements to set.
Elements = dict[str, dict[str, Any]]


class _Target(Frozen):
    """An AnnData, a MuData's top level, or one of its modalities."""

    place: str
    #: As `read_annotations` takes it.
    obs: Any
    features: Sequence[str]
    modality: str | None = None
    has_modalities: bool = False


def add_in_memory(result: Result, data: Any) -> None:
    if not all(hasattr(data, slot) for slot in ("obs", "obsm", "varm", "uns")):
        raise UsageError(f"A result is added to an AnnData or a MuData, not to a {type(data).__name__}.")
    modalities = getattr(data, "mod", {})
    targets = [_Target("the data", data.obs, list(data.var_names), has_modalities=bool(modalities))]
    targets += [_Target(f"modality {name!r}", own.obs, list(own.var_names), name) for name, own in modalities.items()]
    for holder, elements in zip([data, *modalities.values()], list(_elements(result, targets)), strict=True):
        for slot, own in elements.items():
            for key in _outdated(result, getattr(holder, slot), own):
                del getattr(holder, slot)[key]
            getattr(holder, slot).update(own)


def add_to_copy(result: Result, source: Path, path: Path) -> None:
    """The file is copied as bytes, so its matrices are never held in memory."""
    from anndata.io import write_elem

    bases, targets = _stored_targets(source)
    all_elements = list(_elements(result, targets))
    shutil.copyfile(source, path)
    with h5py.File(path, "r+") as file:
        store = Store(str(source), file, frozenset(file), "", 0)
        for base, elements in zip(bases, all_elements, strict=True):
            for slot, own in elements.items():
                if base + slot not in file:
                    write_elem(file[base or "/"], slot, {})
                _write_members(result, store, base + slot, own)
        file.attrs[_MARK_ATTRIBUTE] = __version__


def _stored_targets(source: Path) -> tuple[list[str], list[_Target]]:
    if source.is_dir() or not h5py.is_hdf5(source):
        fault = "is no .h5ad or .h5mu file" if source.exists() else "does not exist"
        raise DataError(f"--into: {source} {fault}. For anything that anndata has read, use result.add_to in Python.")
    with open_store(str(source), 0) as store:
        if not h5ad.recognises(store) or is_array(store.root["obs"]):
            raise DataError(
                f"--into: {source} is no AnnData or MuData from anndata 0.7 on. Read and write it with anndata."
            )
        names = h5mu.modalities(store) if h5mu.recognises(store) else []
        top = _Target(str(source), Spec(None, str(source)), h5ad.index(store, "var"), has_modalities=bool(names))
        own = [
            _Target(f"{source}::{name}", Spec(None, str(source), name), h5ad.index(store, f"mod/{name}/var"), name)
            for name in names
        ]
    return ["", *(f"mod/{name}/" for name in names)], [top, *own]


def _write_members(result: Result, store: Store, key: str, elements: Mapping[str, Any]) -> None:
    from anndata.io import write_elem

    file, members = store.root, store.members(key)
    gone = [*_outdated(result, members, elements), *(name for name in elements if name in members)]
    for name in gone:
        del file[members.pop(name)]
    if encoding_of(file[key]) != ("dict", "0.2.0"):
        for name, element in elements.items():
            write_elem(file[key], name, element)
        return
    # anndata 0.14's numbered members must have no gaps between them.
    for number, stored in enumerate(members.values()):
        file.move(stored, f"{key}/item_{number}")
    for number, element in enumerate(elements.values(), len(members)):
        write_elem(file[key], f"item_{number}", element)
    write_elem(file[key], "keys", np.array([*members, *elements], dtype=object))


def _outdated(result: Result, present: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """What an earlier result left for these views, and would now pass for this one's."""
    endings = {None, *(key for view in result.views.values() for key in for_view({"": np.zeros(0)}, view))}
    return [key for key in present if key not in new and (found := _EARLIER.fullmatch(key)) and found[3] in endings]


def _elements(result: Result, targets: Sequence[_Target]) -> Iterator[Elements]:
    """For each target. A modality that has none of the fit's samples gets nothing."""
    shared = shared_scores(result)
    for target in targets:
        columns = read_annotations(target.obs, only=may_hold_ids)
        try:
            rows = matched_rows(Roster.of_result(result), columns, target.place)[1]
        except DataError:
            if target.modality is None:
                raise
            yield {}
            continue
        count = len(next(iter(columns.values())))
        obsm = {key: placed(scores, rows, count) for key, scores in shared.items()}
        held = {} if target.has_modalities else _views_in(result, target)
        # A plain AnnData gets every view's scores, since it may hold the others in obsm.
        for view in map(result.views.__getitem__, held if target.has_modalities or target.modality else result.views):
            own = own_scores(view) if target.modality and len(held) == 1 else for_view(own_scores(view), view)
            obsm |= {key: placed(scores, rows[view.rows], count) for key, scores in own.items()}
        elements: Elements = {"obsm": obsm, "varm": _loadings(result, held, len(target.features))}
        yield elements if target.modality else elements | {"uns": {"ajive": about(result)}}


def _views_in(result: Result, target: _Target) -> dict[str, Array]:
    """The views whose features the target has, and each feature's place in it or −1."""
    places = {name: place for place, name in enumerate(distinct(target.features))}
    found = {}
    for view in result.views.values():
        own = np.array([places.get(name, -1) for name in view.features], dtype=int)
        if 2 * (own >= 0).sum() > min(len(own), len(places)) or view.name == target.modality:
            found[view.name] = own
    return {target.modality: found[target.modality]} if target.modality in found else found


def _loadings(result: Result, held: Mapping[str, Array], count: int) -> dict[str, Array]:
    """Joint loadings share one key, unless two views have features of the same names."""
    varm: dict[str, Array] = {}
    places = np.concatenate([np.zeros(0, dtype=int), *held.values()])
    apart = len(np.unique(places[places >= 0])) == (places >= 0).sum()
    for name, own in held.items():
        view = result.views[name]
        loadings = own_loadings(view) | ({} if apart else {"ajive": view.joint_loadings})
        varm |= {
            key: placed(array, own, count)
            for key, array in (for_view(loadings, view) if len(held) > 1 else loadings).items()
        }
    if held and apart:
        varm["ajive"] = placed(np.vstack([result.views[name].joint_loadings for name in held]), places, count)
    return varm

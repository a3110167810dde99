"""Views of data in memory. Objects are known by what they offer, so that no library is imported for them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.view import View
from ajive_cli.readers.arrays import in_memory
from ajive_cli.readers.labels import axis_named_by
from ajive_cli.readers.store import open_store
from ajive_cli.readers.views import make_view


def read_object(item: Any, name: str) -> list[View]:
    if hasattr(item, "mod") and hasattr(item, "obs"):
        if getattr(item, "axis", 0) == 1:
            raise shared_features(f"view {name!r}")
        return [replace(_from_anndata(data, modality), name=modality, obs=item) for modality, data in item.mod.items()]
    if hasattr(item, "obs_names") and hasattr(item, "X"):
        view = replace(_from_anndata(item, name), obs=item)
    elif hasattr(item, "iloc"):
        view = from_frame(item, name)
    else:
        view = make_view(in_memory(item, f"view {name!r}"), None, None, format="array", samples_in="rows", name=name)
    return [replace(view, name="")]


def shared_features(place: str) -> DataError:
    return DataError(
        f"{place} is a MuData whose modalities share features (axis=1), not samples, so they are not views "
        "of one cohort. Name each modality that you want on its own."
    )


def from_frame(frame: Any, name: str) -> View:
    """Columns of text are set aside; one of them gives the ids if the index only counts rows."""
    import pandas as pd

    frame = pd.DataFrame(frame).infer_objects()
    headings = _texts(frame.columns)
    if isinstance(frame.index, pd.RangeIndex):
        ids = [column for column in frame.columns if axis_named_by(str(column)) == "rows"]
        if ids and frame[ids[0]].is_unique and frame[ids[0]].dtype.kind != "f":
            return from_frame(frame.set_index(ids[0]), name)
    numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], dtype=bool)
    for index in np.flatnonzero(~numeric):
        _refuse_mixed(frame.iloc[:, index], name)
    data = frame if numeric.all() else frame.iloc[:, numeric]
    values = data.to_numpy()
    if values.dtype.kind == "O":
        values = data.to_numpy(dtype=float, na_value=np.nan)
    labels = _texts(frame.index), _texts(data.columns)
    view = make_view(in_memory(values, f"view {name!r}"), *labels, format="DataFrame", samples_in="rows", name=name)
    aside = [headings[index] for index in np.flatnonzero(~numeric)]
    return replace(view, left_out=[LeftOut("column", Omission.ANNOTATION, aside)] if aside else ())


def _refuse_mixed(column: Any, name: str) -> None:
    """A column that is mostly numbers is data with a fault, not annotation."""
    import pandas as pd

    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return
    present = column.dropna()
    words = present[pd.to_numeric(present, errors="coerce").isna()]
    if 2 * len(words) < len(present):
        fault = f"row {words.index[0]!r}: {words.iloc[0]!r} is not a number" if len(words) else "it is text"
        raise DataError(
            f"view {name!r}, column {column.name!r}, {fault}. Convert the column with pandas.to_numeric, or drop it."
        )


def _from_anndata(data: Any, name: str) -> View:
    labels = _texts(data.obs_names), _texts(data.var_names)
    node = _backing(data)
    if node is not None:
        with open_store(node.file.filename, memory=0) as store:
            source = store.matrix(node.name.lstrip("/"))
    elif data.X is None:
        raise DataError(f"view {name!r} is an AnnData with no X. Pass one of its layers: data.to_df(LAYER).")
    else:
        source = in_memory(data.X, f"view {name!r}")
    return make_view(source, *labels, format="AnnData", samples_in="rows", name=name)


def _backing(data: Any) -> Any:
    """The HDF5 dataset or group behind a backed AnnData's X. In a MuData's file it is its modality's."""
    if not data.isbacked or data.is_view:
        return None
    node = getattr(data.X, "group", data.X)
    return node if hasattr(node, "file") else None


def _texts(index: Any) -> list[str]:
    return ["_".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in index.tolist()]

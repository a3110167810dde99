"""10x Genomics keeps several assays in one matrix. Each feature type is a view of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import Array, InMemory, Layout, Source, Values
from ajive_cli.model.view import View
from ajive_cli.readers.labels import bare
from ajive_cli.readers.spec import Spec


@dataclass(frozen=True)
class SomeColumns:
    """Ascending columns of a CSR source. Its count of nonzeros is only an upper bound."""

    source: Source
    columns: Array

    @property
    def layout(self) -> Layout:
        whole, width = self.source.layout, len(self.columns)
        nonzeros = min(whole.nonzeros or 0, whole.shape[0] * width)
        return Layout((whole.shape[0], width), nonzeros, (1, width))

    def read(self, rows: slice, columns: slice) -> Values:
        wanted = self.columns[columns]
        first, stop = (int(wanted[0]), int(wanted[-1]) + 1) if len(wanted) else (0, 0)
        block = self.source.read(rows, slice(first, stop))
        return block if stop - first == len(wanted) else block[:, wanted - first]


def by_feature_type(view: View, types: Sequence[str], spec: Spec) -> list[View]:
    """`spec.key` is the view's own key, if it has one, and then ``/TYPE`` to pick one type."""
    prefix = f"{view.key}/" if view.key else ""
    wanted = (spec.key or "").removeprefix(view.key or "").lstrip("/")
    kinds = list(dict.fromkeys(types))
    chosen = [kind for kind in kinds if not wanted or bare(kind) == bare(wanted)]
    if wanted and not chosen:
        raise spec.choose([prefix + kind for kind in kinds] or [view.key or ""], "feature type")
    if len(kinds) < 2:
        return [view]
    if view.features is None or len(types) != len(view.features):
        raise DataError(f"{view.place} does not give a type for each of its features. Write it again.")
    views = []
    for kind in chosen:
        columns = np.flatnonzero(np.array(types) == kind)
        source: Source = SomeColumns(view.source, columns)
        if view.source.layout.resident:
            source = InMemory(source.read(slice(None), slice(None)))
        features = [view.features[column] for column in columns.tolist()]
        views.append(replace(view, name=kind.replace(" ", "_"), source=source, features=features, key=prefix + kind))
    return views

"""10x Genomics keeps several assays in one matrix. Each feature type is a view of its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.model.view import View
from ajive_cli.readers.labels import bare
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.views import with_features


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
        views.append(replace(with_features(view, columns), name=kind.replace(" ", "_"), key=prefix + kind))
    return views

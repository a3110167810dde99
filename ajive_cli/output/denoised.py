"""The X of an export: each view as its components give it, on its transformed scale. A result holds no raw values."""

from typing import Any

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result

#: An export with more cells than the first has values for only so many features as fill the second.
_MOST_CELLS, _SOME_CELLS = 50_000_000, 20_000_000


def is_too_large(result: Result) -> bool:
    return len(result.samples) * sum(len(view.features) for view in result.views.values()) > _MOST_CELLS


def features_with_values(result: Result) -> dict[str, Array]:
    """By view, a mask: all its features or, in a large export, those that the components move most."""
    views, n = result.views.values(), len(result.samples)
    masks = {view.name: np.ones(len(view.features), dtype=bool) for view in views}
    if not is_too_large(result):
        return masks
    room = _SOME_CELLS // n
    for place, view in enumerate(sorted(views, key=lambda view: len(view.features))):
        count = min(len(view.features), room // (len(views) - place))
        strengths = np.linalg.norm(view.loadings / view.spectrum[0], axis=1)
        masks[view.name][np.argsort(-strengths, kind="stable")[count:]] = False
        room -= count
    return masks


def denoised(result: Result, name: str, mask: Array) -> Array:
    """The view's samples × the features of the mask, in single precision."""
    view = result.views[name]
    if not view.features:
        return np.zeros((len(view.rows), 0), np.float32)
    loadings = np.column_stack([view.loadings[mask] * view.scale[mask, None], view.centre[mask]])
    with np.errstate(over="ignore", invalid="ignore"):
        return np.column_stack([result.scores_of(name), np.ones(len(view.rows))]).astype(
            np.float32
        ) @ loadings.T.astype(np.float32)


def as_matrix(values: Array, mask: Array) -> Any:
    """With a column for every feature; sparse if some have no values."""
    if mask.all():
        return values
    from scipy import sparse

    indices = np.tile(np.flatnonzero(mask).astype(np.int32), len(values))
    pointers = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
    return sparse.csr_matrix((values.ravel(), indices, pointers), shape=(len(values), len(mask)))

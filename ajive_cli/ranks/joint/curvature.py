"""Shared directions that are only the bend in the logarithm of small counts.

ln(1 + x) is not linear in the log of a rate that is low. So every view of counts holds the squares and products of
its strong components, and if those are joint, so are these: the horseshoe. They are no further source of variation.
"""

import numpy as np

from ajive_cli.linalg.dense import column_space
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.joint.candidates import Candidates

#: Curvature is of second order: the views differ on it this many times as much as on the components that cause it.
_CLIFF = 3
#: It is curvature if the products explain this share of what the views have in common in it.
_EXPLAINED = 0.4
#: Too faint for that to be told.
_FAINT_P = 1e-3


def without_curvature(candidates: Candidates, kept: Array) -> Array:
    """Only a whole tail is dropped. If any of it is something else, sharing fades gradually, and all of it stays."""
    space, views = candidates.signals.space, candidates.signals.n_views
    common, vectors = (candidates.spectrum[kept] - 1) / (views - 1), candidates.vectors[:, kept]
    for count in (1 + np.flatnonzero(1 - common[1:] > _CLIFF * (1 - common[:-1]))).tolist():
        first, second = np.triu_indices(count)
        if 4 * len(first) > space.freedom:
            break
        scores = space.natural(vectors[:, :count])
        products = column_space(space.whitened(scores[:, first] * scores[:, second]))
        explained = ((products.T @ vectors[:, count:]) ** 2).sum(axis=0) - len(first) / space.freedom
        if ((explained > _EXPLAINED * common[count:]) | (candidates.p[kept[count:]] > _FAINT_P)).all():
            return kept[:count]
    return kept

"""False discovery rates."""

import numpy as np

from ajive_cli.linalg.source import Array


def benjamini_hochberg(p: Array) -> Array:
    """q values; NaN where there is no p."""
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(-p[tested])]
    q = np.full(len(p), np.nan)
    q[order] = np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1))
    return q

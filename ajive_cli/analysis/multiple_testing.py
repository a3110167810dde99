"""False discovery rates."""

import numpy as np
from scipy import stats

from ajive_cli.linalg.source import Array


def false_discovery_rates(p: Array) -> Array:
    """Benjamini and Hochberg's q values; NaN where there is no p."""
    tested, q = ~np.isnan(p), np.full(len(p), np.nan)
    if tested.any():
        q[tested] = stats.false_discovery_control(p[tested])
    return q

"""The elbow of the scree plot, by the profile likelihood of Zhu and Ghodsi (2006)."""

import numpy as np

from ajive_cli.ranks.signal import gavish_donoho
from ajive_cli.ranks.signal.scree import Scree

_LEAST_WINDOW = 50


def choose(scree: Scree) -> int:
    """Split the leading values into two groups of least pooled variance.

    Pure noise has an elbow too, so the answer is capped by what stands clear of white noise.
    """
    most = gavish_donoho.choose(scree)
    values = scree.values[: min(len(scree.values) // 2 + 1, max(_LEAST_WINDOW, 2 * most))]
    sizes = np.arange(1, len(values))
    between = np.cumsum(values - values.mean())[:-1] ** 2 / (sizes * (len(values) - sizes))
    return min(int(sizes[np.argmax(between)]), most)

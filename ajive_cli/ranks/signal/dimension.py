"""Dimensions that a view lost before it came here. Removing the means of g groups of samples takes g of them."""

import numpy as np

from ajive_cli.linalg.source import Array

#: A drop by this factor leaves only what rounding the file's numbers put back.
_TO_ROUNDING = 100
_FEWEST_VALUES = 8
#: A view with hardly more features than its rank more likely has features that depend on each other.
_SPARE_FEATURES = 1.25


def rank_above_rounding(spectrum: Array, dimension: int) -> int:
    least = _least_rank(dimension)
    drops = np.flatnonzero(spectrum[least - 1 : -1] > _TO_ROUNDING * spectrum[least:])
    return least + int(drops[0]) if len(drops) else len(spectrum)


def lost_dimensions(spectrum: Array, dimension: int, capacity: int) -> int:
    """`capacity` is the rank that noise would give the view."""
    rank = rank_above_rounding(spectrum, dimension)
    has_room = capacity >= min(dimension, _SPARE_FEATURES * rank)
    return dimension - rank if _least_rank(dimension) <= rank < capacity and has_room else 0


def _least_rank(dimension: int) -> int:
    """No groups take more than half the dimensions, so a view of lower rank has no noise rather than fewer of them."""
    return max(_FEWEST_VALUES, dimension // 2)

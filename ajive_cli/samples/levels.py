"""A glance at a table's values. In omics data, features differ in level far more than samples do."""

import numpy as np

from ajive_cli.linalg.source import Array, Source
from ajive_cli.readers.sources import ALL

_SEEN, _LEAST = 200, 5
#: Levels must hold this share of the variance, and so many times that of the other axis. Where they would make the
#: shorter axis the features, which is unusual, they must hold the second share.
_SHARES, _TIMES = (0.5, 0.75), 5
_NORMAL_IQR = 1.349


def evenly(count: int, most: int) -> Array:
    """Up to `most` places among `count`, from the first to the last."""
    return np.arange(count) if count <= most else np.linspace(0, count - 1, most).astype(int)


def is_held(source: Source) -> bool:
    """Whether it is a dense table in memory."""
    return bool(source.layout.resident) and not source.layout.sparse


def held_values(source: Source) -> Array | None:
    return source.read(ALL, ALL) if is_held(source) else None


def on_even_scale(values: Array, typical: Array) -> Array:
    """Logs where the `typical` values are amounts, so that a few large ones do not decide."""
    positive = typical[typical > 0]
    if (typical < 0).any() or not len(positive):
        return values
    return np.log(np.maximum(values, 0) + np.quantile(positive, 0.01))


def axis_of_features(source: Source) -> int | None:
    """0 if the rows differ in level as features do, 1 if the columns do, and None if that is not plain."""
    values = _glance(source)
    if min(values.shape) < _LEAST or np.isnan(values).mean() > 0.5 or (values < 0).mean() > 0.25:
        return None
    values = np.ma.masked_invalid(on_even_scale(values, values))
    levels = [values.mean(axis=1), values.mean(axis=0)]
    rest = values - levels[0][:, None] - levels[1] + values.mean()
    between = [(np.ptp(np.quantile(own.compressed(), [0.25, 0.75])) / _NORMAL_IQR) ** 2 for own in levels]
    axis, shape = int(between[1] > between[0]), source.layout.shape
    share = _SHARES[1] if shape[axis] < shape[1 - axis] else _SHARES[0]
    plain = between[axis] > max(share * (sum(between) + rest.var()), _TIMES * between[1 - axis])
    return axis if plain else None


def _glance(source: Source) -> Array:
    values = held_values(source)
    if values is None:
        values = source.read(*(slice(0, min(_SEEN, extent)) for extent in source.layout.shape))
        values = values if isinstance(values, np.ndarray) else values.toarray()
    values = values[np.ix_(*(evenly(extent, _SEEN) for extent in values.shape))].astype(float)
    # Far larger or smaller ones would overflow when squared.
    return np.where(np.abs(values) < 1e100, values, np.nan)

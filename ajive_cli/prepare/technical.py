"""Properties of each sample's measurement that can pass for a component."""

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.model.record import Technical
from ajive_cli.prepare.survey import Survey

#: Any signal moves the totals a little. Below this standard deviation of their logs, they show no more than that.
_LEAST_DEPTH_SPREAD = 0.15


def technical_measures(seen: Survey, totals: Array | None) -> dict[Technical, Array]:
    """`seen` is of the transformed values. `totals` are the raw ones', if the transform took them."""
    measures = {}
    if totals is not None and (totals > 0).any():
        logs = np.log(np.maximum(totals, totals[totals > 0].min()))
        if logs.std() > _LEAST_DEPTH_SPREAD:
            measures[Technical.TOTAL] = logs
    if seen.gaps.any():
        measures[Technical.GAPS] = seen.gaps
    return measures | {Technical.MEAN: seen.sums}

"""Which joint components are mostly each sample's total, mean or share of gaps."""

from collections.abc import Mapping, Sequence

import numpy as np

from ajive_cli.linalg.dense import unit_columns
from ajive_cli.linalg.source import Array
from ajive_cli.model.record import Technical
from ajive_cli.model.result import ViewResult
from ajive_cli.model.space import SampleSpace

_MOSTLY = 0.5
#: Every component moves the samples' means somewhat. One that is the mean moves this many features nearly all one way.
_LEAST_FEATURES, _ONE_WAY = 20, 0.8


def technical_components(
    joint_scores: Array, views: Sequence[tuple[ViewResult, SampleSpace, Mapping[Technical, Array]]]
) -> list[tuple[Technical | None, str | None]]:
    """For each component, the measure that it follows most closely and that measure's view, if it mostly is one."""
    found: list[tuple[Technical | None, str | None]] = [(None, None)] * joint_scores.shape[1]
    closest = np.full(len(found), _MOSTLY)
    for part, space, measures in views:
        loadings = part.joint_loadings
        one_way = (np.abs(loadings.sum(axis=0)) > _ONE_WAY * np.abs(loadings).sum(axis=0)) & (
            len(loadings) >= _LEAST_FEATURES
        )
        for kind, values in measures.items():
            if (kind == Technical.MEAN and not one_way.any()) or not np.ptp(values):
                continue
            both = np.column_stack([joint_scores[part.rows], values - values.mean()])
            both = unit_columns(space.centre(both - both.mean(axis=0)))
            shares = (both[:, -1] @ both[:, :-1]) ** 2
            if kind == Technical.MEAN:  # The total and the gaps move the mean too, and say more.
                shares = np.minimum(shares, _MOSTLY + 1e-9) * one_way
            for column in np.flatnonzero(shares > closest).tolist():
                found[column], closest[column] = (kind, part.name), shares[column]
    return found

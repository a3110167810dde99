"""One embedding of the joint and the individual parts, for neighbours and clustering.

Each component counts by its share of a view's variance, less what the strongest noise would have, summed over the views
that have it. So distances are those between the denoised views, each at unit norm: none dominates by its units or its
number of features, and one that is mostly noise counts for little.
"""

from collections.abc import Mapping

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result, ViewResult, numbered

#: A component that the fit kept keeps at least this much of its share.
_LEAST_RELIABILITY = 0.05


def embedding_names(result: Result) -> list[str]:
    ranks = {name: view.individual_scores.shape[1] for name, view in result.views.items()}
    return result.shared_components + [
        own for name, rank in ranks.items() for own in numbered(f"{name}:individual", rank)
    ]


def fitted_embedding(result: Result) -> Array:
    own = {}
    for name, view in result.views.items():
        own[name] = np.full((len(result.samples), len(view.components) - result.joint_rank), np.nan)
        own[name][view.rows] = np.hstack(
            [result.partial_scores[view.rows][:, view.partial_columns], view.individual_scores]
        )
    return embedding(result, result.joint_scores, own)


def embedding(result: Result, joint: Array, own: Mapping[str, Array]) -> Array:
    """`own` has views' partly shared and individual scores. Where one lacks a sample, the sample sits at its mean."""
    rank, n = result.joint_rank, len(joint)
    partial, holders = np.zeros((2, n, result.partial_scores.shape[1]))
    joint_weights, partial_weights, individual = np.zeros(rank), np.zeros(partial.shape[1]), []
    for name, view in result.views.items():
        weights, columns = _weights(view) * len(view.rows), view.partial_columns
        scores = own.get(name, np.full((n, len(weights) - rank), np.nan))
        joint_weights += weights[:rank] * len(result.samples) / len(view.rows)
        partial_weights[columns] += weights[rank : rank + len(columns)]
        partial[:, columns] += np.nan_to_num(scores[:, : len(columns)])
        holders[:, columns] += ~np.isnan(scores[:, : len(columns)])
        individual.append(np.nan_to_num(scores[:, len(columns) :]) * np.sqrt(weights[rank + len(columns) :]))
    shared = [joint * np.sqrt(joint_weights), partial / np.maximum(holders, 1) * np.sqrt(partial_weights)]
    return np.hstack([*shared, *individual])


def _weights(view: ViewResult) -> Array:
    squares, rank = (view.spectrum / view.spectrum[0]) ** 2, view.signal_basis.shape[1]
    shares = view.variance[:-1]
    noise = squares[rank] / squares.sum() if rank < len(squares) else 0
    return np.maximum(shares - noise, _LEAST_RELIABILITY * shares)

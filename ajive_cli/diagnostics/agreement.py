"""How well the views agree on each joint component, in samples that took no part in finding it.

Stage 1 never sees which sample of one view is which of another, so it is enough to hold samples out of stage 2.
"""

import numpy as np

from ajive_cli.linalg.dense import inverse_root, left_singular, rotated_to, side_by_side, unit_columns
from ajive_cli.linalg.source import Array
from ajive_cli.runtime import workers
from ajive_cli.subspace.signals import Signals

_FOLDS = 5
#: Of a larger cohort, about this many samples are used, evenly spread along the first component.
_MOST_SAMPLES = 20_000
#: Where views lack samples, the pairs of about so many are.
_MOST_VIEWS = 200


def held_out_agreement(signals: Signals, joint_scores: Array, searched: int) -> Array:
    """The mean correlation between two views' own scores. The components are among the first `searched` directions."""
    space = signals.space
    rows, folds = _folds(signals, joint_scores[:, 0])
    target = space.whitened(joint_scores)[rows]
    bases = [stack.space.embedded(stack.signal, space.size)[:, rows] for stack in signals]
    coverage = signals.coverage()[rows]
    own = [np.zeros((len(basis), *target.shape)) for basis in bases]

    def fill(held_out: Array) -> None:
        if held_out.any() and (~held_out).sum() > searched:
            maps = _maps([basis[:, ~held_out] for basis in bases], coverage[~held_out], target[~held_out], searched)
            for scores, basis, own_map in zip(own, bases, maps, strict=True):
                scores[:, held_out] = basis[:, held_out] @ own_map

    workers.current().share(fill, [folds == fold for fold in range(_FOLDS)])
    if signals.ragged:
        return _over_common_samples(signals, rows, np.concatenate(own))
    standard = unit_columns(np.concatenate(own))
    products = (standard.sum(axis=0) ** 2 - (standard**2).sum(axis=0)).sum(axis=0)
    return np.clip(products / max(signals.n_views * (signals.n_views - 1), 1), -1, 1)


def _over_common_samples(signals: Signals, rows: Array, scores: Array) -> Array:
    """Each pair of views is correlated over the samples that both have, and counts by their number."""
    space, ones = signals.space, np.ones((signals.n_samples, 1))
    masks = [stack.space.embedded(ones[: stack.n_samples], space.size)[rows, 0] for stack in signals]
    some = slice(None, None, -(-signals.n_views // _MOST_VIEWS))
    held, scores = np.repeat(masks, list(map(len, signals.stacks)), axis=0)[some], scores[some]
    # What is constant in natural scores is this in whitened ones.
    constant = held * space.weighed(ones)[rows, 0] * space.centred
    counts, weights = np.triu(held @ held.T, 1), np.maximum(constant @ constant.T, 1e-300)
    agreement = []
    for own in np.moveaxis(scores, 2, 0):
        sums = own @ constant.T
        squares = np.maximum(own**2 @ held.T - sums**2 / weights, 1e-150)
        correlations = (own @ own.T - sums * sums.T / weights) / np.sqrt(squares * squares.T)
        agreement.append(np.vdot(np.clip(correlations, -1, 1), counts) / max(counts.sum(), 1))
    return np.array(agreement)


def _folds(signals: Signals, order_by: Array) -> tuple[Array, Array]:
    """The samples used, and their folds. Clusters are dealt by their scores, so the files' order has no say."""
    rows = np.sort(np.argsort(order_by, kind="stable")[:: -(-len(order_by) // _MOST_SAMPLES)])
    clusters = np.unique(signals.space.clusters[rows], return_inverse=True)[1]
    # Plain sums would all be 0 where the clusters' means were taken out.
    places = np.argsort(np.argsort(np.bincount(clusters, np.expm1(order_by[rows])), kind="stable"))
    return rows, places[clusters] % _FOLDS


def _maps(bases: list[Array], coverage: Array, target: Array, searched: int) -> list[Array]:
    """Stage 2 on the training rows, turned to face the fit's components: each view's map from its basis to scores."""
    whiteners = [inverse_root(basis.mT @ basis) for basis in bases]
    frames = [basis @ whitener for basis, whitener in zip(bases, whiteners, strict=True)]
    scaling = np.maximum(coverage, 1)[:, None] ** -0.5
    vectors = left_singular(np.hstack([side_by_side(frame) for frame in frames]) * scaling, exact=1, keep=searched)[0]
    scores = rotated_to(vectors * scaling, target)
    return [whitener @ unit_columns(frame.mT @ scores) for whitener, frame in zip(whiteners, frames, strict=True)]

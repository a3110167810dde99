"""The last pass over each view: its loadings, the variance that they explain, and the map for new samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.estimators.problem import Estimate
from ajive_cli.linalg.dense import signs
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import ViewResult
from ajive_cli.pipeline.per_view import Summarised
from ajive_cli.pipeline.separation import Separation
from ajive_cli.runtime import progress, workers
from ajive_cli.subspace.signals import Signals


@dataclass(frozen=True)
class _Readout:
    """own scores = A Aᵀ · weights + offset. The joint scores are a weighted mean of the views' own."""

    weights: Array
    offset: Array
    own_scores: Array


def view_shares(signals: Signals, estimate: Estimate) -> list[Array]:
    """Each view's weight in the mean of the views' own joint scores, summing to 1."""
    shares = estimate.weighting.shares if estimate.weighting else [np.ones(len(stack)) for stack in signals]
    total = sum(share.sum() for share in shares)
    return [share / total for share in shares]


def view_results(
    views: Sequence[Summarised], separation: Separation, taking_part: Signals, estimate: Estimate
) -> list[ViewResult]:
    progress.begin("Computing loadings")
    readouts = _readouts(taking_part, estimate, separation.joint)
    owners = [part.views for part in separation.partial for _ in part.kept]
    jobs = {}
    for stack, shared, individual in zip(separation.signals, separation.shared, separation.individual, strict=True):
        basis, triangle = np.linalg.qr(shared)
        unmix, scores = np.linalg.pinv(triangle).T, individual.scores * signs(individual.scores)
        for place, index in enumerate(stack.views.tolist()):
            rank = individual.ranks[place]
            _check_rank(views[index], individual.values[place, :rank])
            columns = np.array([column for column, subset in enumerate(owners) if index in subset], dtype=int)
            jobs[index] = (basis, unmix, scores[place, :, :rank], columns)

    def finish(index: int) -> ViewResult:
        return _view_result(views[index], *jobs[index], separation.joint.shape[1], readouts.get(index))

    return workers.current().map_views(finish, range(len(views)), [view.prepared.matrix.cells for view in views])


def _check_rank(view: Summarised, values: Array) -> None:
    if len(values) and values[-1] <= 1e-12 * view.summary.spectrum[0]:
        raise DataError(
            f"{view.prepared.view.place}: an individual rank of {len(values)} is more than is left of this view "
            "once the shared components are taken out. Give smaller ranks."
        )


def _view_result(
    view: Summarised,
    shared_basis: Array,
    unmix: Array,
    individual: Array,
    partial_columns: Array,
    joint_rank: int,
    readout: _Readout | None,
) -> ViewResult:
    prepared, recipe = view.prepared, view.prepared.recipe
    n, shared = shared_basis.shape
    readout = readout or _Readout(np.zeros((n, 0)), np.zeros(0), np.zeros((n, 0)))
    products = prepared.matrix.transposed_times(np.hstack([shared_basis, individual, readout.weights]))
    count = shared + individual.shape[1]
    explained = np.einsum("ij,ij->j", products[:, :count], products[:, :count])
    residual = max(view.summary.sum_of_squares - explained.sum(), 0) * prepared.observed_share
    variance = np.append(explained, residual)
    products = products[: len(prepared.features)]
    if recipe.unit != 1:
        products = products * np.where(np.arange(products.shape[1]) < count, recipe.unit, 1 / recipe.unit)
    # Shared scores need not be orthogonal over one view's samples, so their loadings are a regression.
    shared_loadings = products[:, :shared] @ unmix
    outliers, limits = (prepared.repair.outliers, prepared.repair.limits) if prepared.repair else (None, None)
    return ViewResult(
        name=prepared.view.name,
        features=prepared.features,
        rows=np.arange(n) if prepared.rows is None else prepared.rows,
        joint_loadings=shared_loadings[:, :joint_rank],
        partial_loadings=shared_loadings[:, joint_rank:],
        partial_columns=partial_columns,
        individual_scores=individual,
        individual_loadings=products[:, shared:count],
        variance=variance / variance.sum(),
        spectrum=view.summary.spectrum * recipe.unit,
        signal_basis=view.summary.basis[:, : view.rank].copy(),
        own_joint_scores=readout.own_scores,
        projection=products[:, count:],
        offset=readout.offset,
        centre=recipe.centre,
        scale=recipe.scale / recipe.unit,
        transform_weights=np.zeros(0) if recipe.weights is None else recipe.weights,
        outliers=np.zeros((0, 3)) if outliers is None else outliers,
        outlier_limits=np.zeros(0) if limits is None else limits,
    )


def _readouts(signals: Signals, estimate: Estimate, joint: Array) -> dict[int, _Readout]:
    """Find the one linear map, and each view's offset, that take the estimator's readout to the final scores."""
    if estimate.readout is None:
        return {}
    n, rank = joint.shape
    shares = view_shares(signals, estimate)
    images = [stack.gram_times(weights) for stack, weights in zip(signals, estimate.readout, strict=True)]
    design = [sum(stack.embedded(image.sum(axis=0), n) for stack, image in zip(signals, images, strict=True))]
    if signals.ragged and signals.centred:
        design += [
            b.embedded(np.full((b.n_samples, 1), share.sum()), n) for b, share in zip(signals, shares, strict=True)
        ]
    solution = np.linalg.lstsq(np.hstack(design), joint * signals.coverage(shares)[:, None])[0]
    offsets = solution[rank:] if len(solution) > rank else np.zeros((len(shares), rank))
    readouts = {}
    for stack, weights, image, share, offset in zip(signals, estimate.readout, images, shares, offsets, strict=True):
        maps = solution[:rank] / share[:, None, None]
        for index, mapped, own in zip(stack.views.tolist(), weights @ maps, image @ maps + offset, strict=True):
            readouts[index] = _Readout(mapped, offset, own)
    return readouts

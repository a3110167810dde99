"""Which features carry each component.

Scores are made from the features, so a feature tested against them is partly tested against itself.
Here each tenth of a view's features is tested against the scores of a fit that left that tenth out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import stdtr

from ajive_cli.analysis.multiple_testing import false_discovery_rates
from ajive_cli.errors import DataError, few
from ajive_cli.frozen import Frozen
from ajive_cli.linalg.decompose import Decomposition, is_direct, nonzero, refine
from ajive_cli.linalg.dense import EPSILON, gram_spectrum, orthonormal, suits_single
from ajive_cli.linalg.krylov import SPARE, lanczos
from ajive_cli.linalg.matrix import FEATURES, Matrix, total
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import KeepColumns, ScaleColumns, Tile
from ajive_cli.model.result import Result, ViewResult
from ajive_cli.model.space import SampleSpace
from ajive_cli.model.summary import ViewSummary
from ajive_cli.pipeline.alignment import aligned_blocks, block_widths
from ajive_cli.pipeline.separation import Blueprint, repeat
from ajive_cli.prepare.prepared import Member, Prepared
from ajive_cli.prepare.survey import survey
from ajive_cli.prepare.values import gram_in_survey
from ajive_cli.runtime import progress, workers
from ajive_cli.subspace.signals import Signals

FOLDS = 10
#: Beyond so many views, several lose a tenth in the same fit, or the time would grow with the square of their number.
_GROUPS = 8
#: The left-out fits start from the real one, and must only forget it to well within their noise.
_TOLERANCE = 1e-4
#: Up to here, the Gram matrices of all the folds are made in one pass.
_MOST_BYTES_AT_ONCE = 1e9


class FeatureTests(Frozen):
    """For one view: features × components. NaN where a view is too narrow to leave anything out."""

    view: ViewResult
    p: Array
    q: Array


def bytes_held(result: Result) -> float:
    """Beyond a fit's: SciPy, the tables, and the left-out fits of one group of views."""
    parts = list(result.views.values())
    refits = FOLDS * 3 * max(part.signal_basis.size for part in parts) * -(-len(parts) // _GROUPS)
    return 25e6 + 8 * (3 * sum(part.loadings.size for part in parts) + refits)


def feature_tests(result: Result, views: Sequence[Member]) -> list[FeatureTests]:
    parts, found = list(result.views.values()), {}
    summaries = [_stored_summary(result, part) for part in parts]
    tested = [index for index, view in enumerate(views) if isinstance(view, Prepared) and parts[index].components]
    for group in filter(None, (tested[start::_GROUPS] for start in range(_GROUPS))):
        progress.begin(f"Testing the features of {few([parts[index].name for index in group])}")
        data = {index: _whitened(views[index], summaries[index].space) for index in group}
        folds = {index: _folds(parts[index].features) for index in group}
        rests = {index: _without_each_fold(data[index], parts[index], folds[index]) for index in group}
        refits = [
            _left_out_scores(result, summaries, {index: own.pop(0) for index, own in rests.items() if own})
            for _ in range(max(map(len, rests.values())))
        ]
        for index in group:
            scores = [refit.pop(index) for refit in refits if index in refit]
            p = _p_values(data.pop(index), folds[index], scores, summaries[index])
            p = np.pad(p, ((0, 0), (0, len(parts[index].components) - p.shape[1])), constant_values=np.nan)
            found[index] = FeatureTests(parts[index], p, np.column_stack([false_discovery_rates(own) for own in p.T]))
    return [found[index] for index in tested]


def _folds(features: Sequence[str]) -> Array:
    """By name, so that the order of the file's features does not matter."""
    folds = np.empty(len(features), dtype=int)
    folds[sorted(range(len(folds)), key=features.__getitem__)] = np.arange(len(folds)) % FOLDS
    return folds


def _whitened(view: Member, space: SampleSpace) -> Prepared:
    assert isinstance(view, Prepared)
    if space.weights is None:
        return view
    matrix = space.whitened_matrix(view.matrix)
    return replace(view, matrix=matrix, squares=survey(matrix).moments.raw_squares)


def _stored_summary(result: Result, view: ViewResult) -> ViewSummary:
    spectrum = view.spectrum / view.spectrum[0]
    n_features, space = result.record_of(view.name).n_features, result.space_of(view.name)
    return ViewSummary(view.signal_basis, spectrum, n_features, float(spectrum @ spectrum), space, len(spectrum))


def _without_each_fold(view: Prepared, part: ViewResult, folds: Array) -> list[Decomposition]:
    matrix, start, count = view.matrix, part.signal_basis, int(folds.max()) + 1
    (n, d), rank = matrix.shape, start.shape[1]
    if rank == 0 or d == 1:
        return [Decomposition(start[:, :0], np.zeros(0))] * count
    # Each thread holds the Gram matrices of all the folds, and so do the sum and the results that wait for it.
    held = 8 * count * n * n * (workers.current().threads + 3)
    if not gram_in_survey(matrix) or held > min(matrix.allowance.spare, _MOST_BYTES_AT_ONCE):
        if is_direct(matrix) and matrix.short_axis == FEATURES:
            return _from_feature_gram(matrix, rank, folds)
        single = view.is_near_zero and suits_single(part.spectrum[:rank], min(n, d))
        matrix = (matrix.in_single_precision() if single else matrix).cached(for_products=True)
        return [refine(matrix.then(ScaleColumns(1.0 * (folds != fold))), start, _TOLERANCE) for fold in range(count)]
    grams = total(matrix.map(partial(_fold_grams, folds, count), FEATURES, dense=True))
    whole = grams.sum(axis=0)
    solved = workers.current().map(lambda gram: _leading(whole - gram, start, rank, (n, d)), list(grams))
    return [Decomposition(*one) for one in solved]


def _from_feature_gram(matrix: Matrix, rank: int, folds: Array) -> list[Decomposition]:
    """Of a tall view. Leaving features out takes their rows and columns from its one Gram matrix."""
    gram, found = matrix.gram(FEATURES), []
    start = gram_spectrum(gram)[0][:, : rank + SPARE]
    for fold in range(int(folds.max()) + 1):
        kept = np.flatnonzero(folds != fold)
        vectors, values = _leading(gram[np.ix_(kept, kept)], start[kept, : len(kept)], rank, matrix.shape)
        loadings = np.zeros((len(folds), min(rank, len(values))))
        loadings[kept] = vectors[:, : loadings.shape[1]]
        found.append(Decomposition(orthonormal(matrix.times(loadings)), values))
    return found


def _leading(gram: Array, start: Array, rank: int, shape: tuple[int, int]) -> tuple[Array, Array]:
    found = lanczos(gram.__matmul__, len(gram), lambda _: min(rank, len(gram) - 1), start, _TOLERANCE)
    return found.vectors, nonzero(found.values, shape, found.values[0] * np.sqrt(len(gram) * EPSILON))


def _fold_grams(folds: Array, count: int, tile: Tile) -> Array:
    features, own = tile.dense().T, folds[tile.columns]
    grams = np.empty((count, features.shape[1], features.shape[1]))
    for fold, gram in enumerate(grams):
        chosen = features[own == fold]
        np.matmul(chosen.T, chosen, out=gram)
    return grams


def _left_out_scores(
    result: Result, summaries: Sequence[ViewSummary], rests: Mapping[int, Decomposition]
) -> dict[int, Array]:
    """Some views' scores from a fit in which `rests` stand for them, turned to face the real ones."""
    parts, blueprint = list(result.views.values()), Blueprint.of(result.record)
    summaries, ranks = list(summaries), [part.signal_basis.shape[1] for part in parts]
    individual_ranks = blueprint.individual_ranks * (blueprint.method == "jive")
    widths = {index: block_widths(result, parts[index].name) for index in rests}
    for index, rest in rests.items():
        count, whole = min(rest.basis.shape[1], len(rest.spectrum), ranks[index]), summaries[index]
        if count:
            spectrum = np.concatenate([rest.spectrum[:count] / rest.spectrum[0], whole.spectrum[count:]])
            summaries[index] = replace(whole, basis=rest.basis[:, :count], spectrum=np.minimum.accumulate(spectrum))
        if count < ranks[index]:
            # The view has as many components as features: its own ones are the features, and cannot be tested.
            ranks[index], widths[index][-1] = count, 0
        individual_ranks[index] = widths[index][-1]
    signals = Signals.of(summaries, ranks, result.space)
    if signals.with_signal().n_views < 2:
        blueprint = replace(blueprint, method="ajive")
    separation, scores = repeat(signals, replace(blueprint, individual_ranks=individual_ranks)), {}
    for index, own in widths.items():
        blocks, name = separation.blocks(index), parts[index].name
        if [block.shape[1] for block in blocks] != own:
            raise DataError(
                f"View {name!r} has too few features to leave any out and still find its shared components."
            )
        scores[index] = aligned_blocks(blocks, result.scores_of(name)[:, : sum(own)], own)
    return scores


def _p_values(view: Prepared, folds: Array, scores: Sequence[Array], summary: ViewSummary) -> Array:
    """t tests from the regression of each feature on all of its fold's scores."""
    count = min(own.shape[1] for own in scores)
    bases, triangles = [], []
    for own in scores:
        bases.append(orthonormal(whitened := summary.space.whitened(own[:, :count])))
        triangles.append(bases[-1].T @ whitened)
    projections = np.zeros((len(folds), count))
    for columns, part in view.matrix.map(partial(_own_fold_products, folds, bases)):
        projections[columns] += part
    freedom = view.counts - (summary.space.size - summary.space.dimension) - count
    residual = np.maximum(view.squares - (projections**2).sum(axis=1), EPSILON * view.squares)
    deviation = np.sqrt(residual / max(summary.space.dimension - count, 1))
    if view.repair:
        # Filling stretched all features by the view's observed share; each one's own share sets its precision.
        deviation *= (1 - view.repair.missing_share) * summary.space.size / view.counts

    def test(fold: int) -> Array:
        own, unmix = folds == fold, np.linalg.pinv(triangles[fold])
        t = projections[own] @ unmix.T / np.linalg.norm(unmix, axis=1) / deviation[own, None]
        return 2 * stdtr(np.where(freedom[own] > 0, freedom[own], np.nan)[:, None], -np.abs(t))

    p = np.empty(projections.shape)
    for fold, values in enumerate(workers.current().map(test, range(len(scores)))):
        p[folds == fold] = values
    return p


def _own_fold_products(folds: Array, bases: Sequence[Array], tile: Tile) -> tuple[slice, Array]:
    tile = replace(tile, values=tile.values.tocsc()) if tile.sparse else tile
    own, products = folds[tile.columns], np.empty((tile.values.shape[1], bases[0].shape[1]))
    for fold, basis in enumerate(bases):
        part = KeepColumns(tile.columns.start + np.flatnonzero(own == fold))(tile)
        products[own == fold] = part.transposed().times(basis[tile.rows])
    return tile.columns, products

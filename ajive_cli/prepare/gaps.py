"""Missing cells, and outliers taken as such, filled from a low-rank fit that is refined until it settles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ajive_cli.linalg.dense import orthonormal, outside
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Tile
from ajive_cli.prepare import outliers
from ajive_cli.prepare.prepared import Prepared, Repair
from ajive_cli.prepare.survey import survey
from ajive_cli.prepare.values import gram_in_survey
from ajive_cli.summary import ViewSummary

#: Stage 1 and the rank rule.
Summarise = Callable[[Prepared], tuple[ViewSummary, int]]

_MOST_SWEEPS = 300
#: Sweeps stop when the fit moves by this share of its own statistical error.
_TOLERANCE = 5e-3
_EXTRA_VECTORS = 5


@dataclass(frozen=True)
class Fill:
    """L + gain · (x − L) in the trusted cells and L in the others, where L = scores · loadingsᵀ."""

    scores: Array
    loadings: Array
    #: For each feature, the largest residual that is trusted; None for any.
    limits: Array | None = None
    gain: float = 1.0

    def fitted(self, tile: Tile) -> Array:
        return self.scores[tile.rows] @ self.loadings[tile.columns].T

    def __call__(self, tile: Tile) -> Tile:
        fit = self.fitted(tile)
        residual = tile.dense() - fit
        trusted = np.abs(residual) <= (np.inf if self.limits is None else self.limits[tile.columns])
        # fmax and fmin turn NaN into 0 several times as fast as a masked assignment does.
        residual = np.fmax(residual, 0) + np.fmin(residual, 0)
        residual *= trusted if self.gain == 1 else trusted * self.gain
        return tile.holding(np.add(fit, residual, out=fit))


def repaired(view: Prepared, summarise: Summarise, centre: bool, robust: bool, scale: bool) -> Prepared:
    """The view with its gaps filled, and its signal rank."""
    assert view.means is not None
    view = replace(view, matrix=view.matrix.cached())
    n, d = view.matrix.shape
    missing_share = view.missing_cells / (n * d)
    if robust:
        spread = outliers.feature_spread(view.matrix)
        first = _restandardised(view, view.matrix.then(spread.winsorise), centre, scale=False)
        fill = Fill(np.ones((n, 1)), spread.median[:, None], spread.limits)
        start, observed = view.matrix.then(spread.winsorise), 1 - missing_share - spread.outlying_share
    else:
        fill = Fill(np.ones((n, 1)), view.means[:, None])
        start, observed = view.matrix.then(fill), 1 - missing_share
        first = replace(view, matrix=start)
    summary, rank = summarise(first)
    while True:
        fill = _settled(view.matrix, start, fill.limits, summary, rank, observed)
        start = view.matrix.then(fill)
        if robust:
            break
        summary, grown = summarise(_restandardised(view, start, centre, scale=False))
        if grown <= rank or summary.spectrum[rank] < 1e-6 * summary.spectrum[0]:
            break
        rank = grown
    repair = Repair(rank, missing_share)
    if robust:
        cells = outliers.outlying_cells(view.matrix, fill.fitted, spread)
        shares = np.bincount(cells[:, 0].astype(int), minlength=n) / d
        repair = Repair(rank, missing_share, cells, shares, spread.limits * view.recipe.scale)
    view = replace(view, repair=repair)
    # Filled cells carry no noise; stretching the others gives the view the noise level that its fit really has.
    final = view.matrix.then(replace(fill, gain=1 / view.observed_share))
    return _restandardised(view, final, centre, scale and robust)


def _settled(
    gappy: Matrix, filled: Matrix, limits: Array | None, summary: ViewSummary, rank: int, observed: float
) -> Fill:
    """Alternate between refilling the gaps and one step of subspace iteration on the filled view."""
    n, d = gappy.shape
    values = len(summary.spectrum)
    # A fit of full rank would explain the fillings as well as the data, and never move them.
    rank = rank if rank < values else values // 2
    constant = np.full((n, int(summary.centred)), n**-0.5)
    basis, fill = summary.basis[:, : min(rank + _EXTRA_VECTORS, values)], None
    for _ in range(_MOST_SWEEPS):
        products, squares = _sweep(filled, np.hstack([constant, basis]))
        means, loadings = np.hsplit(products, [constant.shape[1]])
        strengths, rotation = np.linalg.eigh(loadings.T @ loadings)
        strengths, rotation = strengths[::-1][:rank], rotation[:, ::-1][:, :rank]
        residual = max(squares - (means**2).sum() - strengths.sum(), 0)
        shrinkage = np.maximum(0, 1 - residual / max(values - rank, 1) / (observed * strengths))
        scores = np.hstack([constant, basis @ rotation])
        previous, fill = fill, Fill(scores, np.hstack([means, loadings @ rotation * shrinkage]), limits)
        noise = np.sqrt(residual * (rank + 1) * (1 / n + 1 / d))
        if previous and _distance(previous, fill) <= _TOLERANCE * noise + 1e-11 * np.sqrt(squares):
            break
        if rank:
            basis = orthonormal(outside(filled.times(loadings), constant))
        filled = gappy.then(fill)
    assert fill is not None
    return fill


def _sweep(matrix: Matrix, vectors: Array) -> tuple[Array, float]:
    """Aᵀ · vectors and ‖A‖², in one pass."""
    product, squares = np.zeros((matrix.shape[1], vectors.shape[1])), 0.0
    for columns, part, part_squares in matrix.map(partial(_sweep_tile, vectors), dense=True):
        product[columns] += part
        squares += part_squares
    return product, squares


def _sweep_tile(vectors: Array, tile: Tile) -> tuple[slice, Array, float]:
    values = tile.dense()
    return tile.columns, values.T @ vectors[tile.rows], float(np.einsum("ij,ij->", values, values))


def _distance(first: Fill, second: Fill) -> float:
    """Frobenius distance between two fits with orthonormal scores, without forming them."""
    within = first.loadings @ (first.scores.T @ second.scores) - second.loadings
    astray = outside(first.scores, second.scores)
    return float(
        np.sqrt((within**2).sum() + abs((astray.T @ astray * (first.loadings.T @ first.loadings)).sum()))
    )


def _restandardised(view: Prepared, matrix: Matrix, centre: bool, scale: bool) -> Prepared:
    """`view` with other values, which are centred afresh: filling moves the means."""
    seen = survey(matrix, (centre, scale) if gram_in_survey(matrix) else None)
    moments, recipe = seen.moments, view.recipe
    step = moments.standardiser(centre, scale)
    factors = 1 if step.scale is None else step.scale
    recipe = replace(
        recipe, centre=recipe.centre + centre * moments.mean * recipe.scale, scale=recipe.scale * factors
    )
    squares = (moments.squares if centre else moments.raw_squares) / factors**2
    return replace(view, matrix=matrix.then(step), recipe=recipe, squares=squares, gram=seen.gram)
